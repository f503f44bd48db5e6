/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the default text of blkparse and btrace, and that of ftrace's blk tracer. */
#ifndef BLKSNOOP_IMPORT_BLKPARSE_H
#define BLKSNOOP_IMPORT_BLKPARSE_H

#include "base/containers/map.h"
#include "base/stream.h"
#include "import/trace_fields.h"

/* A zeroed struct is ready. */
struct blkparse {
	struct map makes_requests; /* by device; 0 while only its bios have been seen */
	bool saw_summary;	   /* since the caller last cleared this */
	bool of_blk_tracer;
	bool saw_error_column;
};

bool blkparse_recognises(const char *line);
bool blkparse_is_of_blk_tracer(const char *line);
/* Whether it has a range and then brackets, whatever became of its start and its end. */
bool blkparse_resembles_event(const char *line);
enum line_result blkparse_read(struct blkparse *parser, const struct stream *stream,
			       struct trace_line *line, struct io_event *event, struct error *err);
void blkparse_free(struct blkparse *parser);

#endif
