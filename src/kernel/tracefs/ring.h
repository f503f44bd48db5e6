/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One CPU's ring buffer, read a page at a time. When the kernel overwrites unread events, it sets a
 * flag in the next page that is read: the "mark".
 */
#ifndef BLKSNOOP_KERNEL_TRACEFS_RING_H
#define BLKSNOOP_KERNEL_TRACEFS_RING_H

#include "kernel/tracefs/decoder.h"
#include "kernel/tracefs/page_walk.h"

struct ring {
	uint32_t cpu;
	int fd;
	/* It stays open, since an open waits while any other tracer makes or removes an instance.
	 */
	int stats_fd;
	struct tracefs_cpu *reader;
	struct page_layout layout;
	uint8_t *page;
	struct page_walk walk;

	/* The next record, or NULL if the page is used up. */
	const void *record;
	uint64_t time_ns;

	bool lost; /* events are missing before that record, as "loss" tells */
	struct io_loss loss;
	uint64_t overruns_reported, drops_reported;
	bool active; /* a page was read since the statistics were */
};

/* Safe to ask of any CPU, with or without a buffer. */
bool ring_has_events(int dir, uint32_t cpu);
/* On failure too, ring_close() must follow. */
int ring_open(struct ring *ring, int dir, uint32_t cpu, const struct page_layout *layout,
	      struct error *err);
void ring_close(struct ring *ring);

/* Reads the next page, if there is one; then either "record" or "lost" is set. */
int ring_fill(struct ring *ring, struct error *err);

/* Moves to the next record of the page. */
static inline void ring_step(struct ring *ring)
{
	ring->record = page_walk_next(&ring->walk);
	if (ring->record)
		ring->time_ns = ring->walk.time_ns;
}

/*
 * Returns how many lost events the statistics show beyond those reported. Overwritten events are
 * marked in the next page, so they are included only if the buffer has been "drained" for good.
 */
uint64_t ring_unmarked_loss(struct ring *ring, bool drained);
/* Reads the trace clock. */
bool ring_clock(const struct ring *ring, uint64_t *now_ns);

/* The kernel's own records have the size that it published, so this bound is all that is needed. */
static inline size_t ring_record_room(const struct ring *ring)
{
	return (size_t)(ring->page + ring->layout.size - (const uint8_t *)ring->record);
}

#endif
