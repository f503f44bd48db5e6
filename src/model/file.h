/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the sectors of a bio hold: a file, or some other part of a file system or device. */
#ifndef BLKSNOOP_MODEL_FILE_H
#define BLKSNOOP_MODEL_FILE_H

#include "model/event.h"

struct io_cause;

/* Captures store these numbers. */
enum file_kind {
	FILE_UNKNOWN = 0,
	FILE_REGULAR = 1,
	FILE_JOURNAL = 2,
	FILE_METADATA = 3,
	FILE_SWAP = 4,
	FILE_DEVICE = 5, /* no file system is mounted from it */
};

/* The flags of a fact about files. Captures store these numbers. */
enum file_fact_flag {
	FILE_FACT_KIND = 0xff,	    /* the bits that hold an enum file_kind */
	FILE_FACT_READS = 1 << 8,   /* a turn is for reads, not writes; an extent for reads alone */
	FILE_FACT_DELETED = 1 << 9, /* of a name */
	FILE_FACT_PAGES = 1 << 10,  /* a turn from the page cache, which metadata may interrupt */
};

/*
 * A shared copy (base/containers/intern.h), valid during the call that delivers it unless it is
 * held. Where nothing is known the pointer is NULL. A file system whose files cannot be traced is
 * FILE_UNKNOWN, with its type as the path.
 */
struct io_file {
	/* FILE_REGULAR: a reused inode number has a new ID. So may a file that was long unused. */
	uint64_t id;
	uint64_t inode;
	uint64_t subvolume; /* on btrfs, else 0 */
	struct io_dev dev;  /* that the file system is mounted from: a partition, say */
	uint64_t kind;	    /* enum file_kind */

	/* These may be learnt after the file's first I/O, so read them as late as possible. */
	char *path; /* untrusted; NULL if not known. The mount point for a journal or metadata. */
	bool deleted;
	bool is_selected; /* a bio of it was; see track/trackers_internal.h */
};

/* A process wrote to a file, is syncing it (no bytes), or made a clean inode dirty in any way. */
struct io_file_change {
	const struct io_cause *cause;
	const struct io_file *file; /* NULL if it only made the inode dirty */
	struct io_dev dev;	    /* of the file system */
	uint64_t inode, bytes;
};

/* Room for any path, and the words around it. */
#define FILE_TITLE_SIZE (IO_TEXT_SIZE + 32)

/* As in JSON: "file", "journal", "metadata", "swap", "device" or "unknown". */
const char *file_kind_name(enum file_kind kind);
/* For people: "/data/a", "inode 12 (deleted)", "journal of /data". Untrusted. Accepts NULL. */
const char *io_file_title(const struct io_file *file, char text[FILE_TITLE_SIZE]);

static inline enum file_kind io_file_kind(const struct io_file *file)
{
	return file ? (enum file_kind)file->kind : FILE_UNKNOWN;
}

#endif
