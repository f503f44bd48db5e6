/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/machine/query_thread.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdalign.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/priority.h"

/* The thread's own. */
struct answerer {
	void (*answer)(void *query);
	size_t size;
	int queries, answers;
};

static void free_answerer(struct answerer *answerer)
{
	close_fd(&answerer->queries);
	close_fd(&answerer->answers);
	free(answerer);
}

static void *answer_queries(void *context)
{
	struct answerer *answerer = context;
	ssize_t size = (ssize_t)answerer->size;
	alignas(uint64_t) char query[PIPE_BUF];

	priority_restore();
	while (read(answerer->queries, query, answerer->size) == size) {
		answerer->answer(query);
		if (write(answerer->answers, query, answerer->size) != size)
			break;
	}
	free_answerer(answerer);
	return NULL;
}

/* Signals must go on reaching the main thread, whose calls they interrupt. */
static bool create_thread(struct answerer *answerer)
{
	sigset_t all, before;
	pthread_t thread;
	bool started;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	started = !pthread_create(&thread, NULL, answer_queries, answerer);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (started)
		pthread_detach(thread);
	return started;
}

static void start(struct query_thread *thread)
{
	struct answerer *answerer = malloc(sizeof(*answerer));
	int queries[2] = { -1, -1 }, answers[2] = { -1, -1 };
	bool has_pipes;

	if (!answerer)
		return;
	has_pipes = !pipe2(queries, O_CLOEXEC) && !pipe2(answers, O_CLOEXEC) &&
		    !fcntl(queries[1], F_SETFL, O_NONBLOCK);
	*answerer = (struct answerer){ thread->answer, thread->size, queries[0], answers[1] };
	thread->running = true;
	thread->queries = queries[1];
	thread->answers = answers[0];
	if (!has_pipes || !create_thread(answerer)) {
		free_answerer(answerer);
		query_thread_stop(thread);
	}
}

bool query_thread_ask(struct query_thread *thread, const void *query)
{
	if (!thread->running)
		start(thread);
	if (!thread->running ||
	    write(thread->queries, query, thread->size) != (ssize_t)thread->size)
		return false;
	thread->unanswered++;
	return true;
}

bool query_thread_next(struct query_thread *thread, void *query, int timeout_ms)
{
	struct pollfd answers = { .fd = thread->answers, .events = POLLIN };

	if (!thread->unanswered || poll(&answers, 1, timeout_ms) != 1 ||
	    read(thread->answers, query, thread->size) != (ssize_t)thread->size)
		return false;
	thread->unanswered--;
	return true;
}

void query_thread_stop(struct query_thread *thread)
{
	if (thread->running) {
		close_fd(&thread->queries);
		close_fd(&thread->answers);
	}
	thread->running = false;
	thread->unanswered = 0;
}
