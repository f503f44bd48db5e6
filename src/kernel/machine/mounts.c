/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/machine/mounts.h"

#include <limits.h>
#include <mntent.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

FILE *mounts_open(const struct machine *machine)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/mounts", machine->proc);
	return setmntent(path, "re");
}

bool mounts_changed(FILE *table)
{
	struct pollfd change = { .fd = table ? fileno(table) : -1, .events = POLLPRI };

	return poll(&change, 1, 0) > 0;
}

static bool find_source(const struct mntent *entry, struct io_dev *dev)
{
	struct stat st;
	dev_t number;

	/* Any other source might lie on a file system that hangs. */
	if (strncmp(entry->mnt_fsname, "/dev/", strlen("/dev/")) != 0)
		return false;
	if (!stat(entry->mnt_fsname, &st) && S_ISBLK(st.st_mode))
		number = st.st_rdev;
	else if (!strcmp(entry->mnt_dir, "/") && !stat("/", &st)) /* "/dev/root" has no node */
		number = st.st_dev;
	else
		return false;
	*dev = (struct io_dev){ major(number), minor(number) };
	return true;
}

bool mounts_next(FILE *table, struct mount *mount)
{
	const struct mntent *entry;

	if (!table)
		return false;
	while ((entry = getmntent(table))) {
		mount->type = entry->mnt_type;
		mount->point = entry->mnt_dir;
		mount->options = entry->mnt_opts;
		if (find_source(entry, &mount->dev))
			return true;
	}
	rewind(table);
	return false;
}

void mounts_close(FILE *table)
{
	if (table)
		endmntent(table);
}
