/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/tracefs/toplevel.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/text/number.h"
#include "kernel/tracefs/mount.h"
#include "kernel/tracefs/tracepoint.h"
#include "model/event_table.h"

/*
 * The settings to restore are kept in a "memo": the filter of an event that we never enable. They
 * then outlive a killed run, and vanish with a reboot, just as our changes do. The event needs a
 * "comm" field, and must exist on every kernel that lacks instances.
 */
#define MEMO_SYSTEM "sched"
#define MEMO_EVENT "sched_kthread_stop"
#define MEMO_START "comm == \"blksnoop:"

/* Whether the file holds anything other than "idle_text". */
static bool is_set(struct tracefs_instance *top, const char *file, const char *idle_text)
{
	char *text = tracefs_instance_file_read(top, file, NULL);
	bool differs = text && strcmp(text, idle_text) != 0;

	free(text);
	return differs;
}

static bool holds_events(int top_fd)
{
	DIR *cpus = file_list(top_fd, "per_cpu");
	uint64_t entries = 0;
	const char *name;

	while (!entries && (name = file_list_next(cpus))) {
		char path[64], text[512];

		snprintf(path, sizeof(path), "per_cpu/%.20s/stats", name);
		if (file_read(top_fd, path, text, sizeof(text)))
			text_field_u64(text, "entries:", &entries);
	}
	file_list_close(cpus);
	return entries;
}

static bool has_filters(struct tracefs_instance *top)
{
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++) {
		const struct event_descriptor *event = &event_table[kind];

		if (event->system &&
		    (tracepoint_has_filter(top, event->system, event->name) ||
		     (event->other_name &&
		      tracepoint_has_filter(top, event->system, event->other_name))))
			return true;
	}
	return tracepoint_has_filter(top, MEMO_SYSTEM, MEMO_EVENT);
}

static const char *why_busy(struct tracefs_instance *top, int top_fd)
{
	if (is_set(top, "current_tracer", "nop\n"))
		return "current_tracer is not nop";
	if (is_set(top, "set_event", ""))
		return "set_event lists events";
	if (has_filters(top))
		return "an event has a filter";
	return holds_events(top_fd) ? "the trace file holds events" : NULL;
}

static bool read_settings(struct tracefs_instance *top, struct toplevel_state *saved)
{
	char *size = tracefs_instance_file_read(top, "buffer_size_kb", NULL);
	char *clock = tracefs_get_clock(top);
	int recording = tracefs_trace_is_on(top);
	/* A buffer that was never used reads "7 (expanded: 1408)", and grows on first use. */
	bool has_size = size && (scan_after(size, "expanded:", &saved->buffer_kb) ||
				 scan_u64(size, &saved->buffer_kb));

	saved->recording = recording > 0;
	snprintf(saved->clock, sizeof(saved->clock), "%s", clock ? clock : "local");
	free(size);
	free(clock);
	return has_size && recording >= 0;
}

static bool write_memo(struct tracefs_instance *top, const struct toplevel_state *saved)
{
	char memo[128];

	snprintf(memo, sizeof(memo), MEMO_START "%" PRIu64 ":%" PRIu64 ":%s\"", saved->buffer_kb,
		 saved->recording, saved->clock);
	return tracepoint_set_filter(top, MEMO_SYSTEM, MEMO_EVENT, memo);
}

static bool parse_memo(const char *memo, struct toplevel_state *saved)
{
	const char *p;

	if (strncmp(memo, MEMO_START, strlen(MEMO_START)) != 0)
		return false;
	p = scan_u64(memo + strlen(MEMO_START), &saved->buffer_kb);
	p = p && *p == ':' ? scan_u64(p + 1, &saved->recording) : NULL;
	if (!p || *p++ != ':')
		return false;
	snprintf(saved->clock, sizeof(saved->clock), "%.*s", (int)strcspn(p, "\""), p);
	return true;
}

static int open_locked(struct tracefs_instance *top)
{
	int fd = tracing_open_subdir(top, ".");

	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB))
		close_fd(&fd);
	return fd;
}

int toplevel_borrow(struct tracefs_instance *top, struct toplevel_state *saved, struct error *err)
{
	const char *busy;
	int fd;

	/* Writing nothing tests our permission. */
	if (tracefs_instance_file_append(top, "tracing_on", "") < 0 &&
	    (errno == EACCES || errno == EPERM))
		return tracing_refused(err, "write to the tracing files", errno);
	fd = open_locked(top);
	busy = fd < 0 ? "another blksnoop has it" : why_busy(top, fd);
	if (!busy && read_settings(top, saved) && write_memo(top, saved))
		return fd;
	close_fd(&fd);
	if (!busy)
		return tracing_refused(err, "save the trace buffer's settings", errno);
	return error_set(err,
			 "this kernel has only one trace buffer, and it is in use: %s; "
			 "end the other tracer, or reset what it left",
			 busy);
}

static void reset_tracepoint(struct tracefs_instance *top, const char *system, const char *name)
{
	if (!system || !name)
		return;
	tracepoint_switch(top, system, name, false);
	tracepoint_clear_filter(top, system, name);
}

void toplevel_restore(struct tracefs_instance *top, const struct toplevel_state *saved)
{
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++) {
		reset_tracepoint(top, event_table[kind].system, event_table[kind].name);
		reset_tracepoint(top, event_table[kind].system, event_table[kind].other_name);
	}
	tracefs_instance_file_clear(top, "trace");
	tracefs_instance_set_buffer_size(top, (size_t)saved->buffer_kb, ALL_CPUS);
	tracefs_instance_file_write(top, "trace_clock", saved->clock);
	if (saved->recording)
		tracefs_trace_on(top);
	else
		tracefs_trace_off(top);
	tracepoint_clear_filter(top, MEMO_SYSTEM, MEMO_EVENT);
}

static bool restore_from_memo(struct tracefs_instance *top)
{
	char *memo = tracefs_event_file_read(top, MEMO_SYSTEM, MEMO_EVENT, "filter", NULL);
	struct toplevel_state saved;
	bool found = memo && parse_memo(memo, &saved);

	free(memo);
	if (found)
		toplevel_restore(top, &saved);
	return found;
}

bool toplevel_reclaim(struct tracefs_instance *top)
{
	int fd = open_locked(top);
	bool abandoned = fd >= 0 && restore_from_memo(top);

	close_fd(&fd);
	return abandoned;
}
