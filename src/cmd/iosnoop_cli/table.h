/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A request as a row of iosnoop-cli's table, and the filters on such rows. */
#ifndef BLKSNOOP_CMD_IOSNOOP_CLI_TABLE_H
#define BLKSNOOP_CMD_IOSNOOP_CLI_TABLE_H

#include "track/selection.h"

enum column {
	COLUMN_START,
	COLUMN_END,
	COLUMN_COMM,
	COLUMN_PID,
	COLUMN_TYPE,
	COLUMN_DEV,
	COLUMN_BLOCK,
	COLUMN_BYTES,
	COLUMN_LATENCY,
	COLUMN_OFFSET,
	COLUMN_LOCAL_TIME,
	COLUMN_COUNT,
};

extern const char *const column_names[COLUMN_COUNT];
#define COLUMN_LIST "STARTs ENDs COMM PID TYPE DEV BLOCK BYTES LATms STARTs_DIFF"

/* Ignores case. COLUMN_COUNT if there is none. */
enum column column_find(const char *name, size_t length);

struct table_row {
	const struct io_request *request;
	const char *dev;
	int64_t start_us, end_us;
	int64_t offset_us;   /* from the start of the input's first row */
	uint64_t latency_us; /* rounded as its column shows it */
};

struct word_list {
	char **words;
	uint32_t count;
};

/* A zeroed struct passes every row. */
struct table_filter {
	struct word_list commands, types;
	struct selection selection; /* for its devices and process IDs */
	bool has_since, has_until;
	int64_t since_us, until_us;
};

bool table_filter_passes(const struct table_filter *filter, const struct table_row *row);

#endif
