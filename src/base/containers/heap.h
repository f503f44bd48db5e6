/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A binary min-heap that merges streams by time. The caller provides the storage. */
#ifndef BLKSNOOP_BASE_CONTAINERS_HEAP_H
#define BLKSNOOP_BASE_CONTAINERS_HEAP_H

#include <stdbool.h>
#include <stdint.h>

struct heap_item {
	uint64_t time_ns;
	uint32_t id; /* the lower goes first at equal times */
};

struct heap {
	struct heap_item *items; /* items[0] is the earliest */
	uint32_t count;
};

void heap_push(struct heap *heap, uint64_t time_ns, uint32_t id);
void heap_pop(struct heap *heap);

static inline bool heap_before(struct heap_item a, struct heap_item b)
{
	return a.time_ns != b.time_ns ? a.time_ns < b.time_ns : a.id < b.id;
}

static inline void heap_sink_from_top(struct heap *heap, struct heap_item item)
{
	uint32_t at = 0;

	for (uint32_t child = 1; child < heap->count; child = 2 * at + 1) {
		if (child + 1 < heap->count)
			child += heap_before(heap->items[child + 1], heap->items[child]);
		if (!heap_before(heap->items[child], item))
			break;
		heap->items[at] = heap->items[child];
		at = child;
	}
	heap->items[at] = item;
}

/* UINT64_MAX if there is no second item. */
static inline uint64_t heap_second_time_ns(const struct heap *heap)
{
	if (heap->count < 2)
		return UINT64_MAX;
	return heap->items[heap->count > 2 && heap_before(heap->items[2], heap->items[1]) ? 2 : 1]
		.time_ns;
}

/* Gives the earliest item a new time: a pop and a push in one pass. */
static inline void heap_retime_first(struct heap *heap, uint64_t time_ns)
{
	heap_sink_from_top(heap, (struct heap_item){ .time_ns = time_ns, .id = heap->items[0].id });
}

#endif
