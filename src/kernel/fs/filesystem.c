/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/fs/filesystem.h"

#include <string.h>

const struct fs_descriptor *const filesystems[] = { &fs_ext4, &fs_xfs, &fs_btrfs, NULL };

const struct fs_descriptor *filesystem_of_mount(const char *type)
{
	for (const struct fs_descriptor *const *fs = filesystems; *fs; fs++) {
		if (!strcmp((*fs)->type, type))
			return *fs;
	}
	return NULL;
}
