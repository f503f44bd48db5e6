/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/machine/cgroup_busiest.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/text/number.h"

#define DEPTH_MAX 8

/* Returns false if there are too many. */
static bool list_processes(struct busiest *list, int parent, const char *folder, uint32_t depth)
{
	DIR *children = file_list(parent, folder);
	FILE *pids = children ? file_open_stream(dirfd(children), "cgroup.procs") : NULL;
	const char *name;
	bool fits = true;
	char line[32];

	while (fits && pids && fgets(line, sizeof(line), pids)) {
		fits = list->count < BUSIEST_PROCESSES_MAX;
		if (fits && scan_u32(line, &list->processes[list->count].pid))
			list->count++;
	}
	if (pids)
		fclose(pids);
	while (fits && children && depth < DEPTH_MAX && (name = file_list_next_folder(children)))
		fits = list_processes(list, dirfd(children), name, depth + 1);
	file_list_close(children);
	return fits;
}

static bool read_about(const struct machine *machine, uint32_t pid, const char *file, char *text,
		       size_t size)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%" PRIu32 "/%s", machine->proc, pid, file);
	return file_read(AT_FDCWD, path, text, size);
}

static uint64_t increase_since(const struct busiest *before, uint32_t pid, uint64_t bytes)
{
	for (uint32_t i = 0; i < before->count; i++) {
		if (before->processes[i].pid == pid)
			return sub_or_zero(bytes, before->processes[i].bytes);
	}
	return 0;
}

void busiest_find(struct busiest *busiest, const struct machine *machine, const char *folder,
		  enum io_op op, struct io_task *task)
{
	struct busiest now = { 0 };
	uint32_t top_pid = 0;
	uint64_t most = 0;
	char text[512];

	if (!list_processes(&now, AT_FDCWD, folder, 0))
		return;
	for (uint32_t i = 0; i < now.count; i++) {
		uint32_t pid = now.processes[i].pid;
		uint64_t increase;

		if (read_about(machine, pid, "io", text, sizeof(text)))
			text_field_u64(text, op == IO_READ ? "read_bytes:" : "write_bytes:",
				       &now.processes[i].bytes);
		increase = increase_since(busiest, pid, now.processes[i].bytes);
		if (increase > most) {
			most = increase;
			top_pid = pid;
		}
	}
	*busiest = now;
	if (most && read_about(machine, top_pid, "comm", text, sizeof(text)))
		io_task_set(task, top_pid, top_pid, text, strcspn(text, "\n"));
}
