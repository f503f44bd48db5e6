/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a trace's timestamps show of its clock: where it restarts, and whether it moves in ticks. */
#ifndef BLKSNOOP_TRACK_REPAIR_TRACE_CLOCK_H
#define BLKSNOOP_TRACK_REPAIR_TRACE_CLOCK_H

#include "base/text/number.h"
#include "model/source.h"

/* A smaller step back may be only the disorder among CPUs. */
#define CLOCK_RESTART_NS NS_PER_S

/* A zeroed struct is ready. */
struct trace_clock {
	uint64_t latest_ns;
	uint64_t shift_ns; /* added to a time, it makes joined traces follow one another */
	bool at_join;	   /* the input has marked one, and no time has followed yet */

	uint64_t previous_ns;
	uint64_t least_step_ns; /* 0 until the clock has moved */
	uint64_t instant_requests;
};

/* Takes the next time. Returns whether it shows a join that the input has not marked. */
static inline bool trace_clock_restarts(struct trace_clock *clock, uint64_t time_ns)
{
	bool marked = clock->at_join;
	bool restarts =
		time_ns + clock->shift_ns + (marked ? 0 : CLOCK_RESTART_NS) < clock->latest_ns &&
		clock->latest_ns < SCALED_MAX;

	if (unlikely(restarts))
		clock->shift_ns = clock->latest_ns - time_ns;
	clock->latest_ns = max_u64(clock->latest_ns, time_ns + clock->shift_ns);
	clock->at_join = false;
	return restarts && !marked;
}

/* The "global" clock adds a little to keep events in order, which can carry into a microsecond. */
#define CLOCK_NUDGE_NS NS_PER_US

/* Returns whether the request took no time, which can change trace_clock_tick_ns(). */
static inline bool trace_clock_add_latency(struct trace_clock *clock, uint64_t latency_ns)
{
	if (latency_ns > CLOCK_NUDGE_NS)
		return false;
	clock->instant_requests++;
	return true;
}

void trace_clock_add_steps(struct trace_clock *clock, const struct batch *batch);
/* The length of a tick if, so far, the clock is too coarse to time requests; else 0. */
uint64_t trace_clock_tick_ns(const struct trace_clock *clock);

#endif
