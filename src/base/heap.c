/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/heap.h"

static bool before(struct heap_item a, struct heap_item b)
{
	return a.time_ns < b.time_ns || (a.time_ns == b.time_ns && a.id < b.id);
}

void heap_push(struct heap *heap, uint64_t time_ns, uint32_t id)
{
	struct heap_item item = { .time_ns = time_ns, .id = id };
	uint32_t at = heap->count++;

	for (; at && before(item, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = item;
}

static void sink_from_top(struct heap *heap, struct heap_item item)
{
	uint32_t at = 0;

	for (uint32_t child = 1; child < heap->count; child = 2 * at + 1) {
		if (child + 1 < heap->count && before(heap->items[child + 1], heap->items[child]))
			child++;
		if (!before(heap->items[child], item))
			break;
		heap->items[at] = heap->items[child];
		at = child;
	}
	heap->items[at] = item;
}

void heap_pop(struct heap *heap)
{
	heap->count--;
	sink_from_top(heap, heap->items[heap->count]);
}

void heap_retime_first(struct heap *heap, uint64_t time_ns)
{
	sink_from_top(heap, (struct heap_item){ .time_ns = time_ns, .id = heap->items[0].id });
}
