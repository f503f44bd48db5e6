/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the file of each bio, from the facts of kernel/fs/file_finder.h. It asks in this order:
 *
 *   places    what a part of a disk is for: a file system, swap, a log, or nothing that is mounted
 *   the bio   its flag for metadata
 *   turns     the file that the submitting thread has just begun to read or write
 *   extents   the file that these sectors were last mapped to
 */
#ifndef BLKSNOOP_TRACK_ORIGIN_FILES_H
#define BLKSNOOP_TRACK_ORIGIN_FILES_H

#include "base/containers/intern.h"
#include "base/containers/map.h"
#include "model/request.h"
#include "track/origin/extents.h"

#define FILE_EXTENTS_MAX 16384
#define FILE_RANGES_MAX 32768
/* Beyond these, a new file takes the place of one that nothing holds. */
#define FILE_TABLE_LIMIT 4096
/* A longer path keeps its end, after three dots. */
#define FILE_PATH_MAX 1024
#define FILE_UPCOMING_MAX 1024

struct file_upcoming {
	const struct io_file *file; /* held */
	uint64_t sectors;	    /* that the thread may still submit */
	uint64_t told_ns;
	uint64_t next_sector; /* after its last bio; 0 if it has had none */
	uint32_t tid;
	enum io_op op;
	bool is_of_pages;
	bool has_completed; /* a read that was submitted since it was told */
};

struct files {
	struct intern_table copies;
	const struct io_file *recent; /* of the latest fact; held */
	struct map disks;	      /* their numbers in the keys of the two maps */
	struct io_dev last_dev;
	uint32_t last_disk; /* its number */
	struct extents places, extents;
	struct file_upcoming
		turns[FILE_UPCOMING_MAX]; /* by thread ID; a thread may displace another */
	uint64_t gap_end_ns;
	struct error *err;
};

/* The struct is zeroed. */
void files_init(struct files *files, struct error *err);
/* Takes losses and the events of TRACE_FILES, and ignores others. */
void files_event(struct files *files, const struct io_event *event);
/* The file of a bio that enters the block layer, or NULL. Hold it to keep it past this event. */
const struct io_file *files_label(struct files *files, const struct io_event *queue);
/* Takes every finished request, with its bios. */
void files_request_ended(struct files *files, const struct io_request *request);
void files_free(struct files *files);

#endif
