/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Asks procfs why a thread sleeps. These are for kernel/machine/query_thread.h, since "stack",
 * "wchan", "syscall" and "io" all wait for a process that is stuck in execve().
 */
#ifndef BLKSNOOP_KERNEL_MACHINE_THREAD_QUERY_H
#define BLKSNOOP_KERNEL_MACHINE_THREAD_QUERY_H

#include "kernel/machine/pressure.h"
#include "model/wait/sleep.h"

#define SLEEPERS_LISTED 64

enum thread_question {
	THREAD_ASK_SLEEP,
	THREAD_ASK_CPU_LIMIT,
	THREAD_ASK_MEMORY,   /* its limit, and perhaps who fills that */
	THREAD_ASK_SLEEPERS, /* which threads, of all, are in state D */
};

struct listed_sleeper {
	uint32_t tid, sleeps;
};

struct thread_query {
	const char *proc; /* where procfs is */
	struct cgroup_mounts mounts;
	enum thread_question question;
	uint32_t tid;
	bool skips_kernel_threads;
	bool wants_hog;	   /* for which every process is read */
	bool wants_device; /* also where it waits for I/O, whose bio would else tell */

	uint64_t began_ns, ended_ns; /* by CLOCK_MONOTONIC */
	bool is_asleep;		     /* in state D */
	uint32_t sleeps; /* how many it has begun, modulo 2^32; 0 if that is not known */
	enum sleep_reason reason;
	struct io_dev dev; /* of the file that its system call names; 0,0 if that is not known */
	/* Where it waits for a page: what it has read, and what its cgroup has read again. */
	bool has_counters;
	uint64_t read_bytes, refault_bytes;
	struct pressure_limit limit;
	bool saw_memory_limits;
	char memory_cgroup[CGROUP_PATH_SIZE];
	struct memory_hog hog;
	struct listed_sleeper sleepers[SLEEPERS_LISTED];
	uint32_t sleeper_count;
	uint32_t thread_count; /* of applications */
};

void thread_answer(void *thread_query);
/* Whether this kernel, and our privileges, let the stacks of threads be read by name. */
bool thread_stacks_have_names(const char *proc);

#endif
