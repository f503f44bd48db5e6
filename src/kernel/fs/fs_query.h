/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Questions that only a file system can answer. Any of them may hang with the disk, so they are
 * put by a helper process (kernel/fs/fs_helper.h). Nothing stays open between two questions, since
 * that would keep a file system from being unmounted.
 */
#ifndef BLKSNOOP_KERNEL_FS_QUERY_H
#define BLKSNOOP_KERNEL_FS_QUERY_H

#include "kernel/machine/volumes.h"

enum fs_topic {
	FS_LAYOUT,     /* the mount point, the size of a block, and where a log is */
	FS_NAME,       /* the path of an inode */
	FS_CHUNK,      /* where a logical address of btrfs is stored */
	FS_SWAP_FILES, /* one answer an extent, on any file system; then an empty one */
};

struct fs_question {
	enum fs_topic topic;
	struct io_dev dev;
	struct volume_state state;
	uint64_t serial; /* the asker's own, as is the ID */
	uint64_t id, inode, subvolume;
	uint32_t tid;	  /* FS_NAME: a thread that may have the file open, or 0 */
	uint64_t address; /* FS_CHUNK */
};

#define CHUNK_COPIES_MAX 4

/* A range of btrfs's logical bytes. One that is striped over devices has no copies. */
struct btrfs_chunk_map {
	uint64_t start, length;
	uint32_t copy_count;
	struct {
		struct io_dev dev;
		uint64_t offset;
	} copies[CHUNK_COPIES_MAX];
};

struct fs_answer {
	struct fs_question question;
	bool found;
	bool deleted;
	uint64_t born_ns; /* CLOCK_MONOTONIC: by then the file that was named had its inode */
	uint32_t block_bytes;
	struct io_dev dev;	 /* of the range */
	uint64_t first, sectors; /* of the log, or of the swap file's extent */
	struct btrfs_chunk_map chunk;
	char path[IO_TEXT_SIZE]; /* last, so that only its used part need be sent */
};

typedef void fs_reply(const struct fs_answer *answer);

/* Calls reply() at least once. */
void fs_query(const struct fs_question *question, fs_reply *reply);

#endif
