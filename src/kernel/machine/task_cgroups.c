/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/machine/task_cgroups.h"

#include <string.h>

#include "base/text/number.h"

bool task_cgroup_next(char **text, struct task_cgroup *cgroup)
{
	char *line = strsep(text, "\n");

	if (!line || !parse_u64(strsep(&line, ":"), &cgroup->hierarchy_id))
		return false;
	cgroup->controllers = strsep(&line, ":");
	cgroup->path = line;
	return line;
}

bool task_cgroup_has(const struct task_cgroup *cgroup, const char *controller)
{
	for (const char *each = cgroup->controllers;; each++) {
		size_t length = strcspn(each, ",");

		if (length == strlen(controller) && !strncmp(each, controller, length))
			return true;
		each += length;
		if (!*each)
			return false;
	}
}

const char *task_cgroup_find_path(char *text, const char *controller)
{
	struct task_cgroup cgroup;

	while (task_cgroup_next(&text, &cgroup)) {
		if (task_cgroup_has(&cgroup, controller))
			return cgroup.path;
	}
	return NULL;
}
