/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bytes that one device read and wrote for each file, and what touched it if it is idle. */
#ifndef BLKSNOOP_STATS_FILE_TOTALS_H
#define BLKSNOOP_STATS_FILE_TOTALS_H

#include "model/cause.h"
#include "model/file.h"
#include "model/request.h"
#include "stats/hitters.h"

/* So many are counted exactly. Beyond that, any file with over 0.1% of the bytes is still there. */
#define FILES_COUNTED 2048
#define FILES_LISTED 100
/* The latest are kept. */
#define TOUCHES_KEPT 64

/* I/O of one kind, by one cause, to one file, within a second or two. */
struct touch {
	uint64_t time_ns, bytes;
	const struct io_file *file; /* held; NULL in a summary */
	char *title;		    /* of the file; only in a summary */
	char name[CAUSE_NAME_SIZE];
	uint32_t pid;
	enum io_op op;
};

/* A zeroed struct is empty. */
struct file_totals {
	struct hitters files;
	uint64_t requests, read_bytes, write_bytes;
	struct touch *touches; /* a ring */
	uint64_t touch_count;
	bool was_busy;
};

struct file_summary {
	enum file_kind kind;
	bool is_rest; /* all that is not listed */
	bool deleted;
	struct io_dev dev;
	uint64_t inode, subvolume;
	char *path, *title; /* untrusted; the path may be NULL */
	uint64_t read_bytes, write_bytes;
	char comm[IO_COMM_SIZE]; /* of the cause of most of its bytes; may be empty */
};

/* It owns all that it points to. */
struct files_summary {
	struct file_summary *list; /* the largest first, then the rest if there is any */
	uint32_t listed;
	struct touch *touches; /* the oldest first; none unless the device was almost idle */
	uint32_t touches_listed;
	uint64_t touch_count;
};

/* "elapsed_ns" is how long the trace has run. */
void file_totals_add(struct file_totals *totals, const struct io_request *request,
		     uint64_t elapsed_ns, struct error *err);
void file_totals_free(struct file_totals *totals);

/* Fills in a zeroed summary, which must be freed even if err is set. */
void file_totals_summarize(const struct file_totals *totals, uint64_t duration_ns,
			   struct files_summary *summary, struct error *err);
void files_summary_free(struct files_summary *summary);

#endif
