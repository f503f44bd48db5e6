/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/selection.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/pattern.h"
#include "model/cgroup.h"

int selection_set_devices(struct selection *selection, const struct device_table *table,
			  struct error *err)
{
	struct device chosen = { 0 };

	chosen.extents = device_table_chosen_extents(table, &chosen.extent_count, err);
	selection->extents = chosen.extents;
	selection->extent_count = chosen.extent_count;
	for (uint32_t i = 0; i < table->count && chosen.extents; i++) {
		const struct device *device = table->devices[i];
		struct io_dev *stacks;

		if (!device->stacked || !devices_share_a_disk(device, &chosen))
			continue;
		stacks =
			alloc_grow(selection->stacks, selection->stack_count, sizeof(*stacks), err);
		if (!stacks)
			return -1;
		selection->stacks = stacks;
		stacks[selection->stack_count++] = device->dev;
	}
	return selection->extents ? 0 : -1;
}

int selection_set_name(struct selection *selection, const char *pattern, struct error *err)
{
	char reason[128];

	if (selection->has_name)
		regfree(&selection->name);
	selection->has_name =
		pattern_compile(&selection->name, pattern, false, reason, sizeof(reason));
	if (selection->has_name)
		return 0;
	return error_usage(err,
			   "'%.80s' is not an extended regular expression that can be used: %s",
			   pattern, reason);
}

int selection_set_cgroup(struct selection *selection, const char *path, struct error *err)
{
	static const char *const mounts[] = { "/sys/fs/cgroup/unified", "/sys/fs/cgroup/systemd",
					      "/sys/fs/cgroup/blkio", "/sys/fs/cgroup" };
	size_t length;

	if (!*path || strlen(path) + 2 > sizeof(selection->cgroup))
		return error_usage(
			err,
			"--cgroup takes a path of up to %zu bytes, such as /system.slice/cron.service",
			sizeof(selection->cgroup) - 2);
	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		if (cgroup_is_within(path, mounts[i]))
			path += strlen(mounts[i]);
	}
	path += strspn(path, "/");
	for (length = strlen(path); length && path[length - 1] == '/';)
		length--;
	snprintf(selection->cgroup, sizeof(selection->cgroup), "/%.*s", (int)length, path);
	return 0;
}

bool selection_has_cause(const struct selection *selection, const struct io_cause *cause)
{
	return !selection->cgroup[0] ||
	       (cause && cgroup_is_within(cause->cgroup, selection->cgroup));
}

int selection_add_pid(struct selection *selection, uint32_t pid, struct error *err)
{
	uint32_t *pids = alloc_grow(selection->pids, selection->pid_count, sizeof(pid), err);

	if (!pids)
		return -1;
	selection->pids = pids;
	pids[selection->pid_count++] = pid;
	return 0;
}

void selection_free(struct selection *selection)
{
	if (selection->has_name)
		regfree(&selection->name);
	free(selection->extents);
	free(selection->stacks);
	free(selection->pids);
	*selection = (struct selection){ 0 };
}

bool selection_is_narrow(const struct selection *selection)
{
	return selection->type_glob || selection->has_tid || selection->pid_count ||
	       selection->has_name || selection->cgroup[0];
}

const struct io_extent *selection_find_extent(const struct selection *selection, struct io_dev dev,
					      uint64_t sector, bool empty, enum io_op op)
{
	for (uint32_t i = 0; i < selection->extent_count; i++) {
		const struct io_extent *extent = &selection->extents[i];

		if (!io_dev_equal(extent->disk, dev))
			continue;
		/* Flushes, and the empty completions around them, serve every partition. */
		if (extent->end == UINT64_MAX || (empty && op != IO_OTHER) ||
		    (sector >= extent->first && sector < extent->end))
			return extent;
	}
	return NULL;
}

bool selection_has_sector(const struct selection *selection, struct io_dev dev, uint64_t sector,
			  bool empty, enum io_op op)
{
	return !selection->extents || selection_find_extent(selection, dev, sector, empty, op);
}

bool selection_has_stack(const struct selection *selection, struct io_dev dev)
{
	for (uint32_t i = 0; i < selection->stack_count; i++) {
		if (io_dev_equal(selection->stacks[i], dev))
			return true;
	}
	return false;
}

/* As the kernel's "~" operator, in which a leading "!" negates. */
bool selection_has_type(const struct selection *selection, const struct io_type *type)
{
	const char *glob = selection->type_glob;
	bool negated = glob && *glob == '!';

	return !glob || (fnmatch(glob + negated, type->text, 0) == 0) != negated;
}

static bool has_name(struct selection *selection, const struct io_task *task)
{
	if (!selection->name_cached ||
	    memcmp(selection->cached_name, task->comm, IO_COMM_SIZE) != 0) {
		memcpy(selection->cached_name, task->comm, IO_COMM_SIZE);
		selection->name_cached = true;
		selection->name_matched = !regexec(&selection->name, task->comm, 0, NULL, 0);
	}
	return selection->name_matched;
}

bool selection_has_pid(const struct selection *selection, uint32_t pid)
{
	for (uint32_t i = 0; i < selection->pid_count; i++) {
		if (selection->pids[i] == pid)
			return true;
	}
	return !selection->pid_count;
}

/* Where the start was withheld, the task at issue only stands in for some other one. */
static bool start_was_withheld(const struct io_request *request, enum io_origin origin)
{
	if (origin == IO_FROM_ISSUE || request->creation_seen || request->insert_seen)
		return false;
	return origin == IO_FROM_CREATION ||
	       (request->type.op != IO_FLUSH && request->type.op != IO_OTHER);
}

NOINLINE bool selection_has_request(struct selection *selection, const struct io_request *request,
				    bool tasks_filtered)
{
	const struct io_task *task = io_request_task(request, selection->origin);

	if (tasks_filtered && start_was_withheld(request, selection->origin))
		return false;
	if (selection->has_tid && task->tid != selection->tid)
		return false;
	return selection_has_pid(selection, task->pid) &&
	       selection_has_type(selection, &request->type) &&
	       (!selection->has_name || has_name(selection, task));
}
