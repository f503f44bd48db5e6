/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds an inode by reading directories, where a handle is not safe and nobody has the file open.
 * That may read the disk, so it is rationed.
 */
#ifndef BLKSNOOP_KERNEL_FS_FS_SEARCH_H
#define BLKSNOOP_KERNEL_FS_FS_SEARCH_H

#include <stdint.h>

/* "root" is the top of a mount that has no submounts. Returns an O_PATH descriptor, or -1. */
int fs_search(int root, uint64_t inode);

#endif
