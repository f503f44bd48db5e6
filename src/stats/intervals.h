/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cuts a trace's time into equal intervals. One that ends at time T does not include T. */
#ifndef BLKSNOOP_STATS_INTERVALS_H
#define BLKSNOOP_STATS_INTERVALS_H

#include <stdbool.h>
#include <stdint.h>

struct intervals {
	uint64_t length_ns;
	uint64_t limit;	 /* how many to make; 0 for no limit */
	uint64_t count;	 /* how many have ended */
	uint64_t end_ns; /* of the current one; 0 until time has begun */
};

/* If the current interval has ended by now, moves to the next and returns true. */
bool intervals_step(struct intervals *intervals, uint64_t now_ns);
/* Passes over an idle spell that is too long to print. Returns how many intervals it skipped. */
uint64_t intervals_skip_gap(struct intervals *intervals, uint64_t now_ns, bool was_live);

static inline bool intervals_are_over(const struct intervals *intervals)
{
	return intervals->limit && intervals->count >= intervals->limit;
}

static inline uint64_t intervals_start_ns(const struct intervals *intervals)
{
	return intervals->end_ns - intervals->length_ns;
}

#endif
