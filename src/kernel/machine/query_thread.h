/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A thread for the reads of /proc and the like that can wait for a disk. Whoever asks never waits.
 *
 * A query is a struct of at most PIPE_BUF bytes, which comes back with its answer filled in. It
 * points to nothing that the run frees, since a thread that hangs outlives the run.
 */
#ifndef BLKSNOOP_KERNEL_MACHINE_QUERY_THREAD_H
#define BLKSNOOP_KERNEL_MACHINE_QUERY_THREAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Set the first two members of a zeroed struct. The thread starts with the first query. */
struct query_thread {
	void (*answer)(void *query);
	size_t size;

	bool running;
	int queries, answers;
	uint32_t unanswered;
};

/* Returns false, and drops the query, if too many are waiting. */
bool query_thread_ask(struct query_thread *thread, const void *query);
/* Returns false if no answer comes within the time. They come in the order of asking. */
bool query_thread_next(struct query_thread *thread, void *query, int timeout_ms);
/* Leaves the thread to end by itself, and its answers unread. A later query starts another. */
void query_thread_stop(struct query_thread *thread);

#endif
