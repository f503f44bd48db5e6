/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of kernel/fs/file_finder.h share. */
#ifndef BLKSNOOP_KERNEL_FS_FILE_FINDER_INTERNAL_H
#define BLKSNOOP_KERNEL_FS_FILE_FINDER_INTERNAL_H

#include "kernel/fs/file_names.h"
#include "kernel/fs/fs_helper.h"
#include "kernel/fs/page_cache.h"
#include "kernel/fs/write_calls.h"

#define CHUNKS_KNOWN 256
#define RESERVATIONS 256
#define DIRTIER_HINTS 1024
#define SWAP_RANGES_MAX 8192

struct known_chunk {
	uint64_t mount; /* the serial of its volume's notes, or 0 */
	struct btrfs_chunk_map map;
};

struct swap_range {
	const struct volume *volume;
	uint64_t first, sectors;
};

/* The latest file that a thread reserved room in, on btrfs. */
struct reservation {
	uint32_t tid;
	struct io_dev filesystem;
	uint64_t subvolume, inode;
};

/* The latest write that stood in for a dirtied page. */
struct dirtying {
	struct file_key key;
	uint32_t tid;
	uint64_t time_ns;
};

struct file_finder {
	struct volumes volumes;
	struct fs_helper helper;
	struct file_names names;
	struct page_cache page_cache;
	struct write_calls write_calls;
	struct known_chunk chunks[CHUNKS_KNOWN];
	uint32_t next_chunk;
	struct reservation reservations[RESERVATIONS]; /* by thread ID */
	/* By inode number: a process that may have the file open, when writeback names it. */
	uint32_t dirtier_hints[DIRTIER_HINTS];
	struct dirtying last_dirtying;
	struct swap_range swap[SWAP_RANGES_MAX];
	uint32_t swap_count;
	uint64_t swap_digest; /* of the names in /proc/swaps */

	struct io_event last_extent; /* told; the same one is often looked up again and again */
	uint64_t last_serial;
	uint64_t losses;
	uint64_t scan_ns;
	uint64_t waited_until_ns; /* each wait for the helper moves this on, which limits them */
	uint32_t page_sectors;
	bool places_changed, started;
};

/* Asks, and waits a little for the answer unless the helper is behind. Returns whether it asked. */
bool file_finder_ask(struct file_finder *finder, struct facts *facts, const struct volume *volume,
		     struct fs_question question);
/* Returns NULL if it is not known, and the helper does not tell in time. */
const struct btrfs_chunk_map *file_finder_chunk(struct file_finder *finder, struct facts *facts,
						const struct volume *volume, uint64_t address);
/* Takes one of the events that file_tracepoints_update() enables, or IO_EVENT_IOMAP. */
void file_mappings_observe(struct file_finder *finder, struct facts *facts,
			   const struct io_event *event);
/* Whether the file systems' events for writes stand in for IO_EVENT_PAGE_DIRTIED. */
bool writes_show_dirtiers(const struct facts *facts);
/* Traces the volumes, and notes in each whether the kernel lacks something for it. */
void file_tracepoints_update(struct volumes *volumes, const struct facts *facts);

#endif
