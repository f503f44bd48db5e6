/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/facts/btrfs_bdi.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

/* Pauses come in runs, and the kernel never gives a name out twice. */
struct latest_bdi {
	char name[32];
	struct io_dev dev;
};

static bool has_bdi(int filesystem, const char *name)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(filesystem, "bdi", target, sizeof(target) - 1);

	target[length > 0 ? length : 0] = '\0';
	return !strcmp(basename(target), name);
}

/* Of several members, the first stands for all. */
static void find_member(int filesystem, const struct device_table *table, struct io_dev *dev)
{
	DIR *members = file_list(filesystem, "devices");
	const char *name = file_list_next(members);
	const struct device *device = name ? device_table_find_name(table, name) : NULL;

	if (device)
		*dev = device->dev;
	file_list_close(members);
}

static void look_up(struct latest_bdi *bdi, const struct facts *facts)
{
	char path[PATH_MAX];
	const char *id;
	DIR *all;

	snprintf(path, sizeof(path), "%s/fs/btrfs", facts->machine->sys);
	all = file_list(AT_FDCWD, path);
	while (!bdi->dev.major && (id = file_list_next(all))) {
		int filesystem = file_open_dir(dirfd(all), id);

		if (has_bdi(filesystem, bdi->name))
			find_member(filesystem, &facts->info->devices, &bdi->dev);
		close_fd(&filesystem);
	}
	file_list_close(all);
}

static bool add_device(void *state, struct facts *facts, struct io_event *event)
{
	struct latest_bdi *bdi = state;

	if (event->kind != IO_EVENT_DIRTY_PAUSE ||
	    strncmp(event->text, "btrfs-", strlen("btrfs-")) != 0)
		return true;
	if (strcmp(bdi->name, event->text) != 0) {
		bdi->dev = (struct io_dev){ 0 };
		snprintf(bdi->name, sizeof(bdi->name), "%s", event->text);
		look_up(bdi, facts);
	}
	event->dev = bdi->dev;
	return true;
}

const struct fact_finder btrfs_bdi_finder = {
	.feature = TRACE_DIRTY_PAUSES,
	.hears = TRACE_DIRTY_PAUSES,
	.size = sizeof(struct latest_bdi),
	.observe = add_device,
};
