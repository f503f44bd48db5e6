/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/toplevel.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/number.h"
#include "kernel/mount.h"
#include "model/event_table.h"

/*
 * The settings to restore are kept as the filter of an event that we never enable. They then
 * outlive a killed run, and vanish with a reboot, just as our changes do.
 */
#define MEMO_FILE "events/block/block_bio_queue/filter"
#define MEMO_START "comm == \"blksnoop:"

#define PATH_SIZE 96

static bool reads_as(int root, const char *path, const char *expected)
{
	char text[64];

	return file_read(root, path, text, sizeof(text)) && (!text[0] || !strcmp(text, expected));
}

static bool holds_events(int root)
{
	DIR *cpus = file_list(root, "per_cpu");
	uint64_t entries = 0;
	const char *name;

	while (!entries && (name = file_list_next(cpus))) {
		char path[64], text[512];

		snprintf(path, sizeof(path), "per_cpu/%.20s/stats", name);
		if (file_read(root, path, text, sizeof(text)))
			text_field_u64(text, "entries:", &entries);
	}
	file_list_close(cpus);
	return entries;
}

/* Returns false if the kind has no tracepoint. */
static bool event_file(char path[PATH_SIZE], enum io_event_kind kind, const char *file)
{
	const struct event_descriptor *event = &event_table[kind];

	if (event->system)
		snprintf(path, PATH_SIZE, "events/%s/%s/%s", event->system, event->name, file);
	return event->system;
}

static bool has_filters(int root)
{
	char path[PATH_SIZE];

	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++) {
		if (event_file(path, kind, "filter") && file_exists(root, path) &&
		    !reads_as(root, path, "none\n"))
			return true;
	}
	return !reads_as(root, MEMO_FILE, "none\n");
}

static const char *why_busy(int root)
{
	if (!reads_as(root, "current_tracer", "nop\n"))
		return "current_tracer is not nop";
	if (!reads_as(root, "set_event", ""))
		return "set_event lists events";
	if (has_filters(root))
		return "a block event has a filter";
	return holds_events(root) ? "the trace file holds events" : NULL;
}

static bool save(int root, struct toplevel_state *saved)
{
	char text[256];
	const char *clock;

	/* A buffer that was never used reads "7 (expanded: 1408)", and grows on first use. */
	if (!file_read(root, "buffer_size_kb", text, sizeof(text)) ||
	    !(scan_after(text, "expanded:", &saved->buffer_kb) ||
	      scan_u64(text, &saved->buffer_kb)) ||
	    !file_read_u64(root, "tracing_on", &saved->recording) ||
	    !file_read(root, "trace_clock", text, sizeof(text)))
		return false;
	clock = strchr(text, '[');
	clock = clock ? clock + 1 : "local";
	snprintf(saved->clock, sizeof(saved->clock), "%.*s", (int)strcspn(clock, "]"), clock);
	snprintf(text, sizeof(text), MEMO_START "%" PRIu64 ":%" PRIu64 ":%s\"", saved->buffer_kb,
		 saved->recording, saved->clock);
	return file_write(root, MEMO_FILE, text);
}

static int lock(int root)
{
	int fd = file_open_dir(root, ".");

	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB))
		close_fd(&fd);
	return fd;
}

int toplevel_borrow(int root, struct toplevel_state *saved, struct error *err)
{
	int fd = lock(root);
	const char *busy;

	if (!file_write(root, "tracing_on", "") && (errno == EACCES || errno == EPERM)) {
		close_fd(&fd);
		return tracing_refused(err, "write to the tracing files", errno);
	}
	busy = fd < 0 ? "another blksnoop has it" : why_busy(root);
	if (!busy && save(root, saved))
		return fd;
	close_fd(&fd);
	if (!busy)
		return tracing_refused(err, "save the trace buffer's settings", errno);
	return error_set(err,
			 "this kernel has only one trace buffer, and it is in use: %s; "
			 "end the other tracer, or reset what it left",
			 busy);
}

void toplevel_restore(int root, const struct toplevel_state *saved)
{
	char text[PATH_SIZE];

	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++) {
		if (event_file(text, kind, "enable"))
			file_write(root, text, "0");
		if (event_file(text, kind, "filter"))
			file_write(root, text, "0");
	}
	file_write(root, "trace", "\n");
	snprintf(text, sizeof(text), "%" PRIu64, saved->buffer_kb);
	file_write(root, "buffer_size_kb", text);
	file_write(root, "trace_clock", saved->clock);
	file_write(root, "tracing_on", saved->recording ? "1" : "0");
	file_write(root, MEMO_FILE, "0");
}

static bool read_memo(int root, struct toplevel_state *saved)
{
	char text[128];
	const char *p = text + strlen(MEMO_START);

	if (!file_read(root, MEMO_FILE, text, sizeof(text)) ||
	    strncmp(text, MEMO_START, strlen(MEMO_START)) != 0)
		return false;
	p = scan_u64(p, &saved->buffer_kb);
	p = p && *p == ':' ? scan_u64(p + 1, &saved->recording) : NULL;
	if (!p || *p++ != ':')
		return false;
	snprintf(saved->clock, sizeof(saved->clock), "%.*s", (int)strcspn(p, "\""), p);
	return true;
}

bool toplevel_reclaim(int root)
{
	struct toplevel_state saved;
	int fd = lock(root);
	bool abandoned = fd >= 0 && read_memo(root, &saved);

	if (abandoned)
		toplevel_restore(root, &saved);
	close_fd(&fd);
	return abandoned;
}
