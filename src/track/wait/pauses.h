/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Joins the sleeps of a writer that has dirtied too much memory into the waits that it feels.
 *
 * The kernel announces each sleep, of 200 ms at most, before it starts, and says how long the task
 * has already been held in that visit to balance_dirty_pages(). A visit is one wait. A large
 * write() makes several visits; those are joined where a live trace says that they are of one
 * write.
 */
#ifndef BLKSNOOP_TRACK_WAIT_PAUSES_H
#define BLKSNOOP_TRACK_WAIT_PAUSES_H

#include "model/wait/sync.h"
#include "track/dispatch.h"
#include "track/origin/causes.h"
#include "track/selection.h"
#include "track/wait/waits.h"

/* Threads that are paused at once. If there are more, a wait may be told in pieces. */
#define PAUSED_THREADS_MAX 256

struct paused_thread {
	struct io_task task;
	struct io_dev dev; /* the whole disk, or the stacked device, that the pages are for */
	struct span span;  /* it ends when the latest sleep is due to */
	uint64_t sleep_ns; /* when that began */
};

struct pauses {
	struct dispatch *dispatch;
	struct waits *waits;
	const struct selection *selection;
	const struct causes *causes;
	const struct trace_info *info;
	uint32_t count;
	struct paused_thread threads[PAUSED_THREADS_MAX];
};

/* For marks, and for the events of TRACE_DIRTY_PAUSES. */
void pauses_event(struct pauses *pauses, const struct io_event *event);
/* Ends the waits that are over, and gives a sink the others as open. */
void pauses_take_stock(struct pauses *pauses, struct sink *sink);

#endif
