/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the rows that iosnoop and biosnoop print. */
#ifndef BLKSNOOP_IMPORT_TOOL_LOG_H
#define BLKSNOOP_IMPORT_TOOL_LOG_H

#include "base/stream.h"
#include "import/log_columns.h"
#include "import/scan.h"
#include "model/source.h"
#include "model/task_table.h"

/* The columns for task, type and device, which mostly repeat those of the last row. */
struct log_middle {
	char text[64];
	size_t length;
	bool empty; /* the request has no bytes, which bears on its type */
	struct io_task task;
	const struct io_task *shared_task; /* NULL until a whole row has been read with it */
	struct io_type type;
	struct io_dev dev;
};

struct tool_log {
	struct log_columns columns;
	uint32_t decimals; /* of the last row's latency */
	uint64_t day_ns, last_end_ns;
	struct log_middle middle;
	struct task_table tasks;
	/* A ring that holds the latest tasks, so that those of a batch outlive it. */
	const struct io_task *batch_tasks[BATCH_SIZE];
	uint32_t batch_tasks_added;
};

enum log_guess {
	LOG_NO_ROW,
	LOG_GUESSED,
	LOG_ONE_TIME, /* a row of iosnoop, with either a start or an end */
};

/* Takes the columns from a row, for a log that has lost its header. */
enum log_guess tool_log_guess_columns(struct tool_log *log, const char *line, size_t length,
				      struct error *err);
/* Whether the line ends as any row does, for rows that come before their header. */
bool tool_log_resembles_row(const char *line, size_t length);
enum line_result tool_log_read(struct tool_log *log, const struct stream *stream, const char *line,
			       size_t length, struct trace_info *info, struct io_request *request,
			       struct error *err);
void tool_log_free(struct tool_log *log);

#endif
