/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A lack of memory or of CPU time stops a thread by many waits, none of which need be long. */
#ifndef BLKSNOOP_CMD_WATCH_SHORTAGE_H
#define BLKSNOOP_CMD_WATCH_SHORTAGE_H
#include "model/wait/wait.h"

#define SHORTAGE_THREADS 64

/* A zeroed struct has seen nothing. */
struct shortages {
	struct shortage {
		uint32_t tid;
		struct span span;
		uint64_t lost_ns;
	} threads[SHORTAGE_THREADS]; /* by the ID modulo their number */
};

/*
 * Takes a wait that has ended. Returns true once such waits have taken "least_ns" of its thread's
 * time, and at least half of it. "span" is then set, and the count starts afresh.
 */
bool shortages_add(struct shortages *shortages, const struct io_wait *wait, uint64_t least_ns,
		   struct span *span);

#endif
