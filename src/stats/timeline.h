/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Completions over a whole run, in a fixed number of columns that widen as it goes on. */
#ifndef BLKSNOOP_STATS_TIMELINE_H
#define BLKSNOOP_STATS_TIMELINE_H

#include "base/macros.h"

#define TIMELINE_COLUMNS 256
#define TIMELINE_FIRST_SHIFT 20 /* about a millisecond */

struct timeline_column {
	uint64_t requests, bytes;
	uint64_t worst_ns;
};

/* A zeroed struct is ready. */
struct timeline {
	uint32_t doublings;
	struct timeline_column columns[TIMELINE_COLUMNS];
};

static inline uint64_t timeline_column_ns(const struct timeline *timeline)
{
	return UINT64_C(1) << (TIMELINE_FIRST_SHIFT + timeline->doublings);
}

/* Widens the columns until they reach this time, which counts from the start of the trace. */
void timeline_extend(struct timeline *timeline, uint64_t time_ns);

static inline void timeline_add(struct timeline *timeline, uint64_t time_ns, uint64_t bytes,
				uint64_t latency_ns)
{
	struct timeline_column *column;

	if (unlikely(time_ns >> (TIMELINE_FIRST_SHIFT + timeline->doublings) >= TIMELINE_COLUMNS))
		timeline_extend(timeline, time_ns);
	column = &timeline->columns[time_ns >> (TIMELINE_FIRST_SHIFT + timeline->doublings)];
	column->requests++;
	column->bytes += bytes;
	column->worst_ns = max_u64(column->worst_ns, latency_ns);
}

/* The slowest request that completed in one of "parts" equal parts of the run; 0 if none did. */
uint64_t timeline_worst_ns(const struct timeline *timeline, uint64_t duration_ns, uint32_t part,
			   uint32_t parts);
/* The requests that completed in one of "parts" equal groups of columns. */
uint64_t timeline_requests(const struct timeline *timeline, uint32_t part, uint32_t parts);

#endif
