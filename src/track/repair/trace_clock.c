/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/repair/trace_clock.h"

/* From a 32 kHz timer to jiffies at HZ=100, with room to spare. */
#define TICK_LEAST_NS (20 * NS_PER_US)
#define TICK_MOST_NS (20 * NS_PER_MS)
#define INSTANT_REQUESTS 4

static bool is_fine(const struct trace_clock *clock)
{
	return clock->least_step_ns && clock->least_step_ns < TICK_LEAST_NS;
}

static void add_step(struct trace_clock *clock, uint64_t step_ns)
{
	if (step_ns > CLOCK_NUDGE_NS && (!clock->least_step_ns || step_ns < clock->least_step_ns))
		clock->least_step_ns = step_ns;
}

void trace_clock_add_steps(struct trace_clock *clock, const struct batch *batch)
{
	if (is_fine(clock))
		return;
	for (uint32_t i = 0; i < batch->request_count; i++)
		add_step(clock, batch->requests[i].latency_ns);
	for (uint32_t i = 0; i < batch->event_count; i++) {
		uint64_t time_ns = batch->events[i].time_ns;

		if (!io_event_is(batch->events[i].kind, EVENT_OF_REQUEST))
			continue;
		add_step(clock, max_u64(time_ns, clock->previous_ns) -
					min_u64(time_ns, clock->previous_ns));
		clock->previous_ns = time_ns;
	}
}

/* Large steps alone may be a quiet disk, and requests that take no time alone a disk in memory. */
uint64_t trace_clock_tick_ns(const struct trace_clock *clock)
{
	if (is_fine(clock) || clock->least_step_ns > TICK_MOST_NS ||
	    clock->instant_requests < INSTANT_REQUESTS)
		return 0;
	return clock->least_step_ns;
}
