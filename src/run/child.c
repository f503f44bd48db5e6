/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "run/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/priority.h"
#include "run/signals.h"

#define EXIT_NOT_RUN 127

static _Noreturn void become(char **argv, bool quiet_stdout, int failure_fd)
{
	int cause;

	signals_restore();
	priority_restore();
	if (quiet_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(argv[0], argv);
	cause = errno;
	_exit(write(failure_fd, &cause, sizeof(cause)) > 0 ? EXIT_NOT_RUN : 1);
}

static pid_t spawn(char **argv, bool quiet_stdout, struct error *err)
{
	int failure[2], cause = 0;
	pid_t child;

	if (pipe2(failure, O_CLOEXEC))
		return error_set(err, "cannot run %s: %s", argv[0], strerror(errno));
	child = fork();
	if (!child)
		become(argv, quiet_stdout, failure[1]);
	if (child < 0)
		cause = errno;
	close(failure[1]);
	while (read(failure[0], &cause, sizeof(cause)) < 0 && errno == EINTR)
		;
	close(failure[0]);
	if (!cause)
		return child;
	if (child > 0)
		waitpid(child, NULL, 0);
	return error_set(err, "cannot run %s: %s", argv[0], strerror(cause));
}

/* Children are inherited across exec, and anyone can send SIGCHLD, so ask about this one. */
static bool reap(struct child *child)
{
	if (!child->running || !waitpid(child->pid, &child->status, WNOHANG))
		return false;
	child->running = false;
	loop_remove(child->loop, &child->handler);
	return true;
}

void child_check(struct child *child)
{
	if (reap(child))
		child->on_end(child);
}

static void on_sigchld(struct loop_handler *handler)
{
	child_check(container_of(handler, struct child, handler));
}

int child_start(struct child *child, struct loop *loop, struct error *err)
{
	child->loop = loop;
	child->handler = (struct loop_handler){ .wake = on_sigchld, .fd = -1, .signal = SIGCHLD };
	/* This comes first, since the child may end at once. */
	if (loop_add(loop, &child->handler, err))
		return -1;
	child->pid = spawn(child->argv, child->quiet_stdout, err);
	child->running = child->pid > 0;
	if (!child->running)
		loop_remove(loop, &child->handler);
	return child->running ? 0 : -1;
}

void child_finish(struct child *child)
{
	if (child->pid <= 0)
		return;
	reap(child);
	if (child->running) {
		note("%s was still running, and was sent SIGTERM", child->argv[0]);
		kill(child->pid, SIGTERM);
		loop_remove(child->loop, &child->handler);
	} else if (WIFSIGNALED(child->status)) {
		note("%s was ended by signal %d", child->argv[0], WTERMSIG(child->status));
	} else if (WEXITSTATUS(child->status)) {
		note("%s exited with status %d", child->argv[0], WEXITSTATUS(child->status));
	}
}
