/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/wait/wait.h"

#include "base/text/number.h"

void wait_segments_add(struct wait_segments *segments, struct wait_segment segment)
{
	struct wait_segment *at = segments->list, *end = at + segments->count, *least = at;

	if (!segment.ns)
		return;
	for (; at < end; at++) {
		if (at->where == segment.where && at->root == segment.root &&
		    at->behind_pid == segment.behind_pid && io_dev_equal(at->dev, segment.dev)) {
			if (segment.ns > at->ns && segment.reason != SLEEP_UNKNOWN)
				at->reason = segment.reason;
			at->ns += segment.ns;
			segments->total_ns += segment.ns;
			return;
		}
		least = at->ns < least->ns ? at : least;
	}
	segments->has_holder |= segment.behind_pid != 0;
	if (segments->count < WAIT_SEGMENTS) {
		segments->list[segments->count++] = segment;
		segments->total_ns += segment.ns;
	} else if (least->ns < segment.ns) {
		segments->total_ns += segment.ns - least->ns;
		*least = segment;
	}
}

void wait_segments_add_share(struct wait_segments *to, const struct wait_segments *from,
			     uint64_t part, uint64_t whole)
{
	for (uint32_t i = 0; i < from->count; i++) {
		struct wait_segment segment = from->list[i];

		if (part < whole)
			segment.ns = mul_div(segment.ns, part, whole);
		wait_segments_add(to, segment);
	}
	if (from->in_disk_ns > to->in_disk_ns) {
		to->in_disk_ns = from->in_disk_ns;
		to->has_flush = from->has_flush;
	}
}

uint64_t io_wait_add_lost(const struct io_wait *wait, uint64_t lost_ns[WHERE_COUNT])
{
	uint64_t length_ns = span_length_ns(wait->span);
	uint64_t all_ns = sub_or_zero(length_ns, wait->counted_ns), left_ns = all_ns;

	for (uint32_t i = 0; all_ns && i < wait->segments->count; i++) {
		const struct wait_segment *segment = &wait->segments->list[i];
		uint64_t ns = min_u64(wait->counted_ns ? mul_div(segment->ns, all_ns, length_ns) :
							 segment->ns,
				      left_ns);

		lost_ns[segment->where] += ns;
		left_ns -= ns;
	}
	lost_ns[WHERE_UNKNOWN] += left_ns;
	return all_ns;
}

static bool are_of_one_resource(const struct wait_segment *a, const struct wait_segment *b)
{
	if (a->behind_pid != b->behind_pid || a->where == WHERE_LOCK || b->where == WHERE_LOCK)
		return a->behind_pid == b->behind_pid && a->where == b->where;
	if (where_is_at_disk(a->where))
		return where_is_at_disk(b->where) && io_dev_equal(a->dev, b->dev);
	return a->where == b->where && (a->where == WHERE_MEMORY || io_dev_equal(a->dev, b->dev));
}

struct wait_segment io_wait_main_segment(const struct io_wait *wait)
{
	const struct wait_segments *segments = wait->segments;
	struct wait_segment main =
		wait_segment_in(WHERE_UNKNOWN, wait->via,
				sub_or_zero(span_length_ns(wait->span), segments->total_ns));
	uint64_t own_ns = main.ns;

	for (uint32_t i = 0; i < segments->count; i++) {
		const struct wait_segment *segment = &segments->list[i];
		uint64_t sum_ns = 0;

		for (uint32_t j = 0; j < segments->count; j++)
			sum_ns += are_of_one_resource(segment, &segments->list[j]) ?
					  segments->list[j].ns :
					  0;
		if (sum_ns < main.ns || (sum_ns == main.ns && segment->ns <= own_ns))
			continue;
		main = *segment;
		main.ns = sum_ns;
		own_ns = segment->ns;
	}
	return main;
}
