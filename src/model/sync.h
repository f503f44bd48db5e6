/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The waits that a writer feels: a call of fsync or fdatasync, and a pause for dirty memory. */
#ifndef BLKSNOOP_MODEL_SYNC_H
#define BLKSNOOP_MODEL_SYNC_H

#include "base/macros.h"
#include "model/event.h"

/* What a call waited for. */
enum sync_part {
	SYNC_DATA,    /* until the last data that the thread itself submitted was written */
	SYNC_JOURNAL, /* after that, in a commit or a write to the log, less its flushes */
	SYNC_FLUSH,   /* after that, while the device flushed its cache */
	SYNC_OTHER,   /* the rest, such as locks and waits for a CPU */
	SYNC_PARTS,
};

/* Where the block I/O that it waited for was at the time. */
enum sync_layer {
	SYNC_IN_ADMISSION, /* submitted, but not yet a request */
	SYNC_IN_SCHEDULER,
	SYNC_IN_DEVICE,
	SYNC_IN_STACK, /* inside a dm, md or zram device */
};

struct sync_io_time {
	enum sync_layer layer;
	struct io_dev dev; /* the disk, or the stacked device */
	uint64_t ns;
};

#define SYNC_IO_TIMES_MAX 8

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
	 * The same time from below, the largest first: when its data, the journal's writes or a
	 * flush were under way. No moment counts twice.
	 */
	struct sync_io_time io[SYNC_IO_TIMES_MAX];
	uint32_t io_count;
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
	uint64_t io_ns = sync->beside_writes_ns;

	for (uint32_t i = 0; i < sync->io_count; i++)
		io_ns += sync->io[i].ns;
	return sub_or_zero(io_sync_length_ns(sync), io_ns);
}

/* The sleeps of one write() in the kernel's balance_dirty_pages(), as one wait. */
struct io_dirty_pause {
	struct io_task task; /* its name is empty if no event gave one */
	struct io_dev dev;   /* the whole disk, or the stacked device, that the pages are for */
	bool running;	     /* it had not ended by end_ns */
	uint64_t start_ns, end_ns;
};

#endif
