/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A task's file "cgroup" in procfs, which has a line of "ID:CONTROLLERS:PATH" for each hierarchy.
 */
#ifndef BLKSNOOP_KERNEL_MACHINE_TASK_CGROUPS_H
#define BLKSNOOP_KERNEL_MACHINE_TASK_CGROUPS_H

#include <stdbool.h>
#include <stdint.h>

/* The hierarchy of version 2 has the ID 0, and lists no controllers. */
#define CGROUP_V2_CONTROLLER ""

struct task_cgroup {
	uint64_t hierarchy_id;
	const char *controllers, *path;
};

/* Steps through the file's text, and cuts it up. */
bool task_cgroup_next(char **text, struct task_cgroup *cgroup);
bool task_cgroup_has(const struct task_cgroup *cgroup, const char *controller);
/* Cuts the text up too. Returns NULL if no hierarchy has that controller. */
const char *task_cgroup_find_path(char *text, const char *controller);

#endif
