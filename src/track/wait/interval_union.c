/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/wait/interval_union.h"

#include <string.h>

static void gain(struct interval_union *covered, struct span span, struct interval_gains *gains)
{
	if (span.start_ns >= span.end_ns)
		return;
	covered->total_ns += span.end_ns - span.start_ns;
	if (gains)
		gains->spans[gains->count++] = span;
}

void interval_union_add(struct interval_union *covered, struct span span,
			struct interval_gains *gains)
{
	struct span left = { max_u64(span.start_ns, covered->floor_ns), span.end_ns };
	struct span joined = left;

	if (gains)
		gains->count = 0;
	if (left.start_ns >= left.end_ns)
		return;
	while (covered->count && covered->spans[covered->count - 1].end_ns >= left.start_ns) {
		struct span last = covered->spans[--covered->count];

		gain(covered, (struct span){ last.end_ns, left.end_ns }, gains);
		left.end_ns = min_u64(left.end_ns, last.start_ns);
		joined.start_ns = min_u64(joined.start_ns, last.start_ns);
		joined.end_ns = max_u64(joined.end_ns, last.end_ns);
	}
	gain(covered, left, gains);
	if (covered->count == UNION_SPANS) {
		covered->floor_ns = covered->spans[0].end_ns;
		memmove(covered->spans, covered->spans + 1,
			--covered->count * sizeof(*covered->spans));
	}
	covered->spans[covered->count++] = joined;
}
