/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "run/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/stop.h"

#define WAIT_STEP_MS 2

void *helper_share(size_t size, struct error *err)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory != MAP_FAILED)
		return memory;
	error_no_memory(err);
	return NULL;
}

/* A process that hangs must not hold the trace instance, or keep a pipe's reader waiting. */
static void drop_descriptors(int kept_fd)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && null >= 0; fd++) {
		if (fd == STDIN_FILENO || fd != kept_fd)
			dup2(null, fd);
	}
	close_fds_from(STDERR_FILENO + 1);
}

static _Noreturn void become_helper(struct helper *helper, pid_t parent)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
	prctl(PR_SET_NAME, HELPER_COMM);
	stop_signal = stop_requested = 0;
	note_set_handler(NULL);
	drop_descriptors(helper->kept_fd);
	helper->work(helper, helper->outcome);
	_exit(EXIT_SUCCESS);
}

static void tell_outcome(struct helper *helper)
{
	struct error outcome = *helper->outcome;

	helper->pid = 0;
	helper->done(helper, &outcome);
}

void helper_start(struct helper *helper)
{
	pid_t parent = getpid();
	sigset_t all, before;

	if (helper->pid)
		return;
	*helper->outcome = (struct error){ 0 };
	/* They stay blocked there: Ctrl-C reaches the whole group, but the work must finish. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	helper->pid = fork();
	if (!helper->pid)
		become_helper(helper, parent);
	if (helper->pid < 0)
		error_set(helper->outcome, "cannot start a process: %s", strerror(errno));
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (helper->pid < 0)
		tell_outcome(helper);
}

static void reap(struct waiter *waiter)
{
	struct helper *helper = container_of(waiter, struct helper, waiter);
	int status = 0;

	if (!helper->pid || !waitpid(helper->pid, &status, WNOHANG))
		return;
	if (status)
		error_set(helper->outcome, "the process that was at it ended early: %s",
			  WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it failed");
	tell_outcome(helper);
}

int helper_init(struct helper *helper, struct loop *loop, struct error *err)
{
	helper->outcome = helper_share(sizeof(*helper->outcome), err);
	helper->loop = loop;
	helper->waiter = (struct waiter){ .wake = reap, .fd = -1, .signal = SIGCHLD };
	return helper->outcome ? loop_add(loop, &helper->waiter, err) : -1;
}

bool helper_wait(struct helper *helper, uint64_t most_ns)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

	reap(&helper->waiter);
	while (helper->pid && clock_ns(CLOCK_MONOTONIC) - start_ns < most_ns) {
		poll(NULL, 0, WAIT_STEP_MS);
		reap(&helper->waiter);
	}
	return !helper->pid;
}

void helper_free(struct helper *helper)
{
	if (!helper->outcome)
		return;
	if (helper->pid)
		kill(helper->pid, SIGKILL);
	loop_remove(helper->loop, &helper->waiter);
	munmap(helper->outcome, sizeof(*helper->outcome));
	helper->outcome = NULL;
	helper->pid = 0;
}
