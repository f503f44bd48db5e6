/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/iosnoop_cli/csv_view.h"

#include <stdio.h>

#include "base/text/digits.h"
#include "base/text/escape.h"
#include "render/times.h"

static struct csv_view *view_of(struct sink *sink)
{
	return container_of(sink, struct csv_view, table.sink);
}

static bool has_column(const struct csv_view *view, enum column column)
{
	const struct trace_info *info = view->table.sink.info;

	if (column == COLUMN_LOCAL_TIME && !view->table.has_basedate && !info->has_wall_clock)
		return false;
	if (column == COLUMN_START || column >= COLUMN_OFFSET)
		return !info->omits_start;
	return column != COLUMN_END || !info->omits_end;
}

static void settle_columns(struct csv_view *view)
{
	bool all = !view->column_count, has_start = false;

	for (uint32_t i = 0; i < view->column_count; i++) {
		enum column column = view->columns[i];

		has_start |= column == COLUMN_START;
		if (has_column(view, column))
			continue;
		error_set(view->table.sink.err, "the input has no %s column; %s",
			  column_names[column],
			  column == COLUMN_LOCAL_TIME && !view->table.sink.info->omits_start ?
				  "give --basedate" :
				  "make the log with iosnoop -ts");
	}
	for (enum column column = COLUMN_START; all && column < COLUMN_COUNT; column++) {
		if (has_column(view, column) &&
		    (column != COLUMN_LOCAL_TIME || view->table.has_basedate))
			view->columns[view->column_count++] = column;
	}
	/* As in iosnoop-tool, the start is there even if it was not asked for. */
	if (!all && !has_start && has_column(view, COLUMN_START)) {
		memmove(view->columns + 1, view->columns,
			view->column_count++ * sizeof(enum column));
		view->columns[0] = COLUMN_START;
	}
}

static void csv_start(struct sink *sink)
{
	struct csv_view *view = view_of(sink);

	settle_columns(view);
	for (uint32_t i = 0; i < view->column_count && !sink->err->failed; i++) {
		outbuf_puts(view->out, column_names[view->columns[i]]);
		if (i + 1 < view->column_count)
			outbuf_write(view->out, &view->separator, 1);
		else
			outbuf_puts(view->out, view->line_end);
	}
}

static COLD void format_cell(struct csv_cell *cell, const char *text, char separator)
{
	char escaped[2 * DEVICE_NAME_SIZE];
	char *p = cell->written;
	bool quoted;

	escape_into(escaped, sizeof(escaped), text, ESCAPE_TEXT);
	quoted = strchr(escaped, separator) || strchr(escaped, '"');
	p = put_text(p, quoted ? "\"" : "");
	/* A spreadsheet would take it for a formula. */
	p = put_text(p, *escaped && strchr("=+-@", *escaped) ? "'" : "");
	for (const char *from = escaped; *from; from++) {
		if (*from == '"')
			*p++ = '"';
		*p++ = *from;
	}
	cell->length = (size_t)(put_text(p, quoted ? "\"" : "") - cell->written);
	memcpy(cell->text, text, IO_COMM_SIZE);
	*put_text(cell->text, text) = '\0';
}

/* "text" has at least IO_COMM_SIZE bytes, and copies of constant size are inlined. */
static inline char *put_cell(char *p, struct csv_cell *cell, const char *text, char separator)
{
	if (memcmp(cell->text, text, IO_COMM_SIZE) != 0 ||
	    (text[IO_COMM_SIZE - 1] && strcmp(cell->text, text) != 0))
		format_cell(cell, text, separator);
	if (unlikely(cell->length > 32))
		return mempcpy(p, cell->written, cell->length);
	memcpy(p, cell->written, 32);
	return p + cell->length;
}

/* 8.300 becomes 8.3, and 8.000 becomes 8.0. */
static char *trim_zeros(char *end)
{
	while (end[-1] == '0' && end[-2] != '.')
		end--;
	return end;
}

static inline char *put_ms(char *p, uint64_t time_us)
{
	if (time_us >= 10000)
		return put_fixed(p, time_us, 3, 1000);
	put_few_digits(p + 1, (uint32_t)time_us, 4);
	p[0] = p[1];
	p[1] = '.';
	return p + 5;
}

static NOINLINE char *put_local_time(struct csv_view *view, char *p, const struct table_row *row)
{
	const struct table_sink *table = &view->table;
	uint64_t wall_ns = (uint64_t)row->start_us * NS_PER_US + table->sink.info->wall_offset_ns;
	int64_t time_us = table->has_basedate ? table->basedate_us + row->offset_us :
						(int64_t)(wall_ns / NS_PER_US);
	int64_t second = floor_div(time_us, US_PER_S);

	if (second != view->second || !view->second_text[0])
		calendar_text(view->second_text, second * US_PER_S, !table->has_basedate, "%F %T",
			      0);
	view->second = second;
	p = put_text(p, view->second_text);
	if (time_us == second * US_PER_S)
		return p;
	return put_digits(put_text(p, "."), (uint64_t)(time_us - second * US_PER_S), 6);
}

static inline char *put_column(struct csv_view *view, char *p, enum column column,
			       const struct table_row *row)
{
	switch (column) {
	case COLUMN_START:
		return trim_zeros(put_seconds_cached(p, row->start_us, &view->seconds));
	case COLUMN_END:
		return trim_zeros(put_seconds_cached(p, row->end_us, &view->seconds));
	case COLUMN_COMM:
		return put_cell(p, &view->comm, row->request->issuer->comm, view->separator);
	case COLUMN_PID:
		return put_u64_cached(p, row->request->issuer->tid, &view->pid);
	case COLUMN_TYPE:
		return put_text(p, row->request->type.text);
	case COLUMN_DEV:
		return put_cell(p, &view->dev, row->dev, view->separator);
	case COLUMN_BLOCK:
		return put_u64(p, row->request->sector);
	case COLUMN_BYTES:
		return put_u64_cached(p, row->request->bytes, &view->bytes);
	case COLUMN_LATENCY:
		return trim_zeros(put_ms(p, row->latency_us));
	case COLUMN_OFFSET:
		if (view->table.rows_read == 1)
			return put_text(p, "0");
		return trim_zeros(put_seconds_cached(p, row->offset_us, &view->offsets));
	default:
		return put_local_time(view, p, row);
	}
}

static FLATTEN void csv_request(struct sink *sink, const struct io_request *request)
{
	struct csv_view *view = view_of(sink);
	struct table_row row;
	char *p;

	if (!table_sink_row(&view->table, request, &row))
		return;
	p = outbuf_reserve(view->out);
	for (uint32_t i = 0; i < view->column_count; i++) {
		p = put_column(view, p, view->columns[i], &row);
		*p++ = view->separator;
	}
	outbuf_commit(view->out, put_text(p - 1, view->line_end));
}

void csv_view_init(struct csv_view *view, const struct table_sink *table, struct outbuf *out)
{
	static const struct sink_ops ops = { .start = csv_start, .request = csv_request };

	view->table = *table;
	view->table.sink.ops = &ops;
	view->out = out;
}
