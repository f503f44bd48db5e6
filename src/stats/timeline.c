/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/timeline.h"

NOINLINE void timeline_extend(struct timeline *timeline, uint64_t time_ns)
{
	struct timeline_column *columns = timeline->columns;

	for (; time_ns / timeline_column_ns(timeline) >= TIMELINE_COLUMNS; timeline->doublings++) {
		for (size_t i = 0; i < TIMELINE_COLUMNS; i++) {
			struct timeline_column from = columns[i];

			columns[i] = (struct timeline_column){ 0 };
			columns[i / 2].requests += from.requests;
			columns[i / 2].bytes += from.bytes;
			columns[i / 2].worst_ns = max_u64(columns[i / 2].worst_ns, from.worst_ns);
		}
	}
}

uint64_t timeline_worst_ns(const struct timeline *timeline, uint64_t duration_ns, uint32_t part,
			   uint32_t parts)
{
	uint64_t used = min_u64(duration_ns / timeline_column_ns(timeline) + 1, TIMELINE_COLUMNS);
	uint64_t first = used * part / parts;
	uint64_t worst_ns = timeline->columns[first].worst_ns;

	for (uint64_t i = first + 1; i < used * (part + 1) / parts; i++)
		worst_ns = max_u64(worst_ns, timeline->columns[i].worst_ns);
	return worst_ns;
}

uint64_t timeline_requests(const struct timeline *timeline, uint32_t part, uint32_t parts)
{
	uint32_t end = TIMELINE_COLUMNS * (part + 1) / parts;
	uint64_t requests = 0;

	for (uint32_t i = TIMELINE_COLUMNS * part / parts; i < end; i++)
		requests += timeline->columns[i].requests;
	return requests;
}
