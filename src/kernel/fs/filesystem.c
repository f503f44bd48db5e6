/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/fs/filesystem.h"

#include <string.h>

const struct fs_descriptor *const filesystems[] = {
	&fs_ext4,  &fs_xfs,	 &fs_btrfs, &fs_f2fs,  &fs_vfat, &fs_msdos,
	&fs_exfat, &fs_squashfs, &fs_erofs, &fs_other, NULL,
};

const struct fs_descriptor *filesystem_of_mount(const char *type)
{
	const struct fs_descriptor *const *fs = filesystems;

	/* A process of FUSE does its own I/O to the device. */
	if (!strncmp(type, "fuse", strlen("fuse")))
		return NULL;
	while ((*fs)->type && strcmp((*fs)->type, type) != 0)
		fs++;
	return *fs;
}
