/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells the pauses of one large write() from those of many small ones, by tracing the return of
 * write() in threads that are being paused for dirty memory. Those events go no further.
 *
 * They slow every system call on the machine a little, so they are on only while there are pauses,
 * and not for a thread that writes so often that no write of its can be long.
 */
#ifndef BLKSNOOP_KERNEL_FACTS_WRITE_WATCH_H
#define BLKSNOOP_KERNEL_FACTS_WRITE_WATCH_H

#include "kernel/facts/facts.h"

/* Beyond either of these, the pauses of one write() are told as separate waits. */
#define WATCHED_WRITERS_MAX 32
#define WATCHED_WRITES_PER_S 1000

extern const struct fact_finder write_watch_finder;

#endif
