/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/flushes.h"

void flush_queue_wait(struct flush_queue *queue, const struct io_task *task, uint64_t time_ns)
{
	bool busy = queue->starting.present || queue->running;
	struct flush_waiter *slot = busy ? &queue->next : &queue->starting;

	if (!slot->present)
		*slot = (struct flush_waiter){ .present = true,
					       .since_ns = time_ns,
					       .task = *task };
}

struct flush_waiter flush_queue_issue(struct flush_queue *queue)
{
	/* With several hardware queues, the next flush need not wait for the running one. */
	struct flush_waiter *slot = queue->starting.present ? &queue->starting : &queue->next;
	struct flush_waiter owner = *slot;

	slot->present = false;
	queue->running++;
	return owner;
}

void flush_queue_complete(struct flush_queue *queue)
{
	if (queue->running)
		queue->running--;
	if (!queue->running && !queue->starting.present) {
		queue->starting = queue->next;
		queue->next.present = false;
	}
}

void flush_queue_end_sequence(struct flush_queue *queue)
{
	if (queue->sequences)
		queue->sequences--;
	/* A waiter that shared an earlier flush must not lend its name to some later one. */
	if (!queue->sequences)
		queue->starting.present = queue->next.present = false;
}
