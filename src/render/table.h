/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Prints an array of structs as text, HTML or JSON, all from one description of its columns:
 *
 *	static const struct column columns[] = {
 *		{ "name", "comm", COLUMN_FIELD(struct job, comm, TEXT) },
 *		{ "worst", "worst_us", COLUMN_FIELD(struct job, worst_ns, LATENCY) },
 *		{ NULL, "bytes", COLUMN_FIELD(struct job, bytes, BYTES) },
 *	};
 *	struct table table = TABLE_OF(columns, jobs, job_count);
 */
#ifndef BLKSNOOP_RENDER_TABLE_H
#define BLKSNOOP_RENDER_TABLE_H

#include <stddef.h>

#include "render/json.h"
#include "stats/ratio.h"

/* With a value as people see it, and as JSON has it. */
enum column_kind {
	COLUMN_TEXT,	   /* escaped as each form needs, and aligned left */
	COLUMN_FLAG,	   /* yes      true */
	COLUMN_ID,	   /* 1234     1234 */
	COLUMN_NUMBER,	   /* 1234     1234 */
	COLUMN_COUNT,	   /* 1,234    1234 */
	COLUMN_BYTES,	   /* 4 KiB    4096 */
	COLUMN_MEAN_BYTES, /* 4 KiB    4096 */
	COLUMN_BYTE_RATE,  /* 4 KiB    4096 */
	COLUMN_REAL,	   /* 12.3     12.345, to the column's decimals */
	COLUMN_LATENCY,	   /* 1.5 ms   1500, from nanoseconds */
	COLUMN_SECONDS,	   /* 1.5 ms   0.001500, from nanoseconds */
	COLUMN_SHARE,	   /* 42%      0.4200 */
};

#define COLUMN_TYPE_TEXT char *
#define COLUMN_TYPE_FLAG bool
#define COLUMN_TYPE_ID uint32_t
#define COLUMN_TYPE_NUMBER uint64_t
#define COLUMN_TYPE_COUNT uint64_t
#define COLUMN_TYPE_BYTES uint64_t
#define COLUMN_TYPE_MEAN_BYTES struct ratio
#define COLUMN_TYPE_BYTE_RATE double
#define COLUMN_TYPE_REAL double
#define COLUMN_TYPE_LATENCY uint64_t
#define COLUMN_TYPE_SECONDS uint64_t
#define COLUMN_TYPE_SHARE struct ratio

/* A column that shows a member of the row. It compiles only if the member has the kind's type. */
#define COLUMN_FIELD(type, member, KIND)                                                  \
	.kind = COLUMN_##KIND, .offset = _Generic(((type *)0)->member, COLUMN_TYPE_##KIND \
						  : offsetof(type, member))

/* Longer text is cut, except in JSON. */
#define CELL_SIZE 256

struct column {
	const char *heading; /* NULL leaves it out of text and HTML */
	const char *key;     /* NULL leaves it out of JSON */
	enum column_kind kind;
	int decimals;
	size_t offset;
	/* For text that is no array in the row. It may be built in the buffer. */
	const char *(*text)(const void *row, const void *context, char buffer[CELL_SIZE]);
	/* Where this says so, people see "-", and JSON has null unless "never_null". */
	bool (*is_absent)(const void *row, const void *context);
	bool never_null;
	bool align_right; /* although it is text */
	bool keeps_end;	  /* if it must be cut: of a long path, the end says most */
	/* People see a wide table in parts, numbered from 1. Columns of part 0 are in all. */
	uint32_t part;
};

#define TABLE_COLUMNS_MAX 32

struct table {
	const struct column *columns;
	size_t column_count; /* at most TABLE_COLUMNS_MAX */
	const void *rows;
	size_t row_size, row_count;
	const void *context; /* for the columns' functions */
	uint32_t part;	     /* which to show */
};

#define TABLE_OF(column_array, first_row, count)                   \
	((struct table){ .columns = (column_array),                \
			 .column_count = ARRAY_SIZE(column_array), \
			 .rows = (first_row),                      \
			 .row_size = sizeof(*(first_row)),         \
			 .row_count = (count) })

/* The label goes in the indent of the headings. Names are cut to keep lines within "width". */
void table_write_text(const struct table *table, struct outbuf *out, const char *label,
		      size_t indent, size_t width);
/* A <table> element. Cells that are aligned left have the class "l". */
void table_write_html(const struct table *table, struct outbuf *out);
/* An array with an object for each row. */
void table_write_json(const struct table *table, struct json *json, const char *key);
/* The members of one row, in an object that is open. */
void table_write_json_members(const struct table *table, size_t row, struct json *json);
/* The object of one row. */
void table_write_json_row(const struct table *table, size_t row, struct json *json,
			  const char *key);

#endif
