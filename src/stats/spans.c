/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/spans.h"

#include <string.h>

NOINLINE void spans_add(struct spans *spans, struct span span)
{
	while (spans->count && spans->latest[spans->count - 1].end_ns > span.start_ns) {
		struct span last = spans->latest[--spans->count];

		spans->total_ns -= span_length_ns(last);
		span = span_join(span, last);
	}
	if (spans->count == SPANS_KEPT)
		memmove(spans->latest, spans->latest + 1, --spans->count * sizeof(span));
	spans->latest[spans->count++] = span;
	spans->total_ns += span_length_ns(span);
}

uint64_t spans_cover_ns(const struct spans *spans, struct span within)
{
	uint64_t cover_ns = 0;

	for (uint32_t i = 0; i < spans->count; i++)
		cover_ns += span_overlap_ns(spans->latest[i], within);
	return cover_ns;
}

uint64_t spans_longest_ns(const struct spans *spans, struct span within)
{
	uint64_t longest_ns = 0;

	for (uint32_t i = 0; i < spans->count; i++)
		longest_ns = max_u64(longest_ns, span_overlap_ns(spans->latest[i], within));
	return longest_ns;
}
