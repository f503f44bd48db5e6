/* SPDX-License-Identifier: GPL-2.0-or-later */
/* btrfs: extents for writes, through its chunk tree, and turns for reads. */
#ifndef BLKSNOOP_KERNEL_FS_BTRFS_H
#define BLKSNOOP_KERNEL_FS_BTRFS_H

#include "kernel/fs/fs_query.h"

struct file_finder;

/* The event of a dirtied page names no subvolume, but the thread has just reserved room in one. */
void btrfs_add_subvolume(const struct file_finder *finder, struct io_event *dirtied);

/* Each takes a descriptor on the file system. */
bool btrfs_find_fsid(int fd, uint8_t fsid[FSID_SIZE]);
/* Asks the file system for each copy's device, unless "only" names the one that it has. */
bool btrfs_find_chunk(int fd, uint64_t address, const struct io_dev *only,
		      struct btrfs_chunk_map *chunk);

#endif
