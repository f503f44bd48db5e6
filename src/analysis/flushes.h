/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Who asked for each device flush.
 *
 * The kernel makes the flush request itself, and issues it from a worker on behalf of all that
 * wait. This follows block/blk-flush.c: the first waiter starts a flush, and those that come
 * meanwhile share the next. A flush belongs to the first of its waiters.
 */
#ifndef BLKSNOOP_ANALYSIS_FLUSHES_H
#define BLKSNOOP_ANALYSIS_FLUSHES_H

#include "model/event.h"

struct flush_waiter {
	bool present;
	uint64_t since_ns;
	struct io_task task;
};

struct flush_queue {
	struct io_dev dev;
	struct flush_waiter starting, next;
	uint32_t running;   /* flushes in the device */
	uint32_t sequences; /* requests that will end with a zero-length completion */
};

void flush_queue_wait(struct flush_queue *queue, const struct io_task *task, uint64_t time_ns);
/* A flush was issued. Returns its owner, which may not be present. */
struct flush_waiter flush_queue_issue(struct flush_queue *queue);
void flush_queue_complete(struct flush_queue *queue);
void flush_queue_end_sequence(struct flush_queue *queue);

#endif
