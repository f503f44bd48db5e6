/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What wear.c counts, and wear_summary.c sums up. */
#ifndef BLKSNOOP_WEAR_WEAR_INTERNAL_H
#define BLKSNOOP_WEAR_WEAR_INTERNAL_H

#include "wear/wear.h"

#define RECENT_PROCESSES 128
#define RECENT_FILES 256

struct writer_id {
	char comm[IO_COMM_SIZE];
	uint32_t pid;
	struct io_dev filesystem;
	const struct io_file *file;
};

/* What a process wrote last, which is what its next sync is taken to be for. */
struct recent_write {
	uint32_t pid;
	struct writer_id writer; /* its file is held */
	uint64_t unnamed_bytes;	 /* that it has just submitted, of a file that is not known */
	bool in_sync;		 /* it has submitted that data, and no sync has ended since */
	bool is_own;		 /* it is the writer, or known to sync that file */
	bool has_metadata;	 /* it has submitted some since that write */
};

struct wear_disk {
	struct io_dev dev;
	uint64_t bytes;
	struct hitters writers;
	struct recent_write recent[RECENT_PROCESSES];
	/* The inode that each process dirtied last, until it turns out to be writing that file. */
	struct dirtied_inode {
		uint32_t pid;
		uint64_t inode;
		uint64_t last_ns; /* of its entry without a file, before that */
	} dirtied[RECENT_PROCESSES];
	/* By a file's ID: who wrote to it last. */
	struct latest_writer {
		uint64_t file_id;
		uint32_t pid;
		char comm[IO_COMM_SIZE];
	} latest[RECENT_FILES];
	/* The journal and metadata of each file system, where no one process asked for them. */
	struct device_states shared;
};

struct shared_bytes {
	struct io_dev filesystem;
	uint64_t bytes;
};

void wear_summary_free(struct wear_summary *summary);

#endif
