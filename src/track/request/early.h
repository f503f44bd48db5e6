/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The latest completions that matched no request, kept in case their issue is still to be read.
 * That happens in a file that is out of order, and wherever a coarse clock gives both one time.
 *
 * One that has ended a request is "spent". It is kept to recognise an issue of that same request.
 */
#ifndef BLKSNOOP_TRACK_REQUEST_EARLY_H
#define BLKSNOOP_TRACK_REQUEST_EARLY_H

#include "track/request/pending.h"

/* Enough for one tick of 10 ms at 800,000 IOPS. */
#define EARLY_LIMIT 8192

/* A zeroed struct is empty. */
struct early_completions {
	struct io_event *ring;
	uint64_t added;
	uint64_t latest_ns;
};

void early_add(struct early_completions *early, const struct io_event *completion,
	       struct error *err);
/* Removes the first completion of this request that is no older than its issue, if there is one. */
bool early_take(struct early_completions *early, const struct pending_table *table,
		const struct pending *entry, struct io_event *completion);
void early_add_spent(struct early_completions *early, const struct io_event *completion,
		     struct error *err);
/* Whether a completion of this issue's time and sectors has ended a request already. */
bool early_has_spent(const struct early_completions *early, const struct io_event *issue);
void early_clear(struct early_completions *early);
void early_free(struct early_completions *early);

#endif
