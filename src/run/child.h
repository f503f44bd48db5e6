/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Another program that a run starts, such as the command that it traces around. */
#ifndef BLKSNOOP_RUN_CHILD_H
#define BLKSNOOP_RUN_CHILD_H

#include <sys/types.h>

#include "run/loop.h"

struct child {
	char **argv;
	bool quiet_stdout; /* it writes to our stderr instead */
	void (*on_end)(struct child *child);

	/* Zero at first. */
	pid_t pid;
	bool running;
	int status; /* as from waitpid(), once it has ended */
	struct loop *loop;
	struct loop_handler handler;
};

/* The loop will call on_end. */
int child_start(struct child *child, struct loop *loop, struct error *err);
/* Calls on_end if it has ended by now. For a caller that is kept from returning to the loop. */
void child_check(struct child *child);
/* Ends it if it still runs, and notes a failure. */
void child_finish(struct child *child);

#endif
