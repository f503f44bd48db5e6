/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a device completed in its latest whole seconds, and the most that it ever did in a few. */
#ifndef BLKSNOOP_STATS_THROUGHPUT_H
#define BLKSNOOP_STATS_THROUGHPUT_H

#include <stdbool.h>

#include "base/macros.h"

#define THROUGHPUT_SECONDS 8

enum measure {
	BY_REQUESTS,
	BY_BYTES,
	MEASURES
};

struct work {
	uint64_t amount[MEASURES];
};

/* A zeroed struct is ready. */
struct throughput {
	uint64_t second_end_ns;
	struct work current;
	struct work latest[THROUGHPUT_SECONDS]; /* the newest first */
	struct work most[THROUGHPUT_SECONDS];	/* in 1, 2, 3 and so on seconds in a row */
	struct work recent; /* the median, by requests, of the latest five seconds */
};

static inline void work_add(struct work *sum, struct work work)
{
	sum->amount[BY_REQUESTS] += work.amount[BY_REQUESTS];
	sum->amount[BY_BYTES] += work.amount[BY_BYTES];
}

void throughput_advance(struct throughput *throughput, uint64_t time_ns);

static inline void throughput_add(struct throughput *throughput, uint64_t done_ns, struct work work)
{
	if (unlikely(done_ns >= throughput->second_end_ns))
		throughput_advance(throughput, done_ns);
	work_add(&throughput->current, work);
}

/* Whether a limit of this rate, with one second of credit, would have allowed all that was done. */
bool throughput_fits(const struct throughput *throughput, enum measure measure, double rate);

#endif
