/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds that a disk has slowed: it takes far longer over a kind of request than it did at no lower
 * a rate, while nothing else keeps it busy. A queue that grew with the load is no such thing.
 *
 * A kind is reads or writes of about one size, sequential or not. Each is measured in windows.
 */
#ifndef BLKSNOOP_DIAGNOSE_DISK_PACE_H
#define BLKSNOOP_DIAGNOSE_DISK_PACE_H

#include "base/span.h"
#include "model/request.h"
#include "stats/throughput.h"

#define PACE_SIZES 5

struct pace_kind {
	struct span window;
	uint64_t requests, slow_requests, in_disk_ns;
	/* The disk's totals when the window began. */
	struct work work;
	uint64_t busy_ns, slow_busy_ns;
	double last_per_s; /* of the window before */
	/* Of its best window: the one with the most requests a second for their latency. */
	double best_per_s, best_load[MEASURES];
	uint64_t best_ns;
	bool had_room;
};

/* A zeroed struct is ready. */
struct pace {
	struct pace_kind kinds[2][PACE_SIZES][2];
	uint64_t next_sector[2];
	struct work work;
	uint64_t busy_ns, slow_busy_ns;
	bool writes_are_slow;
};

struct slowdown {
	struct span span;
	uint64_t requests, before_ns, now_ns;
};

/* Takes a request and the length of its service. Returns true if that ends a slow window. */
bool pace_add(struct pace *pace, const struct io_request *request, uint64_t service_ns,
	      struct slowdown *found);

#endif
