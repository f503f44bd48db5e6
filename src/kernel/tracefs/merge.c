/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/tracefs/merge.h"

#include <stdlib.h>

int merge_add_ring(struct merge *merge, int dir, uint32_t cpu, const struct page_layout *layout,
		   struct error *err)
{
	struct ring *rings = alloc_grow(merge->rings, merge->ring_count, sizeof(*rings), err);
	struct heap_item *items;

	if (!rings)
		return -1;
	merge->rings = rings;
	items = alloc_grow(merge->heap.items, merge->ring_count, sizeof(*items), err);
	if (!items)
		return -1;
	merge->heap.items = items;
	return ring_open(&rings[merge->ring_count++], dir, cpu, layout, err);
}

/* A loss goes first: it began right after the last event that was passed on. */
static uint64_t due_time(const struct ring *ring)
{
	return ring->lost ? 0 : ring->time_ns;
}

int merge_begin_round(struct merge *merge, uint64_t horizon_ns, struct error *err)
{
	merge->horizon_ns = horizon_ns;
	for (uint32_t i = 0; i < merge->ring_count; i++) {
		struct ring *ring = &merge->rings[i];

		if (ring->record || ring->lost)
			continue;
		if (ring_fill(ring, err))
			return -1;
		if (ring->record || ring->lost)
			heap_push(&merge->heap, due_time(ring), i);
	}
	return 0;
}

/* Returns whether the record made an event. */
static bool decode(struct merge *merge, const struct ring *ring, struct batch *batch)
{
	struct io_event *event = &batch->events[batch->event_count];
	enum decoded decoded = decoder_decode(&merge->decoder, ring->record, ring_record_room(ring),
					      event, batch_next_text(batch));

	if (unlikely(decoded == DECODED_TOO_SHORT)) {
		io_event_lost(event, ring->time_ns, (struct io_loss){ .events = 1 });
		facts_note_loss(&merge->facts, &event->loss);
	}
	if (unlikely(decoded != DECODED_EVENT))
		return decoded == DECODED_TOO_SHORT;
	if (!sector_filter_passes(&merge->places, event))
		return false;
	event->time_ns = ring->time_ns;
	if (merge->budget.events_per_s && !budget_admits(&merge->budget, event))
		return false;
	if (io_event_is(event->kind, EVENT_OF_REQUEST | EVENT_OF_BIO))
		merge->facts.latest_io_ns = event->time_ns;
	if (merge->tasks && io_event_has_task(event->kind))
		event->task.pid = task_cache_pid(merge->tasks, event->task.tid);
	if (unlikely(event->kind == IO_EVENT_NEW_TASK) && merge->tasks)
		task_cache_add(merge->tasks, event);
	if (merge->facts.listeners[event->kind] && !facts_observe(&merge->facts, event))
		return false;
	/* It has served to tell threads from processes. */
	return event->kind != IO_EVENT_NEW_TASK;
}

FLATTEN int merge_read(struct merge *merge, struct batch *batch, struct error *err)
{
	struct heap *heap = &merge->heap;

	while (batch->event_count < BATCH_SIZE) {
		struct ring *ring;

		if (unlikely(facts_are_queued(&merge->facts))) {
			facts_take(&merge->facts, batch);
			continue;
		}
		if (!heap->count || heap->items[0].time_ns > merge->horizon_ns)
			return 0;
		ring = &merge->rings[heap->items[0].id];
		if (unlikely(ring->lost)) {
			io_event_lost(&batch->events[batch->event_count++], 0, ring->loss);
			facts_note_loss(&merge->facts, &ring->loss);
			ring->lost = false;
		} else {
			if (decode(merge, ring, batch))
				batch_add_event(batch);
			merge->records++;
			ring_step(ring);
		}
		if (!ring->record && ring_fill(ring, err))
			return -1;
		if (ring->record || ring->lost)
			heap_retime_first(heap, due_time(ring));
		else
			heap_pop(heap);
	}
	return 1;
}

uint64_t merge_unmarked_loss(struct merge *merge, bool drained)
{
	uint64_t lost = 0;

	for (uint32_t i = 0; i < merge->ring_count; i++) {
		if (drained || merge->rings[i].active)
			lost += ring_unmarked_loss(&merge->rings[i], drained);
	}
	return lost;
}

void merge_free(struct merge *merge)
{
	for (uint32_t i = 0; i < merge->ring_count; i++)
		ring_close(&merge->rings[i]);
	facts_close(&merge->facts);
	free(merge->rings);
	free(merge->heap.items);
	*merge = (struct merge){ 0 };
}
