/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part that the csv and plot sinks share: requests become rows, and rows are filtered. */
#ifndef BLKSNOOP_CMD_IOSNOOP_CLI_TABLE_SINK_H
#define BLKSNOOP_CMD_IOSNOOP_CLI_TABLE_SINK_H

#include "cmd/iosnoop_cli/table.h"
#include "model/sink.h"

struct table_sink {
	struct sink sink;
	struct table_filter filter;
	bool has_basedate;
	int64_t basedate_us; /* the first row's start, since 1970 in no zone */

	bool has_first;
	int64_t first_us;
	uint64_t rows_read, rows_passed;
	struct io_dev dev;
	char dev_text[DEVICE_NAME_SIZE];
};

/* Returns whether the row passes the filter. */
bool table_sink_row(struct table_sink *table, const struct io_request *request,
		    struct table_row *row);

#endif
