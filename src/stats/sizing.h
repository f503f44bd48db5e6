/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The load that was offered to a device, over windows that slide in steps of 10 ms. */
#ifndef BLKSNOOP_STATS_SIZING_H
#define BLKSNOOP_STATS_SIZING_H

#include <stdbool.h>

#include "stats/histogram.h"

#define SIZING_STEP_NS (10 * NS_PER_MS)
#define SIZING_WINDOWS 3
#define SIZING_SLOTS 100

/* Zero is no limit. */
struct sizing_limits {
	uint64_t iops, bytes_per_s;
	uint64_t operation_bytes; /* a request counts as its size over this, rounded up */
};

static inline bool sizing_has_limits(const struct sizing_limits *limits)
{
	return limits->iops || limits->bytes_per_s;
}

/* What a request of this size counts as. */
static inline uint64_t sizing_operations(const struct sizing_limits *limits, uint64_t bytes)
{
	return limits->operation_bytes && bytes ? (bytes - 1) / limits->operation_bytes + 1 : 1;
}

struct load {
	uint64_t operations, bytes;
};

struct sizing_window {
	struct load load;
	struct histogram operations, bytes; /* what it held, at each step */
	uint64_t above_iops_ns, above_bandwidth_ns;
};

/* A zeroed struct is ready. */
struct sizing {
	uint64_t steps;	      /* that have ended */
	uint64_t step_end_ns; /* from the start of the trace */
	struct load current, slots[SIZING_SLOTS];
	struct sizing_window windows[SIZING_WINDOWS];
};

struct window_summary {
	uint64_t length_ns;
	uint64_t peak_iops, p99_iops, peak_bytes_per_s, p99_bytes_per_s;
	uint64_t above_iops_ns, above_bandwidth_ns;
};

struct sizing_summary {
	struct window_summary windows[SIZING_WINDOWS]; /* the shortest first */
	uint32_t count; /* the rest are longer than the trace, and have only zeros */
};

/* Times count from the start of the trace. */
void sizing_advance(struct sizing *sizing, const struct sizing_limits *limits, uint64_t time_ns);
/* Counts the last step too, which is not whole. */
void sizing_summarize(const struct sizing *sizing, const struct sizing_limits *limits,
		      uint64_t time_ns, struct sizing_summary *summary, struct error *err);
void sizing_free(struct sizing *sizing);

static inline void sizing_add(struct sizing *sizing, const struct sizing_limits *limits,
			      uint64_t time_ns, uint64_t bytes)
{
	if (unlikely(time_ns >= sizing->step_end_ns))
		sizing_advance(sizing, limits, time_ns);
	sizing->current.operations += sizing_operations(limits, bytes);
	sizing->current.bytes += bytes;
}

#endif
