/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The latencies of a run, in consecutive batches of equal count. How much the batches differ shows
 * how far a percentile of the whole can be trusted, even where slow requests come together.
 */
#ifndef BLKSNOOP_STATS_BATCHES_H
#define BLKSNOOP_STATS_BATCHES_H

#include "stats/histogram.h"

/* When they are all full, neighbours merge, so from half of them to all are in use. */
#define BATCHES 16

/* A zeroed struct is empty. */
struct batches {
	struct histogram all;
	struct histogram batch[BATCHES];
	uint32_t current;
	uint32_t doublings; /* a full batch holds 2 to this power */
};

/* A value, and the range in which it would probably fall in another such run. */
struct estimate {
	uint64_t low, value, high;
};

struct share {
	double value;
	double error; /* standard, from the spread among the batches */
};

void batches_add(struct batches *batches, uint64_t value);
/* The range spans that many standard errors on each side. There must be some values. */
struct estimate batches_estimate(const struct batches *batches, uint32_t permille, double errors);
struct share batches_share_up_to(const struct batches *batches, uint64_t value);
bool batches_lack_memory(const struct batches *batches);
void batches_free(struct batches *batches);

#endif
