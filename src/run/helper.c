/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "run/helper.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

#define WAIT_STEP_MS 2

static void tell_outcome(struct helper *helper)
{
	struct error outcome = *helper->outcome;

	helper->pid = 0;
	helper->done(helper, &outcome);
}

void helper_start(struct helper *helper)
{
	if (helper->pid)
		return;
	*helper->outcome = (struct error){ 0 };
	helper->pid = subprocess_fork(SUBPROCESS_PREFIX "write", &helper->kept_fd,
				      helper->kept_fd ? 1 : 0);
	if (!helper->pid) {
		helper->work(helper, helper->outcome);
		_exit(EXIT_SUCCESS);
	}
	if (helper->pid < 0) {
		error_set(helper->outcome, "cannot start a process: %s", strerror(errno));
		tell_outcome(helper);
	}
}

static void reap(struct loop_handler *handler)
{
	struct helper *helper = container_of(handler, struct helper, handler);
	int status = 0;

	if (!helper->pid || !subprocess_reap(helper->pid, &status))
		return;
	if (status)
		error_set(helper->outcome, "the process that was at it ended early: %s",
			  WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it failed");
	tell_outcome(helper);
}

int helper_init(struct helper *helper, struct loop *loop, struct error *err)
{
	helper->outcome = subprocess_share(sizeof(*helper->outcome), err);
	helper->loop = loop;
	helper->handler = (struct loop_handler){ .wake = reap, .fd = -1, .signal = SIGCHLD };
	return helper->outcome ? loop_add(loop, &helper->handler, err) : -1;
}

bool helper_wait(struct helper *helper, uint64_t most_ns)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

	reap(&helper->handler);
	while (helper->pid && clock_ns(CLOCK_MONOTONIC) - start_ns < most_ns) {
		poll(NULL, 0, WAIT_STEP_MS);
		reap(&helper->handler);
	}
	return !helper->pid;
}

void helper_free(struct helper *helper)
{
	if (!helper->outcome)
		return;
	subprocess_kill(helper->pid);
	loop_remove(helper->loop, &helper->handler);
	munmap(helper->outcome, sizeof(*helper->outcome));
	helper->outcome = NULL;
	helper->pid = 0;
}
