/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One slow wait as its victim felt it, and the places at which time can be lost. */
#ifndef BLKSNOOP_DIAGNOSE_WAIT_H
#define BLKSNOOP_DIAGNOSE_WAIT_H

#include "model/sync.h"
#include "stats/recent_load.h"
#include "stats/spans.h"

/* From the bottom up. */
enum where {
	WHERE_DEVICE,
	WHERE_SCHEDULER,
	WHERE_ADMISSION,
	WHERE_STACK,
	WHERE_CGROUP,
	WHERE_DIRTY_PAGES,
	WHERE_FILESYSTEM,
	WHERE_COUNT,
};

enum wait_kind {
	WAIT_IO, /* for one request or bio */
	WAIT_SYNC,
	WAIT_DIRTY_PAUSE,
};

/* In the order in which they are preferred as the victim. */
enum waiter_kind {
	WAITER_APPLICATION,
	WAITER_KERNEL,	  /* a thread that works for others, or a task whose name is not known */
	WAITER_WRITEBACK, /* which nobody need be waiting for */
};

enum load_role {
	LOAD_UNKNOWN,  /* or mixed, with no task that stands out */
	LOAD_NO_CAUSE, /* the disk was idle, silent or slower than it had been */
	LOAD_OWN,      /* the victim queued behind its own requests */
	LOAD_OF_OTHER,
};

/* What the disk did during a wait. */
struct wait_load {
	enum load_role role;
	struct load_share top; /* for LOAD_OWN and LOAD_OF_OTHER */
};

struct wait {
	struct span span;
	enum wait_kind kind;
	enum waiter_kind waiter;
	struct io_task task;
	struct io_dev via; /* the device that the task used, which may be above the slow one */
	bool unfinished;
	enum io_op op;		      /* WAIT_IO */
	uint64_t part_ns[SYNC_PARTS]; /* WAIT_SYNC, where they are known */

	uint64_t there_ns;  /* at the place that is blamed */
	uint64_t queued_ns; /* of that, in the kernel's queues before a slow disk */
	uint64_t device_ns; /* in the disk itself */
	struct wait_load load;
};

enum waiter_kind waiter_kind_of(const char *comm, bool writes);

static inline uint64_t wait_ns(const struct wait *wait)
{
	return span_length_ns(wait->span);
}

#endif
