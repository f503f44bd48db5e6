/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the process that does the most I/O in a cgroup and those below it, from /proc/PID/io. */
#ifndef BLKSNOOP_KERNEL_MACHINE_CGROUP_BUSIEST_H
#define BLKSNOOP_KERNEL_MACHINE_CGROUP_BUSIEST_H

#include "kernel/machine/sysfs.h"

/* With more processes than this, none is named. */
#define BUSIEST_PROCESSES_MAX 256

/* Each process's counter at the last call. A zeroed struct is ready. */
struct busiest {
	uint32_t count;
	struct {
		uint32_t pid;
		uint64_t bytes;
	} processes[BUSIEST_PROCESSES_MAX];
};

/* Sets "task" to the one that read or wrote the most since the last call, if one did any. */
void busiest_find(struct busiest *busiest, const struct machine *machine, const char *folder,
		  enum io_op op, struct io_task *task);

#endif
