/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much time some spans cover. They may overlap, and come in the order of their ends. */
#ifndef BLKSNOOP_TRACK_WAIT_INTERVAL_UNION_H
#define BLKSNOOP_TRACK_WAIT_INTERVAL_UNION_H

#include "base/span.h"

/* Before the latest of these, all time is taken as counted, so the total can only be too small. */
#define UNION_SPANS 6

/* Start with a zeroed struct, and set floor_ns. */
struct interval_union {
	uint64_t floor_ns; /* nothing before this counts */
	uint64_t total_ns;
	uint32_t count;
	struct span spans[UNION_SPANS]; /* apart from each other, and ascending */
};

/* The parts of a span that were not yet covered. */
struct interval_gains {
	uint32_t count;
	struct span spans[UNION_SPANS + 1];
};

/* "gains" may be NULL. */
void interval_union_add(struct interval_union *covered, struct span span,
			struct interval_gains *gains);

#endif
