/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "import/text.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/stop.h"
#include "import/tool_log.h"
#include "import/trace_text.h"

/* How many lines may come before the first that shows the kind of file. */
#define PREAMBLE_LINES 10000

struct text {
	struct source source;
	struct stream stream;
	struct trace_text trace;
	struct tool_log log;
	char *held; /* a line that was taken while detecting, and is yet to be read */
	size_t held_length;
	uint64_t lines_read;
	bool after_unreadable; /* there was such a line since the last event */
};

static void count_unreadable(struct text *text)
{
	if (!text->source.info.unreadable_lines++)
		text->source.info.first_unreadable_line = text->stream.line_number;
	text->after_unreadable = true;
	text->source.info.cut_short |= text->stream.line_cut && !stop_requested;
}

/*
 * Puts a gap before the batch's last event. Gaps wait for an event to follow them, so that a cut
 * last line, or a section with no block events, does not hide the requests that are stuck.
 */
COLD static void insert_gap(struct text *text, struct batch *batch)
{
	struct io_event *last = &batch->events[batch->event_count - 1];

	if (text->lines_read) {
		last[1] = *last;
		io_event_gap(last, text->trace.saw_header ? IO_GAP_JOIN : IO_GAP_UNREADABLE);
		batch->event_count++;
	}
	text->trace.saw_header = text->after_unreadable = false;
}

static enum line_result read_line(struct text *text, const char *line, size_t length,
				  struct batch *batch, struct error *err)
{
	struct io_event *event = &batch->events[batch->event_count];
	enum line_result result;

	if (text->source.info.rows) {
		result = tool_log_read(&text->log, &text->stream, line, length, &text->source.info,
				       &batch->requests[batch->request_count], err);
		batch->request_count += result == LINE_READ;
		if (result == LINE_READ || result == LINE_FATAL || !loss_mark_read(line, event))
			return result;
		batch->event_count++;
		return LINE_IGNORED;
	}
	result = trace_text_read(&text->trace, &text->stream, line, length, event, err);
	batch->event_count += result == LINE_READ;
	/* A line that is cut before the name of its event may have been one of ours. */
	if (result == LINE_IGNORED && text->stream.line_cut && *line != '#' &&
	    strpbrk(line, "0123456789") && !strchr("]$#", line[length - 1]))
		return LINE_UNREADABLE;
	if (result != LINE_READ)
		return result;
	if (event->kind == IO_EVENT_LOST)
		return LINE_IGNORED;
	if (unlikely(text->trace.saw_header || text->after_unreadable))
		insert_gap(text, batch);
	return LINE_READ;
}

static enum source_status finish(struct text *text, struct error *err)
{
	struct trace_info *info = &text->source.info;
	const char *name = text->stream.name;

	info->cut_short |= text->stream.gzip_cut;
	if (text->lines_read || stop_requested)
		return SOURCE_END;
	if (info->unreadable_lines)
		error_set(err,
			  "%s:%" PRIu64 ": this looks like %s, but no line of data can be read",
			  name, info->first_unreadable_line, info->kind);
	else if (!info->rows)
		note("%s holds no block events; trace block_rq_issue and block_rq_complete", name);
	return err->failed ? SOURCE_FAILED : SOURCE_END;
}

static enum source_status text_read(struct source *source, struct batch *batch, struct error *err)
{
	struct text *text = container_of(source, struct text, source);
	struct stream *stream = &text->stream;
	bool may_fill = true;

	/* A line can give two events: a gap, and its own. */
	while (batch->event_count < BATCH_SIZE - 1 && batch->request_count < BATCH_SIZE) {
		size_t length = text->held_length;
		const char *line = text->held ? text->held : stream_line(stream, &length);
		enum line_result result;

		text->held = NULL;
		if (!line && stream->ended)
			return finish(text, err);
		if (!line && !may_fill)
			return stream->regular ? SOURCE_MORE : SOURCE_WILL_WAIT;
		may_fill = false;
		if (!line) {
			if (stream_fill(stream, err))
				return SOURCE_FAILED;
			source->info.bytes_read = stream->bytes_read;
			continue;
		}
		result = read_line(text, line, length, batch, err);
		if (result == LINE_FATAL)
			return SOURCE_FAILED;
		text->lines_read += result == LINE_READ;
		if (result == LINE_UNREADABLE)
			count_unreadable(text);
	}
	/* Whether the next read may block is not known, so a pipe is taken to. */
	return stream->regular || memchr(stream->data + stream->start, '\n',
					 stream_available(stream)) ?
		       SOURCE_MORE :
		       SOURCE_WILL_WAIT;
}

static void text_close(struct source *source)
{
	struct text *text = container_of(source, struct text, source);

	overlap_free(&text->trace.overlap);
	tool_log_free(&text->log);
	stream_close(&text->stream);
	free(text);
}

static bool recognise(struct text *text, char *line, size_t length)
{
	struct trace_info *info = &text->source.info;

	if (tool_log_read_header(&text->log, line)) {
		tool_log_describe(&text->log, info);
		return true;
	}
	if (!trace_text_recognises(line, length))
		return false;
	info->kind = "trace text";
	info->features = TRACE_TIMES | TRACE_INSERTS | TRACE_CREATIONS;
	text->held = line;
	text->held_length = length;
	return true;
}

/* Only to word the refusal: every other byte is zero. */
static bool looks_like_utf16(const struct stream *stream)
{
	const char *p = stream->data;

	return stream->end >= 4 && !p[0] != !p[1] && !p[0] == !p[2] && !p[1] == !p[3];
}

static int detect(struct text *text, struct error *err)
{
	struct stream *stream = &text->stream;
	bool blank = true;

	if (looks_like_utf16(stream))
		return error_set(
			err,
			"%s looks like UTF-16 without a byte-order mark; pipe it in through "
			"iconv -f UTF-16%s -t UTF-8",
			stream->name, stream->data[0] ? "LE" : "BE");
	while (stream->line_number < PREAMBLE_LINES) {
		size_t length;
		char *line = stream_line(stream, &length);

		if (line && recognise(text, line, length))
			return 0;
		if (line && tool_log_resembles_row(line, length))
			count_unreadable(text);
		blank &= !line || !length;
		/* Binary data need not ever hold a newline. */
		if (!line && (stream->ended ||
			      memchr(stream->data + stream->start, 0, stream_available(stream))))
			break;
		if (!line && stream_fill(stream, err))
			return -1;
	}
	return error_set(err,
			 "%s is %s; expected a blksnoop capture, a trace.dat, trace text (from "
			 "tracefs, trace-cmd report, perf script or atrace), or an iosnoop or "
			 "biosnoop log with its header line",
			 stream->name,
			 blank && !stream_available(stream) ? "empty" : "of no known kind");
}

struct source *text_open(struct stream *stream, struct error *err)
{
	static const struct source_ops ops = { .read = text_read, .close = text_close };
	struct text *text = alloc_zeroed(1, sizeof(*text), err);

	if (!text) {
		stream_close(stream);
		return NULL;
	}
	text->source.ops = &ops;
	text->stream = *stream;
	if (stream_begin_text(&text->stream, err) || detect(text, err)) {
		source_close(&text->source);
		return NULL;
	}
	return &text->source;
}
