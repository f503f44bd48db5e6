/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells for how long a cgroup's limit held a bio, which happens before any block event.
 *
 * For direct I/O, iomap reports where the data lies just before it submits the bio. If the bio at
 * that sector is then queued by a worker instead of that thread, the throttle had it meanwhile.
 */
#ifndef BLKSNOOP_TRACK_HOLDS_H
#define BLKSNOOP_TRACK_HOLDS_H

#include "model/source.h"

/* Mappings that wait for their bio. One that finds its place taken replaces the older. */
#define HOLDS_MAPPINGS 8192
#define HOLDS_THREADS 256

struct hold {
	uint64_t since_ns;
	struct io_task task; /* whose bio it is; its name may be empty */
};

struct holds_tables;

/* A zeroed struct is ready. */
struct holds {
	struct holds_tables *tables; /* NULL until the first event */
	uint64_t gap_until_ns;	     /* events may be missing up to here */
};

/* Takes the events of TRACE_HOLDS, and losses. */
void holds_event(struct holds *holds, const struct device_table *devices,
		 const struct io_event *event, struct error *err);
/* For each block_bio_queue, if there are tables. Returns whether that bio was held. */
bool holds_take(struct holds *holds, const struct io_event *queued, struct hold *hold);
void holds_free(struct holds *holds);

#endif
