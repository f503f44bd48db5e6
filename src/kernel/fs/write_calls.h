/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How many bytes are written to each file on FAT, which has no tracepoints.
 *
 * FAT rounds a file's time to two seconds, so the time is always out of date, and every write
 * starts by changing the inode. A call of write() therefore belongs to the first inode that it
 * changes, and its result is the count. That needs nothing from /proc, so the writer may have gone.
 */
#ifndef BLKSNOOP_KERNEL_FS_WRITE_CALLS_H
#define BLKSNOOP_KERNEL_FS_WRITE_CALLS_H

#include "kernel/facts/facts.h"

#define WRITE_CALLS_MAX 1024

struct file_finder;

/* The calls in progress, by thread ID. A zeroed struct is empty. */
struct write_calls {
	struct write_call {
		uint32_t tid;
		struct io_dev bdi;
		uint64_t inode; /* 0 until it has changed one */
	} calls[WRITE_CALLS_MAX];
};

/* The kernel's filter for IO_EVENT_SYSCALL_ENTER and IO_EVENT_SYSCALL_EXIT. */
void write_calls_filter(char *text, size_t size);
/* Takes those two, and IO_EVENT_INODE_CHANGED. */
void write_calls_observe(struct file_finder *finder, struct facts *facts,
			 const struct io_event *event);

static inline void write_calls_forget(struct write_calls *calls, uint32_t tid)
{
	if (calls->calls[tid % WRITE_CALLS_MAX].tid == tid)
		calls->calls[tid % WRITE_CALLS_MAX].tid = 0;
}

#endif
