/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One device's bytes by cgroup, as a few counters that only grow.
 *
 * The busiest cgroups of late have one each, and all else is "other". One that loses its place
 * takes its count with it: adding that to "other" would look like a burst of I/O.
 */
#ifndef BLKSNOOP_CMD_WATCH_METRICS_CGROUP_BYTES_H
#define BLKSNOOP_CMD_WATCH_METRICS_CGROUP_BYTES_H

#include "model/request.h"
#include "stats/hitters.h"

#define CGROUPS_NAMED 8
/* The operations that move data come first in enum io_op. */
#define DATA_OPS (IO_WRITE + 1)

struct named_cgroup {
	char *label; /* its path as printable UTF-8; NULL if this place is free */
	uint64_t key;
	uint64_t bytes[DATA_OPS];
	uint64_t interval_bytes, mean_bytes; /* in this interval, and in a recent one */
};

/* A zeroed struct is ready. */
struct cgroup_bytes {
	struct named_cgroup named[CGROUPS_NAMED];
	uint64_t other[DATA_OPS];  /* is to be shown only right after cgroup_bytes_settle() */
	struct hitters candidates; /* of this interval; their bytes are in "other" so far */
};

void cgroup_bytes_add(struct cgroup_bytes *cgroups, const struct io_request *request,
		      struct error *err);
/* Ends an interval, and gives places to the cgroups that have earned one. */
void cgroup_bytes_settle(struct cgroup_bytes *cgroups, struct error *err);
void cgroup_bytes_free(struct cgroup_bytes *cgroups);

#endif
