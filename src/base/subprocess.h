/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Forks the processes that do what may hang or crash. Each sees its parent's memory as it was,
 * holds only the descriptors that it is given, and dies with its parent. All its signals are
 * blocked: Ctrl-C reaches the whole group, but its work must finish.
 */
#ifndef BLKSNOOP_BASE_SUBPROCESS_H
#define BLKSNOOP_BASE_SUBPROCESS_H

#include <sys/types.h>

#include "base/error.h"

/* What the name of each starts with. It proves nothing, since any process may take it. */
#define SUBPROCESS_PREFIX "blksnoop-"

/* Returns as fork() does. A standard stream that is not kept becomes /dev/null. */
pid_t subprocess_fork(const char *name, const int *kept_fds, size_t kept_count);
/* Returns whether it has ended, without waiting. "status" may be NULL. */
bool subprocess_reap(pid_t pid, int *status);
/* One that is stuck in the kernel is left behind after a moment. Accepts 0 and -1. */
void subprocess_kill(pid_t pid);
/* Whether this ID was that of one of them, at a recent time of CLOCK_MONOTONIC. */
bool subprocess_had_pid(pid_t pid, uint64_t time_ns);

/* Zeroed memory in which such a process can leave results. Free it with munmap(). */
void *subprocess_share(size_t size, struct error *err);

#endif
