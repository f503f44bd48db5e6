/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Traces the return of write() in threads that are being paused for dirty memory, which tells the
 * pauses of one large write from those of many small ones. Such events slow every system call on
 * the machine a little, so they are on only while there are pauses.
 */
#ifndef BLKSNOOP_KERNEL_WRITE_WATCH_H
#define BLKSNOOP_KERNEL_WRITE_WATCH_H

#include "kernel/facts.h"

#define WATCHED_WRITERS_MAX 32

extern const struct fact_finder write_watch_finder;

#endif
