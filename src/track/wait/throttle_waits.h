/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells for how long a cgroup's limit held a bio, which happens before any block event.
 *
 * For direct I/O, iomap reports where the data lies just before it submits the bio. If the bio at
 * that sector is then queued by a worker instead of that thread, the throttle had it meanwhile.
 */
#ifndef BLKSNOOP_TRACK_WAIT_THROTTLE_WAITS_H
#define BLKSNOOP_TRACK_WAIT_THROTTLE_WAITS_H

#include "model/limit.h"
#include "model/source.h"

/* Mappings that wait for their bio. One that finds its place taken replaces the older. */
#define THROTTLE_MAPPINGS 8192
#define THROTTLE_THREADS 256

struct throttle_wait {
	uint64_t since_ns;
	struct io_task task; /* whose bio it is; its name may be empty */
};

struct throttle_waits_tables;

/* A zeroed struct is ready. */
struct throttle_waits {
	struct throttle_waits_tables *tables; /* NULL until the first event */
	uint64_t gap_until_ns;		      /* events may be missing up to here */
};

/* Takes the events of TRACE_THROTTLE_WAITS, and losses. */
void throttle_waits_event(struct throttle_waits *waits, const struct device_table *devices,
			  const struct io_event *event, struct error *err);
/* For each block_bio_queue, if there are tables. Returns whether that bio was held. */
bool throttle_waits_take(struct throttle_waits *waits, const struct io_event *queued,
			 struct throttle_wait *wait);
void throttle_waits_free(struct throttle_waits *waits);

#endif
