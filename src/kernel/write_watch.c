/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/write_watch.h"

#include <inttypes.h>

#include "kernel/tracer.h"

/* The kernel waits for RCU when a filter is replaced, and the reader with it. */
#define CHANGE_NS NS_PER_S
#define IDLE_NS (10 * NS_PER_S)

struct write_watch {
	uint32_t tids[WATCHED_WRITERS_MAX];
	uint32_t count, in_filter;
	uint64_t pause_ns, change_ns; /* the latest of each */
};

static bool note_pause(void *state, struct facts *facts, struct io_event *event)
{
	struct write_watch *watch = state;

	(void)facts;
	if (event->kind != IO_EVENT_DIRTY_PAUSE)
		return true;
	watch->pause_ns = event->time_ns;
	for (uint32_t i = 0; i < watch->count; i++) {
		if (watch->tids[i] == event->task.tid)
			return true;
	}
	if (watch->count < WATCHED_WRITERS_MAX)
		watch->tids[watch->count++] = event->task.tid;
	return true;
}

static void update_filter(void *state, struct facts *facts, bool last)
{
	struct write_watch *watch = state;
	char filter[WATCHED_WRITERS_MAX * sizeof(" || common_pid == 4294967295")] = "";
	size_t used = 0;

	if (sub_or_zero(facts->now_ns, watch->pause_ns) > IDLE_NS)
		watch->count = 0;
	/* Without a filter, every write() on the machine would be an event. */
	if (last || watch->count == watch->in_filter || !facts->tracer->instances[0].own_filters ||
	    sub_or_zero(facts->now_ns, watch->change_ns) < CHANGE_NS)
		return;
	for (uint32_t i = 0; i < watch->count; i++)
		used += (size_t)snprintf(filter + used, sizeof(filter) - used,
					 "%scommon_pid == %" PRIu32, i ? " || " : "",
					 watch->tids[i]);
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++) {
		if (io_event_is(kind, EVENT_OF_PAUSED_THREADS))
			tracer_switch_event(facts->tracer, kind, watch->count, filter);
	}
	watch->in_filter = watch->count;
	watch->change_ns = facts->now_ns;
}

const struct fact_finder write_watch_finder = {
	.feature = TRACE_DIRTY_PAUSES,
	.hears = TRACE_DIRTY_PAUSES,
	.size = sizeof(struct write_watch),
	.observe = note_pause,
	.collect = update_filter,
};
