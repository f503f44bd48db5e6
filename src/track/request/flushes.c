/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/request/flushes.h"

struct flush_owner {
	bool present;
	uint64_t since_ns;
	struct io_task task;
};

struct queue {
	struct io_dev dev;
	struct flush_owner starting, next;
	uint32_t running; /* flushes in the device */
	uint32_t sequences;
};

void flushes_init(struct flushes *flushes, struct error *err)
{
	*flushes = (struct flushes){ .queues.size = sizeof(struct queue), .err = err };
}

void flushes_clear(struct flushes *flushes)
{
	device_states_free(&flushes->queues);
}

NOINLINE void flushes_wait(struct flushes *flushes, const struct io_event *event,
			   const struct io_task *task, bool new_sequence)
{
	struct queue *queue = device_states_get(&flushes->queues, event->dev, flushes->err);
	struct flush_owner *slot;

	if (!queue)
		return;
	queue->sequences += new_sequence;
	slot = queue->starting.present || queue->running ? &queue->next : &queue->starting;
	if (!slot->present)
		*slot = (struct flush_owner){ .present = true,
					      .since_ns = event->time_ns,
					      .task = *task };
}

NOINLINE const struct io_task *flushes_issue(struct flushes *flushes, struct io_request *flush)
{
	struct queue *queue = device_states_get(&flushes->queues, flush->dev, flushes->err);
	struct flush_owner *owner;

	if (!queue)
		return NULL;
	queue->running++;
	/* With several hardware queues, the next flush need not wait for the running one. */
	owner = queue->starting.present ? &queue->starting : &queue->next;
	if (!owner->present)
		return NULL;
	owner->present = false;
	flush->created_ns = min_u64(owner->since_ns, flush->created_ns);
	flush->creation_seen = true;
	return &owner->task;
}

NOINLINE void flushes_complete(struct flushes *flushes, struct io_dev dev)
{
	struct queue *queue = device_states_get(&flushes->queues, dev, flushes->err);

	if (!queue)
		return;
	queue->running -= queue->running != 0;
	if (!queue->running && !queue->starting.present) {
		queue->starting = queue->next;
		queue->next.present = false;
	}
}

void flushes_end_sequence(struct flushes *flushes, struct io_dev dev)
{
	struct queue *queue = device_states_get(&flushes->queues, dev, flushes->err);

	if (!queue)
		return;
	queue->sequences -= queue->sequences != 0;
	/* A waiter that shared an earlier flush must not lend its name to some later one. */
	if (!queue->sequences)
		queue->starting.present = queue->next.present = false;
}
