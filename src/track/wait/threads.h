/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is kept of each thread that waits: its present sleep, its call, and its recent past. */
#ifndef BLKSNOOP_TRACK_WAIT_THREADS_H
#define BLKSNOOP_TRACK_WAIT_THREADS_H

#include "model/wait/wait.h"

/* Beyond these, a thread that is not waiting gives way to a new one. */
#define THREADS_MAX 1024
#define THREAD_HISTORY 6

/* Some time of a thread's, and where the part of it went in which the thread waited. */
struct thread_stretch {
	struct span span;
	struct wait_segments segments;
};

struct thread {
	struct io_task task;
	struct io_dev dev;     /* that it last used; 0,0 if it has used none */
	uint64_t counted_ns;   /* its waits so far reach up to here */
	uint64_t submitted_ns; /* while nothing of its latest bio has ended: when it last ran */
	uint64_t stock_serial; /* of the stocktaking that last told of it */
	bool is_paused;	       /* its next sleep is one of a pause for dirty memory */

	/* Its sleep, with those of its own bios that have ended meanwhile. */
	bool is_asleep, told_long;
	uint64_t asleep_ns;
	enum sleep_reason reason;
	struct thread_stretch own;
	enum io_op op;
	bool is_swap;
	int32_t error;

	/* The sleeps of a sync so far. Where its end does not show, the first long gap ends it. */
	bool has_call, is_call_untimed;
	struct thread_stretch call;

	/* For those whom it wakes. The older a stretch, the longer. */
	struct thread_stretch history[THREAD_HISTORY];
	uint32_t history_count;
};

/* A zeroed struct is empty. */
struct threads {
	struct thread *all[THREADS_MAX];
	uint32_t count, next_reused;
	uint16_t *by_tid; /* PROCESS_SLOTS indexes into "all", by the ID modulo their number */
};

static inline struct thread *threads_find(const struct threads *threads, uint32_t tid)
{
	struct thread *thread =
		threads->count ? threads->all[threads->by_tid[tid % PROCESS_SLOTS]] : NULL;

	return thread && thread->task.tid == tid ? thread : NULL;
}

/* Finds or adds it, and takes any name. Returns NULL if nearly all are waiting, or with err set. */
struct thread *threads_get(struct threads *threads, const struct io_task *task, struct error *err);
void threads_free(struct threads *threads);

void thread_remember(struct thread *thread, struct span span, const struct wait_segments *segments);
/* Adds what it waited for within a span. */
void thread_recall(const struct thread *thread, struct span within, struct wait_segments *segments);

#endif
