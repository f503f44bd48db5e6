/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a file system's row calls, to turn one of its events into facts. */
#ifndef BLKSNOOP_KERNEL_FS_FILE_MAPPINGS_H
#define BLKSNOOP_KERNEL_FS_FILE_MAPPINGS_H

#include "kernel/fs/file_finder_internal.h"

/* The length of a turn that lasts until the thread begins another. */
#define WHOLE_TURN UINT32_MAX

/* An event, and the file that it speaks of. */
struct mapping {
	struct file_finder *finder;
	struct facts *facts;
	const struct io_event *event;
	const struct volume *volume;
	struct file_key key;
};

/* Starts a fact about the file, and has its name looked up if that is due. */
void mapping_describe(const struct mapping *mapping, enum io_event_kind kind, uint64_t sectors,
		      struct io_event *fact);
/* Tells an extent that has been described, at this sector of a volume. */
void mapping_tell_at(const struct mapping *mapping, struct io_event *fact,
		     const struct volume *volume, uint64_t sector);
/* "flags" are those of enum file_fact_flag. */
void mapping_tell_extent(const struct mapping *mapping, uint64_t sector, uint64_t sectors,
			 uint64_t flags);
void mapping_tell_no_file(const struct mapping *mapping, const struct volume *volume,
			  uint64_t sector, uint64_t sectors);
/* "expected" is how many sectors are likely to come, and "most" how many may. */
void mapping_tell_upcoming(const struct mapping *mapping, uint64_t flags, uint64_t expected,
			   uint64_t most);
void mapping_tell_exact_upcoming(const struct mapping *mapping, uint64_t flags, uint64_t bytes);
/* With no bytes, it tells that the thread is syncing the file. */
void mapping_tell_write(const struct mapping *mapping, uint64_t bytes);
/* The inode has left memory, and its number may be used again. */
void mapping_end_file(const struct mapping *mapping, bool deleted);

/* What has no place yet has an address with nearly all bits set. */
#define SECTORS_MAX (UINT64_C(1) << 47)

static inline uint64_t mapping_sectors(const struct mapping *mapping, uint64_t blocks)
{
	return min_u64(blocks, SECTORS_MAX) * mapping->volume->notes.block_sectors;
}

#endif
