/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which process each thread belongs to. Trace events name only the thread. */
#ifndef BLKSNOOP_KERNEL_MACHINE_TASKS_H
#define BLKSNOOP_KERNEL_MACHINE_TASKS_H

#include "model/event.h"

#define TASK_CACHE_SIZE 32768

struct tracefs_instance;

struct task_cache {
	bool use_proc; /* its IDs are the kernel's */
	struct {
		uint32_t tid, pid;
	} slots[TASK_CACHE_SIZE];
};

/* Whether this process sees the IDs that trace events carry. */
bool in_initial_pid_namespace(void);
/* Whether it sees every cgroup, under the path that trace events carry. */
bool in_initial_cgroup_namespace(const char *proc);

/* 0 if there is no such thread. */
uint32_t task_read_pid(uint32_t tid);

uint32_t task_cache_miss(struct task_cache *cache, uint32_t tid);
/* Knows a thread even if it has gone by the time its events are read, and renews a reused ID. */
void task_cache_add(struct task_cache *cache, const struct io_event *new_task);
/*
 * Learns the threads of a process, and adds each to set_event_pid of "instance", unless that
 * is NULL. Returns false if the kernel refuses.
 */
bool task_cache_follow(struct task_cache *cache, uint32_t pid, struct tracefs_instance *instance);

/* The thread's own ID where its process cannot be known. */
static inline uint32_t task_cache_pid(struct task_cache *cache, uint32_t tid)
{
	if (cache->slots[tid % TASK_CACHE_SIZE].tid == tid)
		return cache->slots[tid % TASK_CACHE_SIZE].pid;
	return task_cache_miss(cache, tid);
}

#endif
