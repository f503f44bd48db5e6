/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Puts the starts of a log's requests back in time order among their ends.
 *
 * A log has one row for each request, in order of completion. Views that follow what is in flight
 * need each start at its own time, so rows are held back until no earlier start is likely.
 */
#ifndef BLKSNOOP_TRACK_REPAIR_UNPAIR_H
#define BLKSNOOP_TRACK_REPAIR_UNPAIR_H

#include "base/containers/heap.h"
#include "base/error.h"
#include "model/request.h"

#define UNPAIR_ROWS 65536

/* A zeroed struct is empty. */
struct unpair {
	struct io_request *rows;
	struct heap starts;
	uint32_t first, count;
};

/* There must be room: fewer than UNPAIR_ROWS are held. */
int unpair_add(struct unpair *unpair, const struct io_request *request, struct error *err);
/* The next start or end, valid until the next call; NULL if nothing is held. */
const struct io_request *unpair_next(struct unpair *unpair, bool *is_start);
void unpair_free(struct unpair *unpair);

#endif
