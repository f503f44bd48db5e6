/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Whose requests have completed since some moment in the past, in bounded memory.
 *
 * A stall shows only when its slow request completes, so the load before must be at hand:
 *
 *     oldest |  slice  | slice |slice|..|.| the latest completions, one by one | now
 *
 * A slice sums up consecutive completions by task name, and has at most 1/16 of the weight of all
 * that came after it. The slice in which the moment falls is left out. So nothing from before the
 * moment is counted, and at most 1/17 of the weight since is not.
 */
#ifndef BLKSNOOP_STATS_HISTORY_H
#define BLKSNOOP_STATS_HISTORY_H

#include "stats/owners.h"

#define HISTORY_LATEST 1024
/* Enough for that bound to reach back over a hundred million requests. */
#define HISTORY_SLICES 512
#define TALLY_NAMES 64

/* Some completions, by task name. */
struct name_tally {
	uint64_t requests, bytes, weight;
	struct hitters names; /* of struct owner */
};

struct history_entry {
	uint64_t done_ns, bytes;
	uint64_t name_key;
	char comm[IO_COMM_SIZE];
	bool is_writeback;
};

struct history_slice {
	uint64_t earliest_ns;
	struct name_tally tally;
};

/* A zeroed struct is ready. */
struct history {
	uint64_t completions;
	struct history_entry *latest; /* a ring, once it has grown */
	uint64_t latest_weight;
	struct history_slice *slices; /* the oldest first; those past the count are spare */
	struct history_slice *newest; /* the last of them, or NULL */
	uint32_t slice_count, slices_allocated;
	uint32_t slices_joined; /* the count after the last joining */

	/* The answer to the last history_since(), which is kept up so that the next is cheap. */
	bool has_since;
	uint64_t since_ns;
	uint64_t since_completions; /* how many it has looked at */
	struct name_tally since;
};

int history_add(struct history *history, uint64_t done_ns, const struct owner *owner,
		uint64_t bytes, struct error *err);
/* What completed at that time or later. Valid until the next call; NULL with err set. */
const struct name_tally *history_since(struct history *history, uint64_t since_ns,
				       struct error *err);
void history_free(struct history *history);

/* The name with the largest share of requests plus share of bytes; zeroed if there is none. */
struct owner name_tally_top(const struct name_tally *tally);

#endif
