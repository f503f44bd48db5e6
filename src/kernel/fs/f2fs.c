/* SPDX-License-Identifier: GPL-2.0-or-later */
/* f2fs: an extent for each block that it writes, and from its lookups for all else. */
#include "kernel/fs/file_mappings.h"

/* Lower inodes hold its nodes and its tables. The root directory is counted with those. */
#define FIRST_INODE 4
/* This address and those above it stand for blocks that have no place. */
#define COMPRESS_ADDR (UINT32_MAX - 1)

static enum file_kind kind_of_inode(const struct file_key *key)
{
	return key->inode < FIRST_INODE ? FILE_METADATA : FILE_REGULAR;
}

static void observe_f2fs(const struct mapping *mapping)
{
	const struct io_event *event = mapping->event;
	uint64_t blocks = event->kind == IO_EVENT_F2FS_MAP_BLOCKS ? event->mapping.length : 1;

	if (event->kind == IO_EVENT_F2FS_EVICT_INODE) {
		if (!event->mapping.length)
			mapping_end_file(mapping, true);
	} else if (event->kind == IO_EVENT_F2FS_SYNC_FILE) {
		mapping_tell_write(mapping, 0);
	} else if (event->kind == IO_EVENT_F2FS_WRITE) {
		mapping_tell_write(mapping, event->mapping.length);
	} else if (event->kind != IO_EVENT_IOMAP && event->mapping.start &&
		   event->mapping.start < COMPRESS_ADDR) {
		mapping_tell_extent(mapping, mapping_sectors(mapping, event->mapping.start),
				    mapping_sectors(mapping, blocks), 0);
	}
}

const struct fs_descriptor fs_f2fs = {
	.type = "f2fs",
	.flags = FS_IN_SYSFS | FS_NAME_BY_OPEN_FILES | FS_NAME_BY_SEARCH,
	.tracepoints =
		(const struct fs_tracepoint[]){
			{ IO_EVENT_F2FS_EVICT_INODE, FS_NEEDED },
			{ IO_EVENT_F2FS_NEW_BLOCK, FS_NEEDED },
			{ IO_EVENT_F2FS_SAME_BLOCK, FS_NEEDED },
			{ IO_EVENT_F2FS_MAP_BLOCKS, FS_NEEDED },
			{ IO_EVENT_F2FS_WRITE, FS_IF_WRITES },
			{ IO_EVENT_F2FS_SYNC_FILE, FS_IF_WRITES },
			{ 0 },
		},
	.observe = observe_f2fs,
	.kind_of_inode = kind_of_inode,
};
