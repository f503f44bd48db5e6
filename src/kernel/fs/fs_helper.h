/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A process that answers the questions of kernel/fs/fs_query.h, in order. If it hangs with a disk,
 * the reader goes on, and can exit, without it.
 */
#ifndef BLKSNOOP_KERNEL_FS_FS_HELPER_H
#define BLKSNOOP_KERNEL_FS_FS_HELPER_H

#include <sys/types.h>

#include "kernel/fs/fs_query.h"

/* A zeroed struct is ready. The process starts with the first question, and again if it has died.
 */
struct fs_helper {
	pid_t pid;
	int socket;
	uint32_t unanswered;
	uint64_t restart_ns;
};

/* Returns false if too many questions are waiting, or if there can be no helper. */
bool fs_helper_ask(struct fs_helper *helper, const struct fs_question *question);
/* Waits for the next answer until a time of CLOCK_MONOTONIC, which may be 0. */
bool fs_helper_receive(struct fs_helper *helper, uint64_t until_ns, struct fs_answer *answer);
void fs_helper_stop(struct fs_helper *helper);

#endif
