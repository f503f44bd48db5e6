/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A binary min-heap that merges streams by time. The caller provides the storage. */
#ifndef BLKSNOOP_BASE_HEAP_H
#define BLKSNOOP_BASE_HEAP_H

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
/* Gives the earliest item a new time: a pop and a push in one pass. */
void heap_retime_first(struct heap *heap, uint64_t time_ns);

#endif
