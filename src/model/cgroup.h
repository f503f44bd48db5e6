/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the path of a cgroup says. */
#ifndef BLKSNOOP_MODEL_CGROUP_H
#define BLKSNOOP_MODEL_CGROUP_H

#include <stdbool.h>

#define CGROUP_NAME_SIZE 96

/* Whether "path" is "ancestor" or lies below it. NULL lies nowhere. */
bool cgroup_is_within(const char *path, const char *ancestor);

/*
 * Writes the name that people know it by, and returns it: "backup.service", "docker 3f2a9c1b7d44",
 * "pod 8e1f02aa/3f2a9c1b7d44", or else the path. It is empty for NULL and for the root, and is as
 * untrusted as the path.
 */
const char *cgroup_known_name(const char *path, char name[CGROUP_NAME_SIZE]);

#endif
