/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Collects the intervals in which a device had a backlog, and what it completed in each.
 *
 * A backlog lasts for as long as some request is nearly always waiting. It is cut into intervals
 * that are long enough to have a rate, each from the end of one wait to the end of another.
 *
 * A request "waited" if it was hindered (baseline.h) and took several times its baseline, or
 * nearly as long as such a request that ended during its life. One that
 * did not wait, but completed while another did, "bypassed" the backlog. An interval was "held", in
 * requests or in bytes, if less than half of that amount bypassed it.
 */
#ifndef BLKSNOOP_DIAGNOSE_DISK_BACKLOG_H
#define BLKSNOOP_DIAGNOSE_DISK_BACKLOG_H

#include "stats/throughput.h"

#define BACKLOG_INTERVALS 256

struct interval {
	uint64_t length_ns;
	struct work work;
};

struct backlog_interval {
	struct interval interval;
	uint64_t total_ns;   /* the sum of its requests' times */
	struct work before;  /* done in a typical second just before it began */
	bool held[MEASURES]; /* false if most of it went through freely while others waited */
};

/* Completions that are not yet in an interval. */
struct tally {
	struct interval interval;
	uint64_t total_ns, baseline_ns; /* summed over the requests */
	uint64_t least_bytes, most_bytes;
};

/* A zeroed struct is ready. */
struct backlog {
	struct throughput throughput; /* of the whole trace */
	struct interval quiet;	      /* all the time without a backlog */

	bool active;
	uint64_t start_ns, last_wait_ns;
	uint64_t sure_wait_ns, sure_wait_end_ns; /* the latest that its own baseline showed */

	/* The interval that is being filled, up to the end of the last wait. */
	struct tally open;
	struct work open_before;
	uint64_t waits;
	struct work bypassed; /* what went through freely while another request waited */

	/* What has completed since then, and the sum of how much later each did. */
	struct tally since_wait;
	uint64_t since_wait_ns;

	/* One interval in 2^thinning is kept. When these are full, thinning goes up by one. */
	struct backlog_interval *kept; /* BACKLOG_INTERVALS, allocated for the first */
	uint32_t count, thinning;
	uint64_t seen;
	uint64_t least_bytes, most_bytes; /* the sizes of request in all intervals */
	bool out_of_memory;
};

/* A completion, with the time from the request's creation, and what it would be unhindered. */
void backlog_add(struct backlog *backlog, uint64_t done_ns, uint64_t total_ns, uint64_t bytes,
		 uint64_t baseline_ns, bool hindered);
/* Completions were missed, so the rate across this moment is not known. */
void backlog_break(struct backlog *backlog);
/* Forgets all but that many intervals, for a view of the present. */
void backlog_keep_latest(struct backlog *backlog, uint32_t count);
void backlog_free(struct backlog *backlog);

static inline double interval_rate(const struct interval *interval, enum measure measure)
{
	return (double)interval->work.amount[measure] * (double)NS_PER_S /
	       (double)interval->length_ns;
}

static inline void interval_add(struct interval *sum, const struct interval *interval)
{
	sum->length_ns += interval->length_ns;
	work_add(&sum->work, interval->work);
}

#endif
