/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the rows that iosnoop and biosnoop print. Their header says which columns there are. */
#ifndef BLKSNOOP_FORMATS_TOOL_LOG_H
#define BLKSNOOP_FORMATS_TOOL_LOG_H

#include "formats/scan.h"
#include "formats/stream.h"
#include "model/source.h"

struct tool_log {
	bool is_biosnoop;
	bool has_start, has_end;
	bool time_of_day; /* the end is HH:MM:SS.ffffff */
	bool has_pattern, has_queue;
	uint32_t decimals; /* of the last row's latency */
	uint64_t day_ns, last_end_ns;

	/* The last row's disk. */
	char disk[DEVICE_NAME_SIZE];
	struct io_dev dev;
	bool has_disk;
};

/* If the line is a header, takes the columns from it. */
bool tool_log_read_header(struct tool_log *log, const char *line);
/* Says what a log with these columns can supply. */
void tool_log_describe(const struct tool_log *log, struct trace_info *info);
enum line_result tool_log_read(struct tool_log *log, const struct stream *stream, const char *line,
			       size_t length, struct trace_info *info, struct io_request *request,
			       struct error *err);

#endif
