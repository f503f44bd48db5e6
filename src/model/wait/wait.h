/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One wait as a thread felt it, and where its time went.
 *
 *	start                                                              end
 *	  |-- admission --|------ device ------|---- lock ----|- cpu -| unknown |
 *
 * The segments add up to no more than the span, and the rest is WHERE_UNKNOWN. Time in the same
 * layer of the same device, behind the same process, is one segment, wherever it fell.
 */
#ifndef BLKSNOOP_MODEL_WAIT_WAIT_H
#define BLKSNOOP_MODEL_WAIT_WAIT_H

#include "base/span.h"
#include "model/cause.h"
#include "model/wait/sleep.h"

struct wait_segment {
	uint64_t ns;
	struct io_dev dev;   /* a disk, a stacked device or that of a file system; 0,0 for none */
	uint32_t behind_pid; /* the process that held the lock or the CPU, or 0 */
	enum where where;
	/* Behind a lock, where its holder waited. For memory, where the I/O did. Else "where". */
	enum where root;
	enum sleep_reason reason;
};

/* Where sleeps are not traced, I/O that is quicker than this makes no wait. */
#define WAIT_LEAST_NS NS_PER_MS
/* Time that finds no room is unknown. */
#define WAIT_SEGMENTS 7

/* In the order in which they first occurred. A zeroed struct is empty. */
struct wait_segments {
	uint64_t total_ns;
	uint64_t in_disk_ns; /* the longest that any one request of theirs was in a disk */
	uint32_t count;
	bool has_flush;	 /* most of that request's time was a flush of the disk's cache */
	bool has_holder; /* some segment may have a behind_pid */
	struct wait_segment list[WAIT_SEGMENTS];
};

enum wait_kind {
	WAIT_IO, /* for a request or a bio, asleep or not */
	WAIT_SYNC,
	WAIT_DIRTY_PAUSE,
	WAIT_SLEEP, /* for anything else */
};

enum wait_state {
	WAIT_ENDED,
	WAIT_LONG, /* it has just reached STUCK_NS, and will be told again */
	WAIT_OPEN, /* it goes on, and the sink asked for the present state */
};

/* All that it points to lasts only for the call that delivers it. */
struct io_wait {
	const struct io_task *task;
	const struct io_cause *process; /* NULL if the trace does not tell of it */
	struct span span;		/* up to now, unless it has ended */
	uint64_t counted_ns; /* so much at its start was part of an earlier wait of this thread */
	enum wait_kind kind;
	enum wait_state state;
	enum sleep_reason reason; /* of its latest sleep */
	enum io_op op;		  /* WAIT_IO */
	struct io_dev via; /* that the thread used, which may be above the slow one; or 0,0 */
	int32_t error;	   /* if its I/O failed */
	bool is_blocked;   /* else the thread may have worked meanwhile, as writeback does */
	bool lacks_detail; /* its I/O, or what was ahead of that, may have been shed */
	bool was_issued;   /* it is open, for a request that is in the device */
	const struct wait_segments *segments;
	const struct io_cause *holder; /* the process that its main segment was behind, or NULL */
};

void wait_segments_add(struct wait_segments *segments, struct wait_segment segment);
/* Adds them all, each cut down to part / whole. */
void wait_segments_add_share(struct wait_segments *to, const struct wait_segments *from,
			     uint64_t part, uint64_t whole);

/* Adds the time that no earlier wait has counted to a total for each layer, pro rata. Returns its
 * sum. */
uint64_t io_wait_add_lost(const struct io_wait *wait, uint64_t lost_ns[WHERE_COUNT]);
/*
 * The segment that says most. The queues of a disk count together with it, and so the result has
 * the length of all three. It may be the unknown rest.
 */
struct wait_segment io_wait_main_segment(const struct io_wait *wait);

static inline void wait_segments_clear(struct wait_segments *segments)
{
	segments->total_ns = segments->in_disk_ns = 0;
	segments->count = 0;
	segments->has_flush = segments->has_holder = false;
}

static inline struct wait_segment wait_segment_in(enum where where, struct io_dev dev, uint64_t ns)
{
	return (struct wait_segment){ .ns = ns, .dev = dev, .where = where, .root = where };
}

#endif
