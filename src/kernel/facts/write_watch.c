/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/facts/write_watch.h"

#include <inttypes.h>

#include "kernel/tracefs/tracer_events.h"

/* The kernel waits for RCU when a filter is replaced, and the reader with it. */
#define CHANGE_NS NS_PER_S
/* A thread is forgotten this long after its last pause, or after it was found too busy. */
#define IDLE_NS (10 * NS_PER_S)
#define BUSY_NS (60 * NS_PER_S)

struct writer {
	uint32_t tid;
	uint32_t writes; /* in the second from count_ns */
	uint64_t count_ns, pause_ns, return_ns;
};

struct write_watch {
	struct writer writers[WATCHED_WRITERS_MAX];
	uint32_t count;
	bool changed; /* the kernel's filter is out of date */
	uint64_t change_ns;
};

static bool is_busy(const struct writer *writer)
{
	return writer->writes > WATCHED_WRITES_PER_S;
}

static struct writer *find_writer(struct write_watch *watch, uint32_t tid)
{
	for (uint32_t i = 0; i < watch->count; i++) {
		if (watch->writers[i].tid == tid)
			return &watch->writers[i];
	}
	return NULL;
}

static void note_return(struct write_watch *watch, struct writer *writer, uint64_t time_ns)
{
	if (is_busy(writer))
		return;
	if (time_ns - writer->count_ns > NS_PER_S) {
		writer->count_ns = time_ns;
		writer->writes = 0;
	}
	writer->writes++;
	writer->return_ns = time_ns;
	watch->changed |= is_busy(writer);
}

/* A thread that never returns from write() may be dirtying a mapping, page by page. */
static bool is_in_same_write(const struct writer *writer, const struct facts *facts)
{
	return writer->return_ns && !is_busy(writer) &&
	       writer->pause_ns > max_u64(writer->return_ns, facts->loss_end_ns);
}

static bool observe(void *state, struct facts *facts, struct io_event *event)
{
	struct write_watch *watch = state;
	struct writer *writer = find_writer(watch, event->task.tid);

	if (event->kind != IO_EVENT_DIRTY_PAUSE) {
		if (writer)
			note_return(watch, writer, event->time_ns);
		return false;
	}
	if (writer) {
		event->dirty_pause.same_write = is_in_same_write(writer, facts);
		writer->pause_ns = event->time_ns;
	} else if (watch->count < WATCHED_WRITERS_MAX) {
		watch->writers[watch->count++] =
			(struct writer){ .tid = event->task.tid, .pause_ns = event->time_ns };
		watch->changed = true;
	}
	return true;
}

static void forget_writers(struct write_watch *watch, uint64_t now_ns)
{
	for (uint32_t i = watch->count; i--;) {
		struct writer *writer = &watch->writers[i];

		if (now_ns > writer->pause_ns + IDLE_NS ||
		    (is_busy(writer) && now_ns > writer->count_ns + BUSY_NS)) {
			watch->changed |= !is_busy(writer);
			*writer = watch->writers[--watch->count];
		}
	}
}

static void update_filter(void *state, struct facts *facts, bool last)
{
	struct write_watch *watch = state;
	char filter[WATCHED_WRITERS_MAX * sizeof(" || common_pid == 4294967295")] = "";
	size_t used = 0;

	forget_writers(watch, facts->now_ns);
	/* Without a filter, every write() on the machine would be an event. */
	if (last || !watch->changed || !facts->tracer->instances[0].own_filters ||
	    sub_or_zero(facts->now_ns, watch->change_ns) < CHANGE_NS)
		return;
	for (uint32_t i = 0; i < watch->count; i++) {
		if (!is_busy(&watch->writers[i]))
			used += (size_t)snprintf(filter + used, sizeof(filter) - used,
						 "%scommon_pid == %" PRIu32, used ? " || " : "",
						 watch->writers[i].tid);
	}
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++) {
		if (event_table[kind].feature == TRACE_DIRTY_PAUSES &&
		    io_event_is(kind, EVENT_FOR_FINDER))
			tracer_switch_event(facts->tracer, kind, used > 0, filter);
	}
	watch->changed = false;
	watch->change_ns = facts->now_ns;
}

const struct fact_finder write_watch_finder = {
	.feature = TRACE_DIRTY_PAUSES,
	.hears = TRACE_DIRTY_PAUSES,
	.size = sizeof(struct write_watch),
	.observe = observe,
	.collect = update_filter,
};
