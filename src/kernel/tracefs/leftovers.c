/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/tracefs/leftovers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text/number.h"
#include "kernel/tracefs/mount.h"
#include "kernel/tracefs/toplevel.h"
#include "kernel/tracefs/tracepoint.h"
#include "model/event_table.h"

/* Returns NULL unless the name is that of one of ours. */
static struct tracefs_instance *find_instance(const char *name)
{
	if (strncmp(name, INSTANCE_PREFIX, strlen(INSTANCE_PREFIX)) != 0)
		return NULL;
	return tracefs_instance_alloc(NULL, name);
}

/* Returns -1 if a run has the instance. */
static int lock_if_abandoned(struct tracefs_instance *handle)
{
	int fd = tracing_open_subdir(handle, ".");

	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB))
		close_fd(&fd);
	return fd;
}

static void switch_off(struct tracefs_instance *handle)
{
	tracefs_instance_file_write(handle, "events/enable", "0");
	if (tracefs_file_exists(handle, "set_event_pid")) {
		tracefs_option_disable(handle, TRACEFS_OPTION_EVENT_FORK);
		tracefs_instance_file_clear(handle, "set_event_pid");
	}
	tracefs_instance_set_buffer_size(handle, 1, ALL_CPUS);
	tracefs_trace_off(handle);
}

void leftovers_remove(struct leftovers *result, struct tracefs_instance *handle)
{
	int error, fd;

	if (!tracefs_instance_destroy(handle)) {
		result->removed++;
		return;
	}
	error = errno;
	/* Since it was unlocked, another run may have removed or adopted it. */
	fd = lock_if_abandoned(handle);
	if (fd < 0)
		return;
	switch_off(handle);
	close(fd);
	result->kept++;
	result->error = error;
	snprintf(result->name, sizeof(result->name), "%s", tracefs_instance_get_name(handle));
}

static int remove_if_abandoned(const char *name, void *result)
{
	struct tracefs_instance *handle = find_instance(name);
	int fd = handle ? lock_if_abandoned(handle) : -1;

	if (fd >= 0) {
		close(fd);
		leftovers_remove(result, handle);
	}
	tracefs_instance_free(handle);
	return 0;
}

struct leftovers leftovers_sweep(struct tracefs_instance *top)
{
	int instances = tracing_open_subdir(top, "instances");
	struct leftovers result = { 0 };

	if (instances < 0)
		result.removed = errno == ENOENT && toplevel_reclaim(top);
	else if (!flock(instances, LOCK_EX | LOCK_NB))
		tracefs_instances_walk(remove_if_abandoned, &result);
	close_fd(&instances);
	return result;
}

static bool has_file_open(uint32_t pid, const char *part)
{
	char path[PATH_MAX];
	bool found = false;
	const char *name;
	DIR *fds;

	snprintf(path, sizeof(path), "/proc/%u/fd", pid);
	fds = file_list(AT_FDCWD, path);
	while (!found && (name = file_list_next(fds))) {
		ssize_t length = readlinkat(dirfd(fds), name, path, sizeof(path));

		found = length > 0 && memmem(path, (size_t)length, part, strlen(part));
	}
	file_list_close(fds);
	return found;
}

/* A process that has a file open with "part" in its path, or 0. */
static uint32_t find_holder(const char *part)
{
	DIR *processes = file_list(AT_FDCWD, "/proc");
	uint32_t holder = 0, pid;
	const char *name;

	while (!holder && (name = file_list_next(processes))) {
		if (scan_u32(name, &pid) && has_file_open(pid, part))
			holder = pid;
	}
	file_list_close(processes);
	return holder;
}

static uint32_t find_holder_of_instance(const char *name)
{
	char part[NAME_MAX + sizeof("/instances//")];

	snprintf(part, sizeof(part), "/instances/%s/", name);
	return find_holder(part);
}

const char *leftovers_cause(const struct leftovers *result, char text[LEFTOVER_CAUSE_SIZE])
{
	uint32_t pid;

	if (result->error != EBUSY)
		return strerror(result->error);
	if ((pid = find_holder_of_instance(result->name)))
		snprintf(text, LEFTOVER_CAUSE_SIZE, "process %u has one of its files open", pid);
	else if ((pid = find_holder("/trace_pipe")))
		snprintf(text, LEFTOVER_CAUSE_SIZE,
			 "this kernel removes no instance while any trace_pipe is open, "
			 "and process %u has one open",
			 pid);
	else
		return "one of its files is open, or before Linux 5.8 any trace_pipe";
	return text;
}

/* Any other unlocked instance is about to be removed, or is new and about to be locked. */
static bool is_switched_off(struct tracefs_instance *handle)
{
	long long buffer_kb;

	return !tracefs_instance_file_read_number(handle, "buffer_size_kb", &buffer_kb) &&
	       buffer_kb <= 2 * sysconf(_SC_PAGESIZE) / 1024 && !tracefs_trace_is_on(handle);
}

static void clear_filter(struct tracefs_instance *handle, const char *system, const char *event)
{
	if (system && event && tracepoint_has_filter(handle, system, event))
		tracepoint_clear_filter(handle, system, event);
}

static void reset_instance(struct tracefs_instance *handle)
{
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++) {
		clear_filter(handle, event_table[kind].system, event_table[kind].name);
		clear_filter(handle, event_table[kind].system, event_table[kind].other_name);
	}
	tracefs_instance_file_clear(handle, "trace");
}

/* Filters may be shared where options are, and a reader of the instance would take our events. */
static bool can_be_reused(struct tracefs_instance *handle)
{
	return tracefs_dir_exists(handle, "options") &&
	       !find_holder_of_instance(tracefs_instance_get_name(handle));
}

struct tracefs_instance *leftovers_adopt(int instances_fd, int *fd)
{
	DIR *instances = file_list(instances_fd, ".");
	struct tracefs_instance *handle = NULL;
	const char *name;

	while ((name = file_list_next(instances))) {
		handle = find_instance(name);
		*fd = handle ? lock_if_abandoned(handle) : -1;
		if (*fd >= 0 && is_switched_off(handle) && can_be_reused(handle))
			break;
		close_fd(fd);
		tracefs_instance_free(handle);
		handle = NULL;
	}
	file_list_close(instances);
	if (handle)
		reset_instance(handle);
	return handle;
}
