/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine's CPUs, as they come and go. */
#ifndef BLKSNOOP_KERNEL_TRACEFS_CPUS_H
#define BLKSNOOP_KERNEL_TRACEFS_CPUS_H

#include "base/error.h"

#define CPU_LIST_SIZE 1024

struct cpus {
	int sysfs, online_fd, uevent_count_fd;
	char online[CPU_LIST_SIZE], present[CPU_LIST_SIZE]; /* such as "0-3,8" */
	char uevent_count[24];
	uint32_t possible_count; /* 0 if it is not known */
};

#define CPUS_CLOSED ((struct cpus){ .sysfs = -1, .online_fd = -1, .uevent_count_fd = -1 })

/* On failure too, cpus_close() must follow. */
int cpus_open(struct cpus *cpus, const char *sysfs_path, struct error *err);
/* Returns whether any CPU may have come online since the last call, if only for a moment. */
bool cpus_update(struct cpus *cpus);
void cpus_close(struct cpus *cpus);

/* Steps through one of the lists. Returns NULL at its end. */
const char *cpu_list_next(const char *list, uint32_t *first, uint32_t *last);
uint32_t cpu_list_count(const char *list);

#endif
