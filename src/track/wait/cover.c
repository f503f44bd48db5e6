/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/wait/cover.h"

#include <string.h>

static void gain(struct cover *cover, struct span span, struct cover_gains *gains)
{
	if (span.start_ns >= span.end_ns)
		return;
	cover->total_ns += span.end_ns - span.start_ns;
	if (gains)
		gains->spans[gains->count++] = span;
}

void cover_add(struct cover *cover, struct span span, struct cover_gains *gains)
{
	struct span left = { max_u64(span.start_ns, cover->floor_ns), span.end_ns };
	struct span joined = left;

	if (gains)
		gains->count = 0;
	if (left.start_ns >= left.end_ns)
		return;
	while (cover->count && cover->spans[cover->count - 1].end_ns >= left.start_ns) {
		struct span last = cover->spans[--cover->count];

		gain(cover, (struct span){ last.end_ns, left.end_ns }, gains);
		left.end_ns = min_u64(left.end_ns, last.start_ns);
		joined.start_ns = min_u64(joined.start_ns, last.start_ns);
		joined.end_ns = max_u64(joined.end_ns, last.end_ns);
	}
	gain(cover, left, gains);
	if (cover->count == COVER_SPANS) {
		cover->floor_ns = cover->spans[0].end_ns;
		memmove(cover->spans, cover->spans + 1, --cover->count * sizeof(*cover->spans));
	}
	cover->spans[cover->count++] = joined;
}
