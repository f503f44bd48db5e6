/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Spans of time in which requests were far slower than usual, and whose load was on the device. */
#ifndef BLKSNOOP_ANALYSIS_STALLS_H
#define BLKSNOOP_ANALYSIS_STALLS_H

#include <stdbool.h>
#include <stdint.h>

#define STALLS_KEPT 128
#define STALL_SHARES 8
#define STALL_HISTORY 1024

struct stall_share {
	uint32_t owner;
	uint64_t requests, bytes;
};

struct stall {
	uint64_t start_ns, end_ns;
	uint64_t worst_ns;
	uint64_t worst_queue_ns; /* the part of that spent before issue */
	uint64_t slow_requests;
	uint64_t requests, bytes; /* all that completed meanwhile */
	struct stall_share shares[STALL_SHARES];
};

/* A zeroed struct is ready. */
struct stall_finder {
	struct stall
		stalls[STALLS_KEPT]; /* in time order; beyond that many, the mildest are left out */
	uint32_t count;
	uint64_t left_out, left_out_ns;

	/* A stall shows only as its first slow request completes, so the load before is kept. */
	struct {
		uint64_t done_ns;
		uint32_t owner, sectors;
	} history[STALL_HISTORY];
	uint64_t completions, tallied;
};

/* One request that is slow "alone", with none beside or just before it, must be slower to count. */
bool stall_is_slow(uint64_t total_ns, uint64_t baseline_ns, bool alone);

/* Every completion goes here, and a slow one then to stalls_add_slow(). */
static inline void stalls_add(struct stall_finder *finder, uint64_t done_ns, uint32_t owner,
			      uint32_t sectors)
{
	uint32_t slot = (uint32_t)(finder->completions++ % STALL_HISTORY);

	finder->history[slot].done_ns = done_ns;
	finder->history[slot].owner = owner;
	finder->history[slot].sectors = sectors;
}

void stalls_add_slow(struct stall_finder *finder, uint64_t done_ns, uint64_t total_ns,
		     uint64_t queue_ns);

const struct stall_share *stall_top_share(const struct stall *stall);
/* The one with the slowest request, or NULL. */
const struct stall *stalls_worst(const struct stall_finder *finder);
uint64_t stalls_total_ns(const struct stall_finder *finder);

#endif
