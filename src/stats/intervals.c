/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/intervals.h"

#include <inttypes.h>

#include "base/error.h"

/* The most idle intervals in a row that are printed. */
#define IDLE_MAX 1000
/* A live run ticks through its idle time, so only a suspension or a bad timestamp makes a gap. */
#define LIVE_IDLE_MAX 100000

bool intervals_step(struct intervals *intervals, uint64_t now_ns)
{
	if (!intervals->end_ns)
		intervals->end_ns = now_ns + intervals->length_ns;
	if (now_ns < intervals->end_ns || intervals_are_over(intervals))
		return false;
	intervals->end_ns += intervals->length_ns;
	intervals->count++;
	return true;
}

uint64_t intervals_skip_gap(struct intervals *intervals, uint64_t now_ns, bool was_live)
{
	uint64_t idle = sub_or_zero(now_ns, intervals->end_ns) / intervals->length_ns;

	if (intervals->limit || idle <= (was_live ? LIVE_IDLE_MAX : IDLE_MAX))
		return 0;
	note("leaving out %" PRIu64 " intervals in which nothing happened", idle);
	intervals->end_ns += idle * intervals->length_ns;
	intervals->count += idle;
	return idle;
}
