/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a thread's cgroups say of its memory and its CPU. Some of these reads can take long. */
#ifndef BLKSNOOP_KERNEL_MACHINE_PRESSURE_H
#define BLKSNOOP_KERNEL_MACHINE_PRESSURE_H

#include "kernel/machine/sysfs.h"
#include "model/cause.h"

/* Where each hierarchy is mounted; empty if it is not. */
struct cgroup_mounts {
	char unified[128], memory[128], cpu[128];
};

/* A limit of a thread's own cgroup, or of one above it. */
struct pressure_limit {
	char cgroup[CGROUP_PATH_SIZE]; /* empty if there is none */
	uint64_t amount;	       /* bytes, or per cent of a CPU */
	uint64_t throttled;	       /* in how many periods so far, for the CPU */
};

struct memory_hog {
	uint32_t pid; /* 0 if there is none */
	uint64_t bytes;
};

void cgroup_mounts_find(struct cgroup_mounts *mounts, const struct machine *machine);

/* For all of these, "task" is the thread's folder in procfs. */

/* How many pages of files its cgroup, or else the machine, has had to read again after eviction. */
bool pressure_read_refaults(const struct cgroup_mounts *mounts, const char *proc, const char *task,
			    uint64_t *pages);
/* Whether any limit on its memory would be in sight. "cgroup" is set to its own, or is empty. */
bool pressure_sees_memory_limits(const struct cgroup_mounts *mounts, const char *proc,
				 const char *task, char cgroup[CGROUP_PATH_SIZE]);
/* The nearest limit on memory that is all but used up. */
void pressure_find_memory_limit(const struct cgroup_mounts *mounts, const char *task,
				struct pressure_limit *limit);
/* The limit on the CPU that has throttled most often. */
void pressure_find_cpu_limit(const struct cgroup_mounts *mounts, const char *task,
			     struct pressure_limit *limit);
/* The process whose own memory, with swap, is half of that limit, or of the machine's without one.
 */
struct memory_hog pressure_find_hog(const struct cgroup_mounts *mounts, const char *proc,
				    const struct pressure_limit *limit);

#endif
