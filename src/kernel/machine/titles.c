/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/machine/titles.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

#define TITLE_WORDS 2
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* The thread's own, since it may outlive the run. */
struct title_reader {
	int proc, questions, answers;
};

void title_from_command(char title[CAUSE_NAME_SIZE], const char *command)
{
	size_t used = strspn(command, WORD_CHARACTERS) + 1, length;
	uint32_t words = 0;

	memset(title, 0, CAUSE_NAME_SIZE);
	if (used == 1 || used >= CAUSE_NAME_SIZE || strncmp(command + used - 1, ": ", 2) != 0)
		return;
	memcpy(title, command, used);
	for (const char *p = command + used; *p == ' ' && words < TITLE_WORDS; p += length) {
		length = strcspn(++p, " ");
		/* PostgreSQL puts the name of its cluster first: "postgres: 15/main: walwriter". */
		if (!words && length && p[length - 1] == ':')
			continue;
		if (!length || *p == '-' || strspn(p, WORD_CHARACTERS) != length ||
		    used + 1 + length >= CAUSE_NAME_SIZE)
			break;
		memcpy(title + used, p - 1, 1 + length);
		used += 1 + length;
		words++;
	}
	if (!words)
		memset(title, 0, CAUSE_NAME_SIZE);
}

static void free_reader(struct title_reader *reader)
{
	close_fd(&reader->proc);
	close_fd(&reader->questions);
	close_fd(&reader->answers);
	free(reader);
}

static void *answer_questions(void *context)
{
	struct title_reader *reader = context;
	struct title title;

	while (read(reader->questions, &title.pid, sizeof(title.pid)) == sizeof(title.pid)) {
		char path[32], command[128];

		snprintf(path, sizeof(path), "%" PRIu32 "/cmdline", title.pid);
		title_from_command(
			title.text,
			file_read(reader->proc, path, command, sizeof(command)) ? command : "");
		if (write(reader->answers, &title, sizeof(title)) != sizeof(title))
			break;
	}
	free_reader(reader);
	return NULL;
}

/* Signals must go on reaching the main thread, whose calls they interrupt. */
static bool start_thread(struct title_reader *reader)
{
	sigset_t all, before;
	pthread_t thread;
	bool started;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	started = !pthread_create(&thread, NULL, answer_questions, reader);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (started)
		pthread_detach(thread);
	return started;
}

void titles_start(struct titles *titles, const char *proc)
{
	struct title_reader *reader = malloc(sizeof(*reader));
	int questions[2] = { -1, -1 }, answers[2] = { -1, -1 };
	bool has_pipes;

	if (!reader)
		return;
	has_pipes = !pipe2(questions, O_CLOEXEC) && !pipe2(answers, O_CLOEXEC) &&
		    !fcntl(questions[1], F_SETFL, O_NONBLOCK);
	*reader = (struct title_reader){ file_open_dir(AT_FDCWD, proc), questions[0], answers[1] };
	*titles = (struct titles){ .running = true,
				   .questions = questions[1],
				   .answers = answers[0] };
	if (!has_pipes || !start_thread(reader)) {
		free_reader(reader);
		titles_stop(titles);
	}
}

void titles_ask(struct titles *titles, uint32_t pid)
{
	if (titles->running && write(titles->questions, &pid, sizeof(pid)) == sizeof(pid))
		titles->unanswered++;
}

bool titles_next(struct titles *titles, struct title *title, int timeout_ms)
{
	struct pollfd answers = { .fd = titles->answers, .events = POLLIN };

	if (!titles->unanswered || poll(&answers, 1, timeout_ms) != 1 ||
	    read(titles->answers, title, sizeof(*title)) != sizeof(*title))
		return false;
	titles->unanswered--;
	return true;
}

void titles_stop(struct titles *titles)
{
	if (titles->running) {
		close_fd(&titles->questions);
		close_fd(&titles->answers);
	}
	*titles = (struct titles){ 0 };
}
