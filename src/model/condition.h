/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What can be the matter with a device or a cgroup for some time. Each is a fact, not a verdict. */
#ifndef BLKSNOOP_MODEL_CONDITION_H
#define BLKSNOOP_MODEL_CONDITION_H

/* Captures store these numbers. */
enum condition_kind {
	CONDITION_TIMEOUT = 0,	     /* the driver gave up waiting for a command */
	CONDITION_RESET = 1,	     /* of the device, its link or its controller */
	CONDITION_COMMAND_ERROR = 2, /* which the driver may yet retry */
	CONDITION_SUSPENDED = 3,
	CONDITION_NO_SPACE = 4,	   /* in a thin pool */
	CONDITION_TARGET = 5,	   /* the text is the dm target that a slow device uses */
	CONDITION_MAINTENANCE = 6, /* the text says which, and the task's name who does it */
	CONDITION_LOOP = 7,	   /* the amount is the device of its backing file, or 0 */
	/* For these the text is a cgroup, and there is no device. Any task is a member. */
	CONDITION_MEMORY_LIMIT = 8, /* it is at its limit of "amount" bytes */
	CONDITION_MEMORY_HOG =
		9, /* the task has "amount" bytes: most of its memory; "/" is the machine */
	CONDITION_CPU_LIMIT = 10, /* it was throttled, to "amount" per cent of a CPU */
	CONDITION_STALLED = 11, /* a stacked device holds bios that were shed, and completes none */
	CONDITION_MEMORY_UNLIMITED = 12, /* a cgroup, as above, is at no limit on memory */
	/* These are seen in the requests and waits themselves, so no capture holds them. */
	CONDITION_FAILURE,	/* the amount is the error's number */
	CONDITION_LATE_REQUEUE, /* a request was taken back after "amount" nanoseconds in the device
				 */
	CONDITION_REFUSALS,	/* a request was sent back at once; the count is how often */
	CONDITION_SLOWED,	/* the same work takes "amount" nanoseconds in place of "before" */
	CONDITION_STACK_FAILURE, /* as CONDITION_FAILURE, of a bio on a stacked device */
	CONDITION_FROZEN_WORKER, /* a kernel thread waited for a thaw; there is no device */
	CONDITION_KINDS,
};

#define CONDITION_FIRST_DERIVED CONDITION_FAILURE

#endif
