/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "run/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run/signals.h"

#define EXIT_NOT_RUN 127

static _Noreturn void become(char **argv, bool quiet_stdout, int failure_fd)
{
	int cause;

	signals_restore();
	if (quiet_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(argv[0], argv);
	cause = errno;
	_exit(write(failure_fd, &cause, sizeof(cause)) > 0 ? EXIT_NOT_RUN : 1);
}

pid_t child_start(char **argv, bool quiet_stdout, struct error *err)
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
	if (!cause) {
		signals_watch_child(child);
		return child;
	}
	if (child > 0)
		waitpid(child, NULL, 0);
	return error_set(err, "cannot run %s: %s", argv[0], strerror(cause));
}

void child_finish(pid_t child, const char *name)
{
	int status = 0;

	if (!waitpid(child, &status, WNOHANG)) {
		note("%s was still running, and was sent SIGTERM", name);
		kill(child, SIGTERM);
	} else if (WIFSIGNALED(status)) {
		note("%s was ended by signal %d", name, WTERMSIG(status));
	} else if (WEXITSTATUS(status)) {
		note("%s exited with status %d", name, WEXITSTATUS(status));
	}
}
