/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A line is:  DEV CPU SEQUENCE SECONDS TID ACTION FLAGS [SECTOR + COUNT] [(ELAPSED)] [COMM]
 * The blk tracer starts it with:  TASK-TID [CPU] FLAGS SECONDS: DEV ACTION
 * or, under its option blk_classic, leaves out SEQUENCE.
 */
#include "import/blkparse.h"

#include <inttypes.h>

#include "import/blk_actions.h"
#include "import/trace_text.h"
#include "model/devices.h"

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* The columns that every line starts with. */
struct columns {
	struct io_dev dev;
	uint64_t time_ns, tid;
	const char *action, *flags;
	size_t action_length, flags_length;
};

/* These three return what follows the columns, or NULL. */
static const char *read_action(const char *p, struct columns *columns)
{
	columns->action = p;
	columns->action_length = strspn(p, CAPITALS "m");
	columns->flags = skip_blanks(p + columns->action_length);
	columns->flags_length = strspn(columns->flags, CAPITALS);
	if (!columns->action_length || !columns->flags_length)
		return NULL;
	return skip_blanks(columns->flags + columns->flags_length);
}

static const char *read_columns(const char *line, struct columns *columns)
{
	const char *p = io_dev_scan(skip_blanks(line), &columns->dev), *after_sequence;
	uint64_t cpu, sequence;
	uint32_t decimals = 0;

	p = p && is_blank(*p) ? read_number(skip_blanks(p), &cpu) : NULL;
	after_sequence = p ? read_number(p, &sequence) : NULL;
	if (after_sequence && *after_sequence != '.')
		p = after_sequence;
	p = p ? read_scaled(p, 9, &columns->time_ns, &decimals) : NULL;
	p = p && decimals == 9 ? read_number(skip_blanks(p), &columns->tid) : NULL;
	return p && columns->tid <= UINT32_MAX ? read_action(p, columns) : NULL;
}

static const char *read_tracer_columns(const char *line, struct columns *columns)
{
	for (const char *colon = line; (colon = strchr(colon, ':')); colon++) {
		const char *p = io_dev_scan(skip_blanks(colon + 1), &columns->dev);
		uint32_t tid;

		if (*line != '#' && p && is_blank(*p) &&
		    trace_text_read_context(line, colon, &columns->time_ns, &tid)) {
			columns->tid = tid;
			return read_action(skip_blanks(p), columns);
		}
	}
	return NULL;
}

bool blkparse_is_of_blk_tracer(const char *line)
{
	struct columns columns;

	return read_tracer_columns(line, &columns);
}

bool blkparse_recognises(const char *line)
{
	struct columns columns;

	return read_columns(line, &columns);
}

bool blkparse_resembles_event(const char *line)
{
	const char *plus = strchr(line, '+');
	const char *count = plus ? plus + 1 + strspn(plus + 1, " \t\xc2\xa0") : NULL;
	const char *bracket = count ? strchr(count, '[') : NULL;

	return bracket && count > plus + 1 && is_digit(*count) && strchr(bracket, ']');
}

/* The letter C also ends a bio, on a device that queues bios and makes no requests. */
static void tell_completions_apart(struct blkparse *parser, char letter, struct io_event *event,
				   struct error *err)
{
	uint64_t key = io_dev_key(event->dev);
	uint32_t known = map_get(&parser->makes_requests, key);

	if (letter == 'C' && !known)
		event->kind = IO_EVENT_BIO_COMPLETE;
	else if (known == 1 || parser->makes_requests.count >= DEVICES_MAX)
		return;
	else if (letter == 'Q' || letter == 'G' || letter == 'I' || letter == 'D')
		map_put(&parser->makes_requests, key, letter != 'Q', err);
}

/*
 * What has no length shows no sector either, except at its end. A command is the reverse: it
 * shows its bytes at first, and nothing at its end. Returns what follows, or NULL.
 */
static const char *read_sectors(const char *p, const struct columns *columns,
				struct io_event *event)
{
	bool is_end = event->kind == IO_EVENT_COMPLETE || event->kind == IO_EVENT_REQUEUE;
	bool has_number = is_digit(*p);
	uint64_t sectors = 0;

	if (has_number)
		p = read_number(p, &event->sector);
	if (p && has_number && *p == '+')
		p = read_number(skip_blanks(p + 1), &sectors);
	if (!p || sectors > UINT32_MAX)
		return NULL;
	event->sectors = (uint32_t)sectors;
	blk_action_set_type(event, columns->flags, columns->flags_length);
	/* The length at the end is not known; any will do, since a command has one completion. */
	if (!sectors && has_number != is_end && io_event_is(event->kind, EVENT_OF_REQUEST))
		blk_action_set_command(event, is_end ? SECTOR_BYTES : (uint32_t)event->sector);
	if (*p != '(')
		return p;
	p = strchr(p, ')');
	return p ? skip_blanks(p + 1) : NULL;
}

static bool read_rest(struct trace_line *line, const struct columns *columns,
		      struct io_event *event)
{
	const char *p = read_sectors(line->fields, columns, event);
	uint32_t tid = (uint32_t)columns->tid;

	io_task_set(&event->task, tid, tid, "", 0);
	if (event->kind == IO_EVENT_BIO_REMAP)
		return remap_source_read(line, p, event);
	p = skip_text(p, "[");
	if (!p)
		return false;
	if (event->kind == IO_EVENT_COMPLETE || event->kind == IO_EVENT_REQUEUE) {
		if (!bracketed_error_read(p, event))
			return false;
		/* It is printed without its sign. */
		event->error = (int16_t)event->error;
		return true;
	}
	if (!bracketed_comm_read(line, p))
		return false;
	if (skip_text(p, "(null)]"))
		io_task_set(&event->task, tid, tid, "?", 1);
	else
		io_task_set(&event->task, tid, tid, p, line->comm_length);
	return true;
}

static enum line_result read_other(struct blkparse *parser, const struct trace_line *line,
				   struct io_event *event)
{
	const char *start = skip_blanks(line->start);
	struct io_dev dev;

	parser->saw_summary |= skip_text(start, "Events (") ||
			       (parser->of_blk_tracer && trace_text_is_header(start));
	if (loss_mark_read(start, event))
		return LINE_READ;
	if (parser->of_blk_tracer && trace_text_names_event(start))
		return LINE_IGNORED;
	if (io_dev_scan(start, &dev) || blkparse_resembles_event(start))
		return LINE_UNREADABLE;
	return LINE_IGNORED;
}

/* blkparse -f can put any field anywhere, so a file that shows signs of it cannot be trusted. */
static bool has_custom_format(const struct blkparse *parser, const struct trace_line *line,
			      enum io_event_kind kind)
{
	const char *bracket = strchr(line->fields, '[');

	return kind == IO_EVENT_COMPLETE && !parser->saw_error_column && !line->cut && bracket &&
	       line->end[-1] == ']' && !is_digit(bracket[1]) && bracket[1] != '-';
}

enum line_result blkparse_read(struct blkparse *parser, const struct stream *stream,
			       struct trace_line *line, struct io_event *event, struct error *err)
{
	struct columns columns;
	enum io_event_kind kind = IO_EVENT_TICK;
	bool followed;

	line->fields = read_columns(line->start, &columns);
	if (!line->fields && parser->of_blk_tracer)
		line->fields = read_tracer_columns(line->start, &columns);
	if (!line->fields)
		return read_other(parser, line, event);
	followed = columns.action_length == 1 && blk_action_kind(*columns.action, &kind);
	io_event_init(event, kind, columns.time_ns);
	event->dev = columns.dev;
	if (has_custom_format(parser, line, kind)) {
		error_set(err,
			  "%s:%" PRIu64
			  ": this completion has a name in place of its error, as from a "
			  "custom format; run blkparse without -f, or name blktrace's own files",
			  stream->name, stream->line_number);
		return LINE_FATAL;
	}
	if (followed && !read_rest(line, &columns, event))
		return LINE_UNREADABLE;
	parser->saw_error_column |= kind == IO_EVENT_COMPLETE;
	tell_completions_apart(parser, *columns.action, event, err);
	return followed ? LINE_READ : LINE_IGNORED;
}

void blkparse_free(struct blkparse *parser)
{
	map_free(&parser->makes_requests);
}
