/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the cgroups whose rate sat at their own limit: within FLAT_BAND of it, for LASTING_NS. */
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

	uint64_t held_ns;		      /* for how long the rate sat at it */
	uint64_t held_before_ns;	      /* of that, before the ledger's present interval */
	double peak_share;		      /* of it that was used in one window */
	uint64_t first_held_ns, last_held_ns; /* when it did */
	struct io_task victim; /* its busiest process meanwhile; the name is empty if not known */

	/* The samples that do not yet make up a window. */
	uint64_t window_ns, window_used, sampled_ns;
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
/* The most of it that was used at any time, as a share. */
double cgroup_limit_use(const struct cgroup_limit *limit);
bool cgroup_limit_was_reached(const struct cgroup_limit *limit);
/* Of the limits that were never reached, the one that came closest, if over half of it was used. */
const struct cgroup_limit *cgroup_limits_nearest(const struct cgroup_limits *limits);
void cgroup_limits_free(struct cgroup_limits *limits);

#endif
