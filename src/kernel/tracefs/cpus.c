/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/tracefs/cpus.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text/number.h"

#define ONLINE_PATH "devices/system/cpu/online"

/* Reads a file of sysfs again. Returns whether it differs from the text, which it replaces. */
static bool refresh(int fd, char *text, size_t size)
{
	char fresh[CPU_LIST_SIZE];
	ssize_t length = pread(fd, fresh, size - 1, 0);

	if (length <= 0)
		return false;
	fresh[length] = '\0';
	if (!strcmp(fresh, text))
		return false;
	memcpy(text, fresh, (size_t)length + 1);
	return true;
}

int cpus_open(struct cpus *cpus, const char *sysfs_path, struct error *err)
{
	char possible[CPU_LIST_SIZE];

	*cpus = CPUS_CLOSED;
	cpus->sysfs = file_open_dir(AT_FDCWD, sysfs_path);
	if (cpus->sysfs >= 0) {
		cpus->uevent_count_fd =
			openat(cpus->sysfs, "kernel/uevent_seqnum", O_RDONLY | O_CLOEXEC);
		cpus->online_fd = openat(cpus->sysfs, ONLINE_PATH, O_RDONLY | O_CLOEXEC);
	}
	if (cpus->online_fd < 0 || !cpus_update(cpus))
		return error_set(err, "cannot read %s/" ONLINE_PATH ": %s; mount sysfs", sysfs_path,
				 strerror(errno));
	if (file_read(cpus->sysfs, "devices/system/cpu/possible", possible, sizeof(possible)))
		cpus->possible_count = cpu_list_count(possible);
	return 0;
}

/* A CPU that is already gone from the list has left a uevent, so those are counted second. */
bool cpus_update(struct cpus *cpus)
{
	bool changed = refresh(cpus->online_fd, cpus->online, sizeof(cpus->online));

	changed |= refresh(cpus->uevent_count_fd, cpus->uevent_count, sizeof(cpus->uevent_count));
	if (changed)
		file_read(cpus->sysfs, "devices/system/cpu/present", cpus->present,
			  sizeof(cpus->present));
	return changed;
}

void cpus_close(struct cpus *cpus)
{
	close_fd(&cpus->uevent_count_fd);
	close_fd(&cpus->online_fd);
	close_fd(&cpus->sysfs);
}

const char *cpu_list_next(const char *list, uint32_t *first, uint32_t *last)
{
	const char *p = scan_u32(list + (*list == ','), first);

	*last = *first;
	return p && *p == '-' ? scan_u32(p + 1, last) : p;
}

uint32_t cpu_list_count(const char *list)
{
	uint32_t count = 0, first, last;

	while ((list = cpu_list_next(list, &first, &last)))
		count += last - first + 1;
	return count;
}
