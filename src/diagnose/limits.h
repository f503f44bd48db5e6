/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the cgroups whose rate sat at their own limit. blksnoop-report(8) states the method. */
#ifndef BLKSNOOP_DIAGNOSE_LIMITS_H
#define BLKSNOOP_DIAGNOSE_LIMITS_H

#include "base/containers/map.h"
#include "model/limit.h"

struct cgroup_limit {
	char *path; /* untrusted */
	struct io_dev dev;
	enum limit_kind kind;
	uint64_t per_second;
	bool version_1; /* it is set in blkio.throttle, not in io.max */

	uint64_t held_ns;      /* for how long the rate sat at it */
	double peak_share;     /* of it that was used in one window */
	uint64_t last_held_ns; /* when it last did */
	struct io_task victim; /* its busiest process meanwhile; the name is empty if not known */
	uint64_t longest_wait_ns; /* from the throttle to completion; 0 if not shown */
	/* The waits that events show. One under several limits is in the sum of only the first. */
	uint64_t waited_ns;

	/* The samples that do not yet make up a window. */
	uint64_t window_ns, window_used, window_waited_ns, sampled_ns;
	uint32_t victim_votes;
};

/* A zeroed struct is empty. */
struct cgroup_limits {
	struct cgroup_limit *limits;
	uint32_t count;
	struct map index;
};

/* Takes an IO_EVENT_CGROUP_LIMIT. */
void cgroup_limits_add(struct cgroup_limits *limits, const struct io_event *fact,
		       struct error *err);
/* A limit on this device held a bio of "task" for "held_ns"; it took "total_ns" with that. */
void cgroup_limits_add_wait(struct cgroup_limits *limits, struct io_dev dev, enum io_op op,
			    const struct io_task *task, uint64_t held_ns, uint64_t total_ns);
bool cgroup_limit_was_reached(const struct cgroup_limit *limit);
/* Of the limits that were never reached, the one that came closest, if over half of it was used. */
const struct cgroup_limit *cgroup_limits_nearest(const struct cgroup_limits *limits);
void cgroup_limits_free(struct cgroup_limits *limits);

#endif
