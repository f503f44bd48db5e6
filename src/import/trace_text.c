/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A line is:  TASK-TID [(PID)] [CPU] [FLAGS] SECONDS: EVENT: FIELDS
 * or by perf: TASK [PID/]TID [CPU] SECONDS: block:EVENT: FIELDS
 * or in the latency format: TASK-TID CPUFLAGS MICROSECONDSus: EVENT: FIELDS
 *
 * A task's name can hold anything, but is too short to imitate a timestamp and an event. So those
 * are found first, and the line is read outwards from them.
 */
#include "import/trace_text.h"

#include <inttypes.h>

#include "import/foreign.h"

/* Whether its lines have the form that printed_fields_read() takes. */
static bool is_read_from_text(enum io_event_kind kind)
{
	return io_event_is(kind, EVENT_OF_REQUEST | EVENT_OF_BIO);
}

/* Starts after "block_". Returns what follows the name, or NULL if it is not one of ours. */
static const char *read_kind(const char *p, const char *end, enum io_event_kind *kind)
{
	const char *name = p - strlen("block_");
	const char *colon;

	/* Most lines are one of these two, and the window's slack allows for the comparison. */
	if (!memcmp(p, "rq_issue:", 9)) {
		*kind = IO_EVENT_ISSUE;
		return p + 9;
	}
	if (!memcmp(p, "rq_complete:", 12)) {
		*kind = IO_EVENT_COMPLETE;
		return p + 12;
	}
	colon = memchr(p, ':', (size_t)(end - p));
	if (!colon || !event_table_find(name, (size_t)(colon - name), kind))
		return NULL;
	return is_read_from_text(*kind) ? colon + 1 : NULL;
}

/* Where the digits of a timestamp end, if one stands before this colon. */
static const char *end_of_time(const char *line, const char *colon)
{
	if (colon > line && is_digit(colon[-1]))
		return colon;
	/* The latency format has "us", and a mark for the delay until the next line. */
	for (const char *unit = colon - 2; unit > line && unit >= colon - 3; unit--) {
		if (!memcmp(unit, "us", 2) && is_digit(unit[-1]))
			return unit;
	}
	return NULL;
}

/* Finds the end of a timestamp that a block event follows; "name" is set to after "block_". */
static const char *find_event(const char *line, const char *end, const char **name)
{
	for (const char *p = line; (p = memchr(p, ':', (size_t)(end - p))); p++) {
		const char *time_end = end_of_time(line, p);
		const char *next = skip_blanks(p + 1);

		if (!time_end)
			continue;
		/* perf may print its period, and trace-cmd the time since the last line. */
		while (is_digit(*next) || is_blank(*next) || (*next >= '(' && *next <= '+'))
			next++;
		if (!memcmp(next, "block:", 6))
			next += 6;
		if (!memcmp(next, "block_", 6)) {
			*name = next + 6;
			/* A name of "0:block_" must not hide the event behind it. */
			if (p - line > 16 || !strstr(*name, "block_"))
				return time_end;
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

/* Whether the word that ends here is "TASK-TID", "PID/TID" or "TID". */
static bool ends_with_id(const char *line, const char *p)
{
	const char *digits = back_over_digits(line, p);

	return digits < p && (digits == line || strchr("-/ \t", digits[-1]));
}

/* Returns the end of the thread ID, given the start of the timestamp. */
static const char *back_over_context(const char *line, const char *p)
{
	const char *last = back_over_blanks(line, p);

	/* After the CPU may come the flags, or perf's mode, date and time of day. */
	p = last;
	for (int words = 0; words < 4; words++) {
		const char *cpu = back_over_brackets(line, p, '[', ']');

		if (cpu && (words < 2 || p - cpu >= (ptrdiff_t)strlen("[000]")))
			return back_over_blanks(line, cpu);
		p = back_over_blanks(line, back_over_word(line, p));
	}
	/* No CPU at all, or the latency format, which joins it to the flags. */
	if (ends_with_id(line, last) || back_over_brackets(line, last, '(', ')'))
		return last;
	return back_over_blanks(line, back_over_word(line, last));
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
	/* perf no longer knows the ID of a thread that is exiting. */
	if (*tid == 1 && group - line > 1 && group[-1] == '-' && strchr("/ \t", group[-2]))
		*tid = 0;
	if (group > line && group[-1] == '/')
		scan_u32(back_over_digits(line, group - 1), pid);
	if (!*pid)
		*pid = *tid;
	return true;
}

static bool read_task(struct line_context *last, const struct trace_line *line, const char *time,
		      struct io_event *event)
{
	size_t length = (size_t)(time - line->start);

	if (length != last->length || memcmp(last->text, line->start, length) != 0) {
		last->length = 0;
		if (!read_ids(line->start, time, &last->tid, &last->pid))
			return false;
		if (length <= sizeof(last->text)) {
			memcpy(last->text, line->start, length);
			last->length = length;
		}
	}
	io_task_set(&event->task, last->tid, last->pid, line->comm, line->comm_length);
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

	if (skip_text(line, "# latency:"))
		p = scan_after(line, "us, #", &kept);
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
	} else if (skip_text(line, "Lost ") &&
		   (strstr(line, " events") || strstr(line, " samples"))) {
		loss.uncounted = !scan_after(line, "Lost ", &loss.events);
	} else if (skip_text(line, "Processed ") && strstr(line, " chunks!")) {
		loss.uncounted = true;
	} else if (!skip_text(line, "##### CPU ") || !strstr(line, "buffer started")) {
		return false;
	}
	io_event_lost(event, 0, loss);
	return true;
}

bool trace_text_is_header(const char *line)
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

NOINLINE bool trace_text_names_event(const char *line)
{
	for (const char *name = line; (name = strstr(name, "block_")); name++) {
		size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz_");
		const char *after = name + length;
		enum io_event_kind kind;
		struct io_dev dev;

		/* A command line or a stack frame has no fields after the name. */
		if (event_table_find(name, length, &kind) && is_read_from_text(kind) &&
		    (skip_text(after, "(dev") ||
		     (*after == ':' && (!after[1] || is_blank(after[1]))) ||
		     foreign_characters(after) ||
		     io_dev_scan(after + strspn(after, ":\", \t"), &dev)))
			return true;
	}
	return false;
}

COLD static enum line_result read_other(struct trace_text *text, const char *line,
					struct io_event *event)
{
	if (skip_text(line, "cpus="))
		text->from_trace_cmd = true;
	text->saw_header |= trace_text_is_header(line);
	if (loss_mark_read(line, event))
		return LINE_READ;
	return trace_text_names_event(line) ? LINE_UNREADABLE : LINE_IGNORED;
}

/* Lines of other events are many, and must not pay for the search for marks. */
static bool is_other_event(const char *line, const char *end)
{
	const char *p = memchr(line, ']', (size_t)(end - line));

	return p && p + 1 < end && is_digit(p[-1]) && !strstr(line, "block_") && !strstr(p, "LOST");
}

static bool read_fields(struct trace_text *text, struct trace_line *line, struct io_event *event)
{
	if (is_digit(*line->fields))
		return printed_fields_read(line, &text->types, event);
	return named_fields_read(line, event);
}

static bool read_time(const char *time, const char *time_end, uint64_t *time_ns)
{
	uint32_t decimals;

	return read_scaled(time, *time_end == 'u' ? 3 : 9, time_ns, &decimals) == time_end;
}

FLATTEN enum line_result trace_text_read(struct trace_text *text, const struct stream *stream,
					 struct trace_line *line, struct io_event *event,
					 struct error *err)
{
	const char *start = line->start, *end = line->end;
	const char *p, *name, *time, *fraction, *time_end = find_event(start, end, &name);

	if (!time_end && is_cut_early(start, end))
		return LINE_UNREADABLE;
	if (!time_end && start < end && *start != ']' && is_other_event(start, end))
		return LINE_IGNORED;
	if (!time_end)
		return read_other(text, start, event);
	/* It was commented out. */
	if (*start == '#' && is_blank(start[1]))
		return read_other(text, start, event);
	p = read_kind(name, end, &event->kind);
	if (!p && strpbrk(name, ": ") && !trace_text_names_event(start))
		return LINE_IGNORED;
	if (!p)
		return LINE_UNREADABLE;
	time = fraction = back_over_digits(start, time_end);
	if (time > start && time[-1] == '.')
		time = back_over_digits(start, time - 1);
	line->fields = skip_blanks(p);
	if (!read_fields(text, line, event) || time == start || !is_blank(time[-1]))
		return LINE_UNREADABLE;
	if (time == fraction && *time_end == ':') {
		error_set(err,
			  "%s:%" PRIu64 ": the timestamps are in unknown units, not seconds; "
			  "trace with a clock such as mono, global or local",
			  stream->name, stream->line_number);
		return LINE_FATAL;
	}
	if (!read_time(time, time_end, &event->time_ns) ||
	    (io_event_has_task(event->kind) && !read_task(&text->context, line, time, event)))
		return LINE_UNREADABLE;
	if (text->from_trace_cmd &&
	    overlap_is_copy(&text->overlap, event, instance_of(start, time), err))
		return LINE_IGNORED;
	return LINE_READ;
}

bool trace_text_read_context(const char *line, const char *colon, uint64_t *time_ns, uint32_t *tid)
{
	const char *time_end = end_of_time(line, colon);
	const char *time = time_end ? back_over_digits(line, time_end) : line;
	uint32_t pid;

	if (time > line && time[-1] == '.')
		time = back_over_digits(line, time - 1);
	else if (time_end == colon)
		return false;
	return time > line && read_time(time, time_end, time_ns) && read_ids(line, time, tid, &pid);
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

	return trace_text_is_header(line) || (skip_text(line, "CPU:") && strstr(line, "EVENTS")) ||
	       find_event(line, line + length, &name) || has_cpu_and_time(line);
}
