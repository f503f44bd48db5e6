/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The latest stretches of time in which something held, such as that a disk was slow. */
#ifndef BLKSNOOP_STATS_SPANS_H
#define BLKSNOOP_STATS_SPANS_H

#include "base/span.h"

#define SPANS_KEPT 32

/* A zeroed struct is empty. */
struct spans {
	struct span latest[SPANS_KEPT]; /* in time order; none overlaps another */
	uint32_t count;
	uint64_t total_ns; /* with those that are no longer kept */
};

/* Joins it with any that it overlaps. It should end no sooner than they do. */
void spans_add(struct spans *spans, struct span span);
/* How much of "within" they cover, and the most that any one of them does. */
uint64_t spans_cover_ns(const struct spans *spans, struct span within);
uint64_t spans_longest_ns(const struct spans *spans, struct span within);

#endif
