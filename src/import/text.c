/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "import/text.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/stop.h"
#include "import/blk_actions.h"
#include "import/blkparse.h"
#include "import/foreign.h"
#include "import/systrace.h"
#include "import/tool_log.h"
#include "import/trace_text.h"

/* How many lines may come before the first that shows the kind of file. */
#define PREAMBLE_LINES 10000

struct text {
	struct source source;
	struct stream stream;
	struct trace_text trace;
	struct tool_log log;
	struct blkparse blkparse;
	struct systrace page;
	bool is_blkparse, is_page;
	bool saw_log_header; /* among events */
	char *held;	     /* a line that was taken while detecting, and is yet to be read */
	size_t held_length;
	uint64_t lines_read;
	bool after_unreadable;	  /* there was such a line since the last event */
	uint64_t unfinished_line; /* the last unreadable one that may go on in the next */
	const char *cause; /* why a line is unreadable, for the first of which that is known */
	uint64_t cause_line;
};

static void set_cause(struct text *text, uint64_t line_number, const char *cause)
{
	if (text->cause || !cause)
		return;
	text->cause = cause;
	text->cause_line = line_number;
}

static int fail_with_cause(const struct text *text, struct error *err)
{
	return error_set(err, "%s:%" PRIu64 ": this line %s", text->stream.name, text->cause_line,
			 text->cause);
}

/* The next line, without the marks by which a mail quotes it. */
static FLATTEN char *take_line(struct stream *stream, size_t *length)
{
	char *line = stream_line(stream, length);

	while (line && unlikely(*line == '>')) {
		size_t marks = 1 + (line[1] == ' ');

		line += marks;
		*length -= marks;
	}
	return line;
}

static void count_unreadable(struct text *text, const char *line)
{
	set_cause(text, text->stream.line_number, foreign_characters(line));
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
		io_event_gap(last, text->trace.saw_header || text->blkparse.saw_summary ?
					   IO_GAP_JOIN :
					   IO_GAP_UNREADABLE);
		batch->event_count++;
	}
	text->trace.saw_header = text->blkparse.saw_summary = text->after_unreadable = false;
}

/* For a line that the reader of events has not taken. */
static NOINLINE bool is_of_another_kind(struct text *text, const char *line, size_t length)
{
	const char *start = skip_blanks(line);
	struct log_columns columns;

	if (log_columns_read(&columns, start)) {
		text->saw_log_header = true;
		return true;
	}
	/* Other events may end with a number too, so a row counts only after its header. */
	if (text->saw_log_header && tool_log_resembles_row(line, length))
		return true;
	if (!text->is_blkparse)
		return blkparse_recognises(start);
	return !text->blkparse.of_blk_tracer && trace_text_names_event(start);
}

static ALWAYS_INLINE enum line_result read_line(struct text *text, const char *line, size_t length,
						struct batch *batch, struct error *err)
{
	struct io_event *event = &batch->events[batch->event_count];
	struct trace_line parts = { line, line + length, .cut = text->stream.line_cut, .comm = "" };
	enum line_result result;

	if (unlikely(text->is_page) && systrace_skips_line(&text->page, line))
		return LINE_IGNORED;
	if (text->source.info.rows) {
		result = tool_log_read(&text->log, &text->stream, line, length, &text->source.info,
				       &batch->requests[batch->request_count], err);
		batch->request_count += result == LINE_READ;
		if (result == LINE_READ || result == LINE_FATAL || !loss_mark_read(line, event))
			return result;
		batch->event_count++;
		return LINE_IGNORED;
	}
	/* It starts as any trace text does. If tracepoints were on too, the first to show counts.
	 */
	if (unlikely(!text->lines_read) && !text->is_blkparse &&
	    (blkparse_is_of_blk_tracer(line) || blkparse_recognises(line)))
		text->is_blkparse = text->blkparse.of_blk_tracer = true;
	if (text->is_blkparse)
		result = blkparse_read(&text->blkparse, &text->stream, &parts, event, err);
	else
		result = trace_text_read(&text->trace, &text->stream, &parts, event, err);
	batch->event_count += result == LINE_READ;
	if (result != LINE_READ && result != LINE_FATAL && is_of_another_kind(text, line, length)) {
		set_cause(text, text->stream.line_number,
			  "starts another kind of trace or log; split the file there");
		return LINE_UNREADABLE;
	}
	/* A line that is cut before the name of its event may have been one of ours. */
	if (result == LINE_IGNORED && text->stream.line_cut && !text->is_blkparse && *line != '#' &&
	    strpbrk(line, "0123456789") && !strchr("]$#", line[length - 1]))
		return LINE_UNREADABLE;
	if (result != LINE_READ)
		return result;
	if (event->kind == IO_EVENT_LOST)
		return LINE_IGNORED;
	trace_info_learn(&text->source.info, event->kind);
	if (parts.lacks_bytes)
		text->source.info.features |= TRACE_OLD_BLOCK_LAYER;
	if (unlikely(text->trace.saw_header || text->blkparse.saw_summary ||
		     text->after_unreadable))
		insert_gap(text, batch);
	return LINE_READ;
}

/* An event that lacks its closing bracket, and then a line that has little else. */
static void look_for_wrapping(struct text *text, const char *line, size_t length,
			      enum line_result result)
{
	bool closed = length && line[length - 1] == ']';

	if (text->unfinished_line && text->unfinished_line + 1 == text->stream.line_number &&
	    closed && !trace_text_recognises(line, length) && !blkparse_recognises(line))
		set_cause(text, text->unfinished_line,
			  "was wrapped, as by a mailer; "
			  "join the parts, or get the trace as an attachment");
	if (result == LINE_UNREADABLE && !closed)
		text->unfinished_line = text->stream.line_number;
}

static enum source_status finish(struct text *text, struct error *err)
{
	struct trace_info *info = &text->source.info;
	const char *name = text->stream.name;

	info->cut_short |= text->stream.gzip_cut;
	if (info->omits_sectors && text->lines_read)
		note("%s has no directions, sectors or sizes, and its latencies are cut to whole ms",
		     name);
	if (text->cause && text->lines_read)
		note("%s:%" PRIu64 ": this line %s", name, text->cause_line, text->cause);
	if (text->lines_read || stop_requested)
		return SOURCE_END;
	if (text->cause)
		fail_with_cause(text, err);
	else if (info->unreadable_lines)
		error_set(err,
			  "%s:%" PRIu64 ": this looks like %s, but no line of data can be read",
			  name, info->first_unreadable_line, info->kind);
	else if (info->rows)
		note("%s holds a header, but no rows", name);
	else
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
		const char *line = text->held ? text->held : take_line(stream, &length);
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
			count_unreadable(text, line);
		if (unlikely(result != LINE_READ))
			look_for_wrapping(text, line, length, result);
	}
	/* Whether the next read may block is not known, so a pipe is taken to. */
	return stream->regular || memchr(stream->data + stream->start, stream->line_end,
					 stream_available(stream)) ?
		       SOURCE_MORE :
		       SOURCE_WILL_WAIT;
}

static void text_close(struct source *source)
{
	struct text *text = container_of(source, struct text, source);

	blkparse_free(&text->blkparse);
	overlap_free(&text->trace.overlap);
	tool_log_free(&text->log);
	stream_close(&text->stream);
	free(text);
}

/* What the lines before the first of a known kind have shown, for the refusal. */
struct preamble {
	bool has_text;
	bool has_one_time; /* rows of iosnoop that could have either a start or an end */
	const char *foreign;
};

static bool recognise(struct text *text, char *line, size_t length, struct preamble *preamble,
		      struct error *err)
{
	struct trace_info *info = &text->source.info;
	enum log_guess guess = LOG_NO_ROW;

	if (log_columns_read(&text->log.columns, line)) {
		log_columns_describe(&text->log.columns, info);
		return true;
	}
	if (!preamble->has_one_time && tool_log_resembles_row(line, length))
		guess = tool_log_guess_columns(&text->log, line, length, err);
	preamble->has_one_time |= guess == LOG_ONE_TIME;
	if (guess == LOG_GUESSED) {
		log_columns_describe(&text->log.columns, info);
	} else if (blkparse_recognises(line)) {
		text->is_blkparse = true;
		info->kind = "blkparse's text";
		info->features = BLK_FEATURES;
	} else if (trace_text_recognises(line, length)) {
		info->kind = "trace text";
		info->features = TRACE_TIMES | TRACE_INSERTS | TRACE_CREATIONS;
	} else {
		return false;
	}
	text->held = line;
	text->held_length = length;
	return true;
}

/* Some versions end no line after "capturing trace... done". */
static bool is_atrace_banner(const char *line, size_t length)
{
	return length >= strlen("TRACE:") && !strcmp(line + length - strlen("TRACE:"), "TRACE:");
}

/* "atrace -z" compresses all that follows its banner. */
static int inflate_after_banner(struct stream *stream, struct error *err)
{
	/* zlib's header, whose second byte depends on the level. */
	static const char *const headers[] = { "\x78\x01", "\x78\x5e", "\x78\x9c", "\x78\xda" };

	if (stream_need(stream, 2, err))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++) {
		if (stream_starts_with(stream, headers[i]))
			return stream_begin_inflating(stream, err);
	}
	return 0;
}

static int pass_over(struct text *text, const char *line, size_t length, struct preamble *preamble,
		     struct error *err)
{
	if (tool_log_resembles_row(line, length) || trace_text_names_event(line) ||
	    blkparse_resembles_event(line))
		count_unreadable(text, line);
	if (!preamble->foreign)
		preamble->foreign = foreign_text(line);
	preamble->has_text |= length;
	if (systrace_starts_page(line))
		text->is_page = text->stream.clips_lines = true;
	return is_atrace_banner(line, length) ? inflate_after_banner(&text->stream, err) : 0;
}

static int refuse(const struct text *text, const struct preamble *preamble, struct error *err)
{
	const char *name = text->stream.name;

	if (preamble->foreign)
		return error_set(err, "%s is %s", name, preamble->foreign);
	if (text->cause)
		return fail_with_cause(text, err);
	if (preamble->has_one_time)
		return error_set(
			err,
			"%s is an iosnoop log without its header, so its times could be starts "
			"or ends; put this line first, with ENDs if it was made with -t: "
			"STARTs COMM PID TYPE DEV BLOCK BYTES LATms",
			name);
	return error_set(
		err,
		"%s is %s; expected a blksnoop capture, a trace.dat, trace text (from "
		"tracefs, trace-cmd report, perf script or Android), the output of blktrace "
		"or blkparse, or an iosnoop or biosnoop log",
		name,
		preamble->has_text || stream_available(&text->stream) ? "of no known kind" :
									"empty");
}

static int detect(struct text *text, struct error *err)
{
	struct stream *stream = &text->stream;
	struct preamble preamble = { 0 };

	while ((stream->line_number < PREAMBLE_LINES || text->is_page) && !err->failed) {
		size_t length;
		char *line = take_line(stream, &length);

		if (line && text->is_page && systrace_skips_line(&text->page, line))
			continue;
		if (line && recognise(text, line, length, &preamble, err))
			return 0;
		if (line)
			pass_over(text, line, length, &preamble, err);
		/* Binary data need not ever hold a newline. */
		else if (stream->ended || (!text->is_page && memchr(stream->data + stream->start, 0,
								    stream_available(stream))))
			break;
		else
			stream_fill(stream, err);
	}
	return refuse(text, &preamble, err);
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
