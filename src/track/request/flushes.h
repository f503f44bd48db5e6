/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Who asked for each device flush.
 *
 * The kernel makes the flush request itself, and issues it from a worker on behalf of all that
 * wait. This follows block/blk-flush.c: the first waiter starts a flush, and those that come
 * meanwhile share the next. A flush belongs to the first of its waiters.
 */
#ifndef BLKSNOOP_TRACK_REQUEST_FLUSHES_H
#define BLKSNOOP_TRACK_REQUEST_FLUSHES_H

#include "model/devices.h"
#include "model/request.h"

struct flushes {
	struct device_states queues;
	struct error *err;
};

void flushes_init(struct flushes *flushes, struct error *err);
/* Forgets every waiter; it can be used again afterwards. */
void flushes_clear(struct flushes *flushes);

/* The task waits from this event on. A "new_sequence" will end with a zero-length completion. */
void flushes_wait(struct flushes *flushes, const struct io_event *event, const struct io_task *task,
		  bool new_sequence);
/* If a waiter is known, gives the flush its creation time and returns its owner. Else NULL. */
const struct io_task *flushes_issue(struct flushes *flushes, struct io_request *flush);
void flushes_complete(struct flushes *flushes, struct io_dev dev);
void flushes_end_sequence(struct flushes *flushes, struct io_dev dev);

#endif
