/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One row for each request, in iosnoop's columns or as JSON. */
#ifndef BLKSNOOP_CMD_IOSNOOP_VIEW_H
#define BLKSNOOP_CMD_IOSNOOP_VIEW_H

#include "base/digits.h"
#include "base/outbuf.h"
#include "model/sink.h"

struct iosnoop_view {
	struct sink sink;
	struct outbuf *out;
	bool show_start, show_end, json;
	enum io_origin origin;
	const char *banner; /* for live runs */

	/* Text that is kept while it repeats; the middle is COMM to DEV. */
	struct seconds_cache seconds;
	uint64_t bytes;
	size_t bytes_length;
	char bytes_text[24 + DIGITS_SLACK];
	struct io_task task;
	struct io_type type;
	struct io_dev dev;
	size_t task_length, middle_length;
	char middle[256];
};

/* The caller has zeroed it and set the options. */
void iosnoop_view_init(struct iosnoop_view *view, struct outbuf *out);

/* What perf-tools print as a live run ends. */
#define PERF_TOOLS_ENDING "\nEnding tracing...\n"

#endif
