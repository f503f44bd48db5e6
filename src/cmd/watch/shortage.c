/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/shortage.h"

#include "diagnose/thresholds.h"

bool shortages_add(struct shortages *shortages, const struct io_wait *wait, uint64_t least_ns,
		   struct span *span)
{
	struct shortage *thread = &shortages->threads[wait->task->tid % SHORTAGE_THREADS];
	uint64_t lost_ns = 0;

	for (uint32_t i = 0; i < wait->segments->count; i++) {
		const struct wait_segment *segment = &wait->segments->list[i];

		/* Any thread waits a little for a CPU. */
		if (segment->where == WHERE_MEMORY ||
		    (segment->where == WHERE_CPU && segment->ns >= NOTABLE_WAIT_NS))
			lost_ns += segment->ns;
	}
	if (!lost_ns)
		return false;
	if (thread->tid != wait->task->tid ||
	    2 * (thread->lost_ns + lost_ns) < sub_or_zero(wait->span.end_ns, thread->span.start_ns))
		*thread = (struct shortage){ .tid = wait->task->tid, .span = wait->span };
	thread->span.end_ns = wait->span.end_ns;
	thread->lost_ns += lost_ns;
	if (thread->lost_ns < least_ns)
		return false;
	*span = thread->span;
	thread->tid = 0;
	return true;
}
