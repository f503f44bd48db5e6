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

/* Returns false if the event goes no further, or goes behind its facts. */
static inline bool admit(struct merge *merge, struct io_event *event, bool is_of_io)
{
	if (is_of_io && !sector_filter_passes(&merge->places, event))
		return false;
	if (merge->budget.events_per_s && !budget_admits(&merge->budget, event))
		return false;
	if (is_of_io)
		merge->facts.latest_io_ns = event->time_ns;
	if (merge->tasks && io_event_has_task(event->kind))
		event->task.pid = task_cache_pid(merge->tasks, event->task.tid);
	if (!is_of_io && unlikely(event->kind == IO_EVENT_NEW_TASK) && merge->tasks)
		task_cache_add(merge->tasks, event);
	return !merge->facts.listeners[event->kind] || facts_observe(&merge->facts, event);
}

static NOINLINE FLATTEN void read_any_record(struct merge *merge, struct ring *ring,
					     struct batch *batch)
{
	struct io_event *event = &batch->events[batch->event_count];
	enum decoded decoded = decoder_decode(&merge->decoder, ring->record, ring_record_room(ring),
					      event, batch_next_text(batch));

	if (unlikely(decoded == DECODED_TOO_SHORT)) {
		io_event_lost(event, ring->time_ns, (struct io_loss){ .events = 1 });
		facts_note_loss(&merge->facts, &event->loss);
		batch->event_count++;
	} else if (decoded == DECODED_EVENT) {
		event->time_ns = ring->time_ns;
		/* A new task has served to tell threads from processes. */
		if (admit(merge, event,
			  io_event_is(event->kind, EVENT_OF_REQUEST | EVENT_OF_BIO)) &&
		    event->kind != IO_EVENT_NEW_TASK)
			batch_add_event(batch);
	}
	merge->records++;
	ring_step(ring);
}

/* Reads one record, and goes on while they are the block layer's and come before "until_ns". */
static inline void read_records(struct merge *merge, struct ring *ring, struct batch *batch,
				uint64_t until_ns)
{
	struct io_event *event = &batch->events[batch->event_count];
	const uint8_t *page_end = ring->page + ring->layout.size, *record = ring->record;
	struct page_walk walk = ring->walk;
	uint32_t room = BATCH_SIZE - batch->event_count, left = room;

	while (decoder_decode_block(&merge->decoder, record, (size_t)(page_end - record), event)) {
		event->time_ns = walk.time_ns;
		if (admit(merge, event, true))
			event++;
		else if (facts_are_queued(&merge->facts))
			until_ns = 0;
		record = page_walk_next(&walk);
		if (!--left || !record || walk.time_ns >= until_ns)
			break;
	}
	if (left == room) {
		read_any_record(merge, ring, batch);
		return;
	}
	batch->event_count = (uint32_t)(event - batch->events);
	merge->records += room - left;
	ring->walk = walk;
	ring->record = record;
	ring->time_ns = walk.time_ns;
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
			read_records(merge, ring, batch,
				     min_u64(merge->horizon_ns, heap_second_time_ns(heap)));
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
