/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table as CSV, with numbers written as Python writes them. */
#ifndef BLKSNOOP_CMD_IOSNOOP_CLI_CSV_VIEW_H
#define BLKSNOOP_CMD_IOSNOOP_CLI_CSV_VIEW_H

#include "base/outbuf.h"
#include "base/text/digits.h"
#include "cmd/iosnoop_cli/table_sink.h"

struct csv_view {
	struct table_sink table;
	struct outbuf *out;
	char separator;
	const char *line_end;
	enum column columns[COLUMN_COUNT];
	uint32_t column_count; /* 0 for all that the input has */

	/* A cell of text, kept while it repeats. */
	struct csv_cell {
		char text[DEVICE_NAME_SIZE];
		char written[4 * DEVICE_NAME_SIZE + 8];
		size_t length;
	} comm, dev;
	struct number_cache pid, bytes;
	struct seconds_cache seconds, offsets;
	int64_t second; /* that second_text shows */
	char second_text[48];
};

/* The caller has zeroed it and set the options. */
void csv_view_init(struct csv_view *view, const struct table_sink *table, struct outbuf *out);

#endif
