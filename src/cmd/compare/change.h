/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Judges whether latency changed between two runs.
 *
 * The spread over a run's batches (stats/batches.h) gives a standard error of a percentile's rank,
 * never less than that of independent requests. A range of ranks gives a range of latencies, which
 * a log's rounding or a coarse clock widens. The two runs' ranges combine, in quadrature, into a
 * range for the factor between them. The table of rules in change.c says what that must show.
 */
#ifndef BLKSNOOP_CMD_COMPARE_CHANGE_H
#define BLKSNOOP_CMD_COMPARE_CHANGE_H

#include "stats/batches.h"

/* Of several findings about one thing, the latest in this list stands. */
enum change {
	CHANGE_SAME,
	CHANGE_TOO_LITTLE_DATA,
	CHANGE_BETTER,
	CHANGE_WORSE,
};

enum percentile {
	PERCENTILE_MEDIAN,
	PERCENTILE_TAIL,
	PERCENTILES,
};

struct percentile_change {
	enum change change;
	uint32_t permille;
	uint64_t before_ns, after_ns;
	bool leaves_doubt; /* it could not be judged, and nothing else vouches for it */
	bool is_thin;	   /* it rests on a few slow latencies */
};

struct movement {
	enum change change;
	uint64_t moved_ns;
};

/* What several findings about one thing come to. A zeroed struct has none. */
struct findings {
	struct movement firm, thin;
};

/* "resolution_ns" is the step in which the coarser of the two runs states its latencies. */
struct percentile_change change_judge(const struct batches *before, const struct batches *after,
				      enum percentile percentile, uint64_t resolution_ns);
void findings_add(struct findings *findings, const struct percentile_change *found);
void findings_merge(struct findings *into, const struct findings *from);
enum change findings_verdict(const struct findings *findings);

/* As JSON has it. */
const char *change_name(enum change change);

static inline enum change change_of_both(enum change a, enum change b)
{
	return a > b ? a : b;
}

#endif
