/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The calls that are particular to XFS or btrfs. Each takes a descriptor on the file system. */
#ifndef BLKSNOOP_KERNEL_FS_IOCTLS_H
#define BLKSNOOP_KERNEL_FS_IOCTLS_H

#include "kernel/fs/fs_query.h"

/* ioctl(), whose request has another type in each C library. */
int fs_ioctl(int fd, uint32_t request, void *argument);

/* Leaves both alone if the log is on another device. */
void xfs_find_log(int fd, uint64_t *first, uint64_t *sectors);
bool xfs_find_generation(int fd, uint64_t inode, uint32_t *generation);
bool btrfs_find_generation(int fd, uint64_t subvolume, uint64_t inode, uint32_t *generation);
bool btrfs_find_fsid(int fd, uint8_t fsid[FSID_SIZE]);
/* Asks the file system for each copy's device, unless "only" names the one that it has. */
bool btrfs_find_chunk(int fd, uint64_t address, const struct io_dev *only,
		      struct btrfs_chunk_map *chunk);

#endif
