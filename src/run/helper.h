/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Does work that may block for ever, such as writing to a disk that hangs, in a process of
 * base/subprocess.h, and reports its end through the loop.
 */
#ifndef BLKSNOOP_RUN_HELPER_H
#define BLKSNOOP_RUN_HELPER_H

#include "base/subprocess.h"
#include "run/loop.h"

struct helper {
	/* Runs in the new process, which has no standard streams but "kept_fd". */
	void (*work)(struct helper *helper, struct error *err);
	/* Runs in this one once that has ended, with its err. It may start the helper again. */
	void (*done)(struct helper *helper, const struct error *err);
	int kept_fd; /* STDOUT_FILENO, STDERR_FILENO, or 0 for neither */

	pid_t pid; /* 0 unless it is at work */
	struct loop *loop;
	struct loop_handler handler;
	struct error *outcome; /* shared with the process */
};

/* The caller has zeroed it and set the first three members. */
int helper_init(struct helper *helper, struct loop *loop, struct error *err);
/* Does nothing if it is still at work. A failure to start goes to done() like any other. */
void helper_start(struct helper *helper);
/* Sleeps until it is idle, or for at most that long. Returns whether it is idle. */
bool helper_wait(struct helper *helper, uint64_t most_ns);
/* Kills it if it is at work. Accepts a zeroed struct. */
void helper_free(struct helper *helper);

#endif
