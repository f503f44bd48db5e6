/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Who filled a file system's journal. A process that creates or removes many files writes nothing
 * itself, and the commit falls to whoever syncs next.
 */
#ifndef BLKSNOOP_TRACK_ORIGIN_JOURNAL_FILLERS_H
#define BLKSNOOP_TRACK_ORIGIN_JOURNAL_FILLERS_H

#include "model/event.h"

#define JOURNALS 16

struct journal {
	struct io_dev dev;
	uint32_t pid,
		lead; /* by how many changes it is ahead of all others, since the last commit */
	uint32_t filler_pid; /* of the commit that is being written, or 0 */
	uint32_t latest_pid; /* of the latest commit that had one, and when that was written */
	uint64_t latest_ns;
	bool shows_commits;
	uint64_t written_ns;
};

/* A zeroed struct is empty. */
struct journal_fillers {
	struct journal journals[JOURNALS];
};

/* Takes an event by which a process changed an inode. */
void journal_fillers_add_change(struct journal_fillers *fillers, const struct io_event *event);
void journal_fillers_begin_commit(struct journal_fillers *fillers, struct io_dev dev);
/* For each write to the journal. Returns the process whose changes it mostly holds, or 0. */
uint32_t journal_fillers_find(struct journal_fillers *fillers, struct io_dev dev, uint64_t time_ns);
/* For a write of metadata to its own place, which soon follows a full journal. The same. */
uint32_t journal_fillers_find_lately(struct journal_fillers *fillers, struct io_dev dev,
				     uint64_t time_ns);

#endif
