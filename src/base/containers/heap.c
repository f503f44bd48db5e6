/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/containers/heap.h"

void heap_push(struct heap *heap, uint64_t time_ns, uint32_t id)
{
	struct heap_item item = { .time_ns = time_ns, .id = id };
	uint32_t at = heap->count++;

	for (; at && heap_before(item, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = item;
}

void heap_pop(struct heap *heap)
{
	heap->count--;
	heap_sink_from_top(heap, heap->items[heap->count]);
}
