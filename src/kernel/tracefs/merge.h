/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Merges the ring buffers of all CPUs in time order.
 *
 * Only one page of each is held, so memory is constant and a backlog stays in the kernel. Reading
 * goes in rounds. Each has a horizon a little in the past: a buffer that is empty now will get
 * nothing older than that, so everything up to it can be passed on.
 */
#ifndef BLKSNOOP_KERNEL_TRACEFS_MERGE_H
#define BLKSNOOP_KERNEL_TRACEFS_MERGE_H

#include "base/containers/heap.h"
#include "kernel/facts/facts.h"
#include "kernel/machine/tasks.h"
#include "kernel/tracefs/budget.h"
#include "kernel/tracefs/ring.h"
#include "kernel/tracefs/sector_filter.h"
#include "model/source.h"

struct merge {
	struct decoder decoder;
	struct task_cache *tasks; /* NULL if process IDs are not wanted */
	struct sector_filter places;
	struct budget budget;
	struct facts facts;
	struct ring *rings;
	uint32_t ring_count;
	struct heap heap; /* the rings that have a record or a loss ready */
	uint64_t horizon_ns;
	uint64_t records;
};

int merge_add_ring(struct merge *merge, int dir, uint32_t cpu, const struct page_layout *layout,
		   struct error *err);
int merge_begin_round(struct merge *merge, uint64_t horizon_ns, struct error *err);
/* Returns 1 if the batch was filled, 0 if the round is over and there is room for more, or -1. */
int merge_read(struct merge *merge, struct batch *batch, struct error *err);
/* The sum of ring_unmarked_loss(). */
uint64_t merge_unmarked_loss(struct merge *merge, bool drained);
void merge_free(struct merge *merge);

#endif
