/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads events as tracefs, trace-cmd report, perf script, atrace and Perfetto print them. */
#ifndef BLKSNOOP_IMPORT_TRACE_TEXT_H
#define BLKSNOOP_IMPORT_TRACE_TEXT_H

#include "base/stream.h"
#include "import/overlap.h"
#include "import/trace_fields.h"

/* What stands before a timestamp, which is never nothing, and mostly repeats from line to line. */
struct line_context {
	char text[64];
	size_t length;
	uint32_t tid, pid;
};

/* A zeroed struct is ready. */
struct trace_text {
	bool from_trace_cmd; /* so a line may start with the name of an instance */
	bool saw_header;     /* since the caller last cleared this */
	struct overlap overlap;
	struct io_type_cache types;
	struct line_context context;
};

/* Whether only trace text has such a line. */
bool trace_text_recognises(const char *line, size_t length);
enum line_result trace_text_read(struct trace_text *text, const struct stream *stream,
				 struct trace_line *line, struct io_event *event,
				 struct error *err);
bool trace_text_is_header(const char *line);
/* Reads what stands before the colon that follows a timestamp. */
bool trace_text_read_context(const char *line, const char *colon, uint64_t *time_ns, uint32_t *tid);
/* Whether it seems to hold an event that is followed, in whatever form. */
bool trace_text_names_event(const char *line);
/* Reads any tool's mark for lost events. */
bool loss_mark_read(const char *line, struct io_event *event);

#endif
