/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A call of fsync or fdatasync, and its parts. */
#ifndef BLKSNOOP_MODEL_WAIT_SYNC_H
#define BLKSNOOP_MODEL_WAIT_SYNC_H

#include "base/macros.h"
#include "model/wait/wait.h"

/* What a call waited for. */
enum sync_part {
	SYNC_DATA,    /* until the last data that the thread itself submitted was written */
	SYNC_JOURNAL, /* after that, in a commit or a write to the log, less its flushes */
	SYNC_FLUSH,   /* after that, while the device flushed its cache */
	SYNC_OTHER,   /* the rest, such as locks and waits for a CPU */
	SYNC_PARTS,
};

enum sync_state {
	SYNC_RETURNED,
	SYNC_RUNNING, /* it had not returned by end_ns */
	SYNC_UNTIMED, /* only its start shows, as for a 32-bit task on XFS; it has no times */
};

struct io_sync {
	struct io_task task; /* its name is empty if no event gave one */
	struct io_dev dev;   /* of the file system: a disk, a partition or a stacked device */
	bool has_dev;
	bool has_parts; /* else the trace lacks the events, and all of the time is SYNC_OTHER */
	enum sync_state state;
	uint64_t start_ns, end_ns;
	uint64_t part_ns[SYNC_PARTS]; /* these sum to its length */

	/*
	 * The same time from below: when its data, the journal's writes or a
	 * flush were under way. No moment counts twice.
	 */
	struct wait_segments io;
	/*
	 * Of the time that those leave, how long other tasks' writes to the device were under way.
	 * It may have waited for them, as it does for its own pages once writeback has taken them.
	 */
	uint64_t beside_writes_ns;
};

static inline uint64_t io_sync_length_ns(const struct io_sync *sync)
{
	return sync->end_ns - sync->start_ns;
}

/* The time in which no block I/O can explain the wait. It means nothing without "has_parts". */
static inline uint64_t io_sync_without_io_ns(const struct io_sync *sync)
{
	return sub_or_zero(io_sync_length_ns(sync), sync->io.total_ns + sync->beside_writes_ns);
}

#endif
