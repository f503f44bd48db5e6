/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/wait/threads.h"

#include <stdlib.h>
#include <string.h>

#define REUSE_TRIES 16
/* Waits that follow each other within this time need not be told apart. */
#define HISTORY_GRAIN_NS (4 * NS_PER_MS)

static struct thread *find_room(struct threads *threads, uint32_t tid, struct error *err)
{
	uint32_t index = threads->count;

	if (!threads->by_tid)
		threads->by_tid = alloc_zeroed(PROCESS_SLOTS, sizeof(*threads->by_tid), err);
	if (!threads->by_tid)
		return NULL;
	if (index < THREADS_MAX) {
		threads->all[index] = alloc_zeroed(1, sizeof(struct thread), err);
		threads->count += threads->all[index] != NULL;
	} else {
		uint32_t tries = REUSE_TRIES;

		do
			index = threads->next_reused++ % THREADS_MAX;
		while ((threads->all[index]->is_asleep || threads->all[index]->has_call) &&
		       --tries);
		if (!tries)
			return NULL;
		memset(threads->all[index], 0, offsetof(struct thread, history));
		threads->all[index]->history_count = 0;
	}
	if (threads->all[index])
		threads->by_tid[tid % PROCESS_SLOTS] = (uint16_t)index;
	return threads->all[index];
}

struct thread *threads_get(struct threads *threads, const struct io_task *task, struct error *err)
{
	struct thread *thread = threads_find(threads, task->tid);

	if (unlikely(!thread))
		thread = find_room(threads, task->tid, err);
	if (thread && (task->comm[0] || thread->task.tid != task->tid))
		thread->task = *task;
	return thread;
}

void threads_free(struct threads *threads)
{
	for (uint32_t i = 0; i < threads->count; i++)
		free(threads->all[i]);
	free(threads->by_tid);
	memset(threads, 0, sizeof(*threads));
}

static void join(struct thread_stretch *into, struct span span,
		 const struct wait_segments *segments)
{
	into->span = span_join(into->span, span);
	wait_segments_add_share(&into->segments, segments, 1, 1);
}

/* Joins the two neighbours that are shortest for their age, or drops a first that is far older. */
static void make_room(struct thread *thread, uint64_t now_ns)
{
	struct thread_stretch *history = thread->history;
	uint32_t gone = 0;
	double least = 1;

	for (uint32_t i = 1; i < THREAD_HISTORY; i++) {
		double share = (double)(history[i].span.end_ns - history[i - 1].span.start_ns) /
			       (double)max_u64(now_ns - history[i - 1].span.start_ns, 1);

		if (share < least) {
			least = share;
			gone = i;
		}
	}
	if (gone)
		join(&history[gone - 1], history[gone].span, &history[gone].segments);
	memmove(&history[gone], &history[gone + 1],
		(--thread->history_count - gone) * sizeof(*history));
}

void thread_remember(struct thread *thread, struct span span, const struct wait_segments *segments)
{
	struct thread_stretch *last = &thread->history[sub_or_zero(thread->history_count, 1)];
	uint64_t whole_ns = span_length_ns(span);

	if (thread->history_count)
		span.start_ns = max_u64(span.start_ns, last->span.end_ns);
	if (span.start_ns >= span.end_ns)
		return;
	if (!thread->history_count || span.end_ns > last->span.start_ns + HISTORY_GRAIN_NS) {
		if (thread->history_count == THREAD_HISTORY)
			make_room(thread, span.end_ns);
		last = &thread->history[thread->history_count++];
		last->span = span;
		wait_segments_clear(&last->segments);
	}
	last->span.end_ns = span.end_ns;
	wait_segments_add_share(&last->segments, segments, span_length_ns(span), whole_ns);
}

void thread_recall(const struct thread *thread, struct span within, struct wait_segments *segments)
{
	for (uint32_t i = 0; i < thread->history_count; i++) {
		const struct thread_stretch *stretch = &thread->history[i];
		uint64_t overlap_ns = span_overlap_ns(stretch->span, within);

		if (overlap_ns)
			wait_segments_add_share(segments, &stretch->segments, overlap_ns,
						span_length_ns(stretch->span));
	}
}
