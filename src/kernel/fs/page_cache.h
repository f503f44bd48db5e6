/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * File systems without tracepoints of their own, such as FAT and squashfs. All is told by turns:
 *
 *   a read      is of the file to which the thread has just added pages
 *   writeback   names each inode, first for its pages and then for the inode itself
 *   fsync       writes the pages before any event, so they count as those of the one file that
 *               the thread has made dirty. If there are several, they get no file.
 *
 * Direct I/O has no event, and so only its process.
 */
#ifndef BLKSNOOP_KERNEL_FS_PAGE_CACHE_H
#define BLKSNOOP_KERNEL_FS_PAGE_CACHE_H

#include "kernel/fs/file_names.h"

#define DIRTY_FILES_FOLLOWED 64

struct file_finder;

/* A zeroed struct is empty. */
struct page_cache {
	struct unwritten_file {
		struct file_key key;
		const struct volume *volume; /* NULL in a free entry */
		struct io_task task;	     /* that made it dirty */
		uint64_t dirtied_ns;
		bool has_turn;
	} files[DIRTY_FILES_FOLLOWED];
	uint32_t next;
};

/* Of several file systems on one disk, it is the only one that is known to have the inode. */
const struct volume *page_cache_find_volume(struct file_finder *finder, struct io_dev bdi,
					    uint64_t inode);
/* Takes the events of writeback and of dirtying, most of which name only a backing device. */
void page_cache_observe_writeback(struct file_finder *finder, struct facts *facts,
				  const struct io_event *event);

#endif
