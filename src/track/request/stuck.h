/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the unfinished requests that are stuck, in the device or in front of it. */
#ifndef BLKSNOOP_TRACK_REQUEST_STUCK_H
#define BLKSNOOP_TRACK_REQUEST_STUCK_H

#include "track/request/pairer.h"

/* Schedulers hold requests back on purpose: mq-deadline a write for 5 s, an idle class for 10. */
#define STUCK_WAITING_NS (10 * NS_PER_S)

struct stuck_search {
	const struct pairer *pairer;
	uint64_t now_ns;
	struct pending *issued, *waiting; /* the next to look at */
};

struct stuck_search stuck_search_start(const struct pairer *pairer, uint64_t now_ns);
/* The next oldest, or NULL. One that was never issued is given its sector and size so far. */
struct pending *stuck_search_next(struct stuck_search *search, uint64_t *age_ns);

#endif
