/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A line is:  TASK-TID [(PID)] [CPU] [FLAGS] SECONDS: EVENT: FIELDS
 * or by perf: TASK [PID/]TID [CPU] SECONDS: block:EVENT: FIELDS
 *
 * A task's name can hold anything, but is too short to imitate a timestamp and an event. So those
 * are found first, and the line is read outwards from them.
 */
#include "import/trace_text.h"

#include <inttypes.h>

#include "model/event_table.h"

/* Whether its lines have the form that read_fields() takes. */
static bool is_read_from_text(enum io_event_kind kind)
{
	return io_event_is(kind, EVENT_OF_REQUEST);
}

/* Starts after "block_". Returns what follows the name, or NULL if it is not one of ours. */
static const char *read_kind(const char *p, const char *end, enum io_event_kind *kind)
{
	const char *name = p - strlen("block_");
	const char *colon = memchr(p, ':', (size_t)(end - p));

	if (!colon || !event_table_find(name, (size_t)(colon - name), kind))
		return NULL;
	return is_read_from_text(*kind) ? colon + 1 : NULL;
}

/* Finds the colon between a timestamp and a block event; "name" is set to after "block_". */
static const char *find_event(const char *line, const char *end, const char **name)
{
	for (const char *p = line; (p = memchr(p, ':', (size_t)(end - p))); p++) {
		const char *next = skip_blanks(p + 1);

		if (p == line || !is_digit(p[-1]))
			continue;
		/* perf may print the sampling period. */
		while (is_digit(*next) || is_blank(*next))
			next++;
		if (!memcmp(next, "block:", 6))
			next += 6;
		if (!memcmp(next, "block_", 6)) {
			*name = next + 6;
			/* A name of "0:block_" must not hide the event behind it. */
			if (p - line > 16 || !strstr(*name, "block_"))
				return p;
		}
	}
	return NULL;
}

/* Steps back over "[003]" or "( 812)". Returns NULL if that is not there. */
static const char *back_over_brackets(const char *line, const char *p, char open, char close)
{
	if (p == line || *--p != close)
		return NULL;
	while (p > line && (is_digit(p[-1]) || is_blank(p[-1]) || p[-1] == '-'))
		p--;
	return p > line && p[-1] == open ? p - 1 : NULL;
}

/* Returns the end of the thread ID, given the start of the timestamp. */
static const char *back_over_context(const char *line, const char *p)
{
	const char *word_end = back_over_blanks(line, p);
	const char *before = back_over_blanks(line, back_over_word(line, word_end));
	const char *cpu = back_over_brackets(line, word_end, '[', ']');

	if (!cpu)
		cpu = back_over_brackets(line, before, '[', ']');
	if (cpu)
		return back_over_blanks(line, cpu);
	/* No CPU at all, or "trace-cmd report -l", which joins it to the flags. */
	return memchr(before, '.', (size_t)(word_end - before)) ? before : word_end;
}

static bool read_ids(const char *line, const char *time, uint32_t *tid, uint32_t *pid)
{
	const char *p = back_over_context(line, time);
	const char *group = back_over_brackets(line, p, '(', ')');

	*pid = 0;
	if (group) {
		scan_u32(skip_blanks(group + 1), pid);
		p = back_over_blanks(line, group);
	}
	group = back_over_digits(line, p);
	if (group == p || !scan_u32(group, tid))
		return false;
	if (group > line && group[-1] == '/')
		scan_u32(back_over_digits(line, group - 1), pid);
	if (!*pid)
		*pid = *tid;
	return true;
}

/* Also takes the blanks after it. */
static ALWAYS_INLINE const char *read_number(const char *p, uint64_t *number)
{
	p = read_u64(p, number);
	return p ? skip_blanks(p) : NULL;
}

/* DEV TYPE [BYTES] [(COMMAND)] SECTOR + COUNT [PRIORITY]. Returns what follows "[", or NULL. */
static const char *read_fields(struct trace_text *text, const char *p, const char *end,
			       struct io_event *event)
{
	const char *type;
	size_t type_length;
	uint64_t number = 0;

	p = io_dev_scan(skip_blanks(p), &event->dev);
	if (!p || !is_blank(*p))
		return NULL;
	p = type = skip_blanks(p);
	while (*p >= 'A' && *p <= 'Z')
		p++;
	type_length = (size_t)(p - type);
	p = skip_blanks(p);
	event->command_bytes = 0;
	if (is_digit(*p))
		p = read_number(p, &number);
	else if (*p != '(')
		return NULL;
	event->sector = number;
	/* Events of a bio have no command, and so no size before it. */
	if (p && *p == '(') {
		event->command_bytes = (uint32_t)min_u64(number, UINT32_MAX);
		p = p[1] == ')' ? p + 1 : memchr(p, ')', (size_t)(end - p));
		p = p ? read_number(skip_blanks(p + 1), &event->sector) : NULL;
	}
	/* The getrq of a command has no flags on old kernels. */
	if (!p || *p != '+' || (!type_length && event->kind != IO_EVENT_CREATE))
		return NULL;
	p = read_u64(skip_blanks(p + 1), &number);
	if (!p || !is_blank(*p) || number > UINT32_MAX)
		return NULL;
	event->sectors = (uint32_t)number;
	if (event->sectors)
		event->command_bytes = 0;
	event->type = *io_type_parse_cached(&text->types, type, type_length, !event->sectors);
	p = p[1] == '[' ? p + 1 : memchr(p, '[', (size_t)(end - p));
	return p ? p + 1 : NULL;
}

static bool read_error(const char *p, struct io_event *event)
{
	bool negative = *p == '-';
	uint32_t value;

	p = scan_u32(p + negative, &value);
	event->error = (int32_t)(negative ? -value : value);
	return p && *p == ']';
}

static bool read_task(const char *line, const char *time, const char *comm, const char *end,
		      struct io_event *event)
{
	uint32_t tid, pid;

	if (!read_ids(line, time, &tid, &pid))
		return false;
	/* A newline in the name puts the closing bracket on the next line. */
	if (end > comm && end[-1] == ']')
		end--;
	io_task_set(&event->task, tid, pid, comm, (size_t)(end - comm));
	return true;
}

/* "NAME: " comes before the task's 16 columns. A colon inside those is part of its name. */
static uint32_t instance_of(const char *line, const char *time)
{
	const char *name = skip_blanks(line);
	const char *colon = name + strcspn(name, ": \t");
	const char *tid = back_over_digits(line, back_over_context(line, time));

	if (*colon != ':' || !is_blank(colon[1]) || (name > line && tid - colon < 18))
		return 0;
	return hash_u64(hash_bytes(0, name, (size_t)(colon - name)));
}

bool loss_mark_read(const char *line, struct io_event *event)
{
	struct io_loss loss = { 0 };
	uint64_t kept, written;
	const char *p = scan_after(line, "entries-in-buffer/entries-written:", &kept);

	if (p && *p == '/' && scan_u64(p + 1, &written)) {
		if (written <= kept)
			return false;
		loss.events = written - kept;
	} else if (strstr(line, "CPU:") &&
		   (strstr(line, "EVENTS]") || strstr(line, "EVENTS DROPPED]"))) {
		p = strrchr(line, '[');
		loss.uncounted = !p || !scan_u64(p + 1 + strspn(p + 1, "LOST \t"), &loss.events);
	} else if (strstr(line, "PERF_RECORD_LOST") || strstr(line, "Possibly lost") ||
		   (skip_text(line, "lost ") && strstr(line, "events on CPU"))) {
		loss.uncounted = !scan_after(line, "lost ", &loss.events);
	} else if (strstr(line, " events!") && scan_after(line, "LOST ", &loss.events)) {
		loss.uncounted = false;
	} else if (skip_text(line, "Processed ") && strstr(line, " chunks!")) {
		loss.uncounted = true;
	} else if (!skip_text(line, "##### CPU ") || !strstr(line, "buffer started")) {
		return false;
	}
	io_event_lost(event, 0, loss);
	return true;
}

static bool is_header(const char *line)
{
	uint64_t cpus;

	return skip_text(line, "# tracer:") || strstr(line, "entries-in-buffer/entries-written") ||
	       (skip_text(line, "cpus=") && parse_u64(line + strlen("cpus="), &cpus));
}

/* "TASK-TID [CPU] ...", ending before the name of its event could show that it is not ours. */
static bool is_cut_early(const char *line, const char *end)
{
	const char *close = memchr(line, ']', (size_t)(end - line));
	const char *cpu = close ? back_over_brackets(line, close + 1, '[', ']') : NULL;
	const char *name;

	if (!cpu || close - cpu < 4 || cpu == line || !is_blank(cpu[-1]) || *line == '#')
		return false;
	cpu = back_over_blanks(line, cpu);
	if (cpu == line || (!is_digit(cpu[-1]) && cpu[-1] != ')'))
		return false;
	name = strchr(close, ':');
	if (!name)
		return true;
	name = skip_blanks(name + 1);
	if (skip_text(name, "block:"))
		name += strlen("block:");
	return !strncmp(name, "block_", (size_t)(end - name));
}

COLD static enum line_result read_other(struct trace_text *text, const char *line,
					struct io_event *event)
{
	if (skip_text(line, "cpus="))
		text->from_trace_cmd = true;
	text->saw_header |= is_header(line);
	if (loss_mark_read(line, event))
		return LINE_READ;
	if (*skip_blanks(line) == '#')
		return LINE_IGNORED;
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++) {
		const char *name =
			is_read_from_text(kind) ? strstr(line, event_table[kind].name) : NULL;

		name = skip_text(skip_text(name, event_table[kind].name), ":");
		if (name && (!*name || is_blank(*name)))
			return LINE_UNREADABLE;
	}
	return LINE_IGNORED;
}

/* Lines of other events are many, and must not pay for the search for marks. */
static bool is_other_event(const char *line, const char *end)
{
	const char *p = memchr(line, ']', (size_t)(end - line));

	return p && p + 1 < end && is_digit(p[-1]) && !strstr(p, "block_") && !strstr(p, "LOST");
}

enum line_result trace_text_read(struct trace_text *text, const struct stream *stream,
				 const char *line, size_t length, struct io_event *event,
				 struct error *err)
{
	const char *end = line + length;
	const char *p, *name, *time, *fraction, *colon = find_event(line, end, &name);
	uint32_t decimals;

	if (!colon && is_cut_early(line, end))
		return LINE_UNREADABLE;
	if (!colon && length && *line != ']' && is_other_event(line, end))
		return LINE_IGNORED;
	if (!colon)
		return read_other(text, line, event);
	if (*line == '#')
		return LINE_IGNORED;
	p = read_kind(name, end, &event->kind);
	if (!p)
		return strpbrk(name, ": ") ? LINE_IGNORED : LINE_UNREADABLE;
	time = fraction = back_over_digits(line, colon);
	if (time > line && time[-1] == '.')
		time = back_over_digits(line, time - 1);
	p = read_fields(text, p, end, event);
	if (!p || (stream->line_cut && end[-1] != ']') || time == line || !is_blank(time[-1]))
		return LINE_UNREADABLE;
	if (time == fraction) {
		error_set(err,
			  "%s:%" PRIu64 ": the timestamps are in unknown units, not seconds; "
			  "trace with a clock such as mono, global or local",
			  stream->name, stream->line_number);
		return LINE_FATAL;
	}
	event->error = 0;
	if (read_scaled(time, 9, &event->time_ns, &decimals) != colon ||
	    (event->kind == IO_EVENT_COMPLETE && !read_error(p, event)) ||
	    (io_event_has_task(event->kind) && !read_task(line, time, p, end, event)))
		return LINE_UNREADABLE;
	if (text->from_trace_cmd &&
	    overlap_is_copy(&text->overlap, event, instance_of(line, time), err))
		return LINE_IGNORED;
	return LINE_READ;
}

/* "[003] ... 12.345678: name", whatever the event. */
static bool has_cpu_and_time(const char *line)
{
	for (const char *p = line; (p = strchr(p, ':')); p++) {
		const char *time = back_over_digits(line, p);
		const char *ids;

		if (p - time < 6 || time == line || time[-1] != '.' || !is_blank(p[1]))
			continue;
		time = back_over_digits(line, time - 1);
		ids = back_over_context(line, time);
		if (memchr(ids, '[', (size_t)(time - ids)))
			return true;
	}
	return false;
}

bool trace_text_recognises(const char *line, size_t length)
{
	const char *name;

	return is_header(line) || (skip_text(line, "CPU:") && strstr(line, "EVENTS")) ||
	       find_event(line, line + length, &name) || has_cpu_and_time(line);
}
