/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/table.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text/escape.h"
#include "render/units.h"

#define GAP_COLUMNS 2
#define LEAST_NAME_COLUMNS 8
#define SHARE_DECIMALS 4
#define ELLIPSIS "..."

struct cell {
	char text[CELL_SIZE];
};

static const void *row_at(const struct table *table, size_t index)
{
	return (const char *)table->rows + index * table->row_size;
}

static const void *field_of(const struct column *column, const void *row)
{
	return (const char *)row + column->offset;
}

static bool is_shown(const struct table *table, const struct column *column)
{
	return column->heading && (!column->part || column->part == table->part);
}

static bool is_aligned_left(const struct column *column)
{
	return column->kind == COLUMN_TEXT && !column->align_right;
}

static bool is_absent(const struct table *table, const struct column *column, const void *row)
{
	return column->is_absent && column->is_absent(row, table->context);
}

static const char *raw_text(const struct table *table, const struct column *column, const void *row,
			    char buffer[CELL_SIZE])
{
	return column->text ? column->text(row, table->context, buffer) : field_of(column, row);
}

static struct words number_words(uint64_t number)
{
	struct words words;

	snprintf(words.text, sizeof(words.text), "%" PRIu64, number);
	return words;
}

static struct words field_words(enum column_kind kind, const void *field)
{
	const struct ratio *ratio = field;
	const uint64_t *integer = field;
	const double *real = field;

	switch (kind) {
	case COLUMN_TEXT:
		break;
	case COLUMN_FLAG:
		return *(const bool *)field ? (struct words){ "yes" } : (struct words){ "no" };
	case COLUMN_ID:
		return number_words(*(const uint32_t *)field);
	case COLUMN_NUMBER:
		return number_words(*integer);
	case COLUMN_COUNT:
		return count_words(*integer);
	case COLUMN_BYTES:
		return size_words((double)*integer);
	case COLUMN_MEAN_BYTES:
		return size_words(ratio_value(*ratio));
	case COLUMN_BYTE_RATE:
		return size_words(*real);
	case COLUMN_REAL:
		return rate_words(*real);
	case COLUMN_LATENCY:
	case COLUMN_SECONDS:
		return duration_words(*integer);
	case COLUMN_SHARE:
		return share_words(ratio->part, ratio->whole);
	}
	return (struct words){ "" };
}

/* Drops characters from the start of a text, until it fits with an ellipsis in their place. */
static struct cell end_of(const char *text, size_t most, size_t (*length_of)(const char *))
{
	const char *mark = length_of(text) > most ? ELLIPSIS : "";
	struct cell cell;

	while (*text &&
	       (strlen(mark) + length_of(text) > most || (*mark && (*text & 0xc0) == 0x80)))
		text++;
	snprintf(cell.text, CELL_SIZE, "%s%s", mark, text);
	return cell;
}

/* Line 0 has the headings, and line 1 the first row. */
static struct cell cell_at(const struct table *table, const struct column *column, size_t line)
{
	const void *row = line ? row_at(table, line - 1) : NULL;
	char buffer[CELL_SIZE];
	struct cell cell;

	if (!line)
		snprintf(cell.text, CELL_SIZE, "%s", column->heading);
	else if (is_absent(table, column, row))
		snprintf(cell.text, CELL_SIZE, "-");
	else if (column->keeps_end)
		escape_into(
			cell.text, CELL_SIZE,
			end_of(raw_text(table, column, row, buffer), CELL_SIZE - 1, strlen).text,
			ESCAPE_TEXT);
	else if (column->kind == COLUMN_TEXT)
		escape_into(cell.text, CELL_SIZE, raw_text(table, column, row, buffer),
			    ESCAPE_TEXT);
	else
		snprintf(cell.text, CELL_SIZE, "%s",
			 field_words(column->kind, field_of(column, row)).text);
	return cell;
}

/* What does not fit is taken from the names, which are the widest left-aligned column. */
static void measure_columns(const struct table *table, size_t room, size_t *widths)
{
	size_t total = 0, *names = NULL, excess;

	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];

		if (!is_shown(table, column))
			continue;
		for (size_t line = 0; line <= table->row_count; line++)
			widths[i] = (size_t)max_u64(
				widths[i], text_columns(cell_at(table, column, line).text));
		total += widths[i] + GAP_COLUMNS;
		if (is_aligned_left(column) && (!names || widths[i] > *names))
			names = &widths[i];
	}
	excess = (size_t)sub_or_zero(total, room + GAP_COLUMNS);
	if (names && *names > LEAST_NAME_COLUMNS)
		*names = (size_t)max_u64(sub_or_zero(*names, excess), LEAST_NAME_COLUMNS);
}

/* Spaces are held back until text follows them, so that no line ends in one. */
static void write_text_line(const struct table *table, struct outbuf *out, size_t line,
			    size_t spaces, const size_t *widths)
{
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];
		struct cell cell;
		size_t padding;

		if (!is_shown(table, column))
			continue;
		cell = cell_at(table, column, line);
		if (column->keeps_end)
			cell = end_of(cell.text, widths[i], text_columns);
		padding = (size_t)sub_or_zero(widths[i], text_columns(cell.text));
		spaces += is_aligned_left(column) ? 0 : padding;
		if (*cell.text) {
			outbuf_repeat(out, ' ', spaces);
			outbuf_write(out, cell.text, text_prefix(cell.text, widths[i]));
			spaces = 0;
		}
		spaces += GAP_COLUMNS + (is_aligned_left(column) ? padding : 0);
	}
	outbuf_puts(out, "\n");
}

void table_write_text(const struct table *table, struct outbuf *out, const char *label,
		      size_t indent, size_t width)
{
	size_t widths[TABLE_COLUMNS_MAX] = { 0 };

	measure_columns(table, (size_t)sub_or_zero(width, indent), widths);
	outbuf_puts(out, label);
	write_text_line(table, out, 0, (size_t)sub_or_zero(indent, strlen(label)), widths);
	for (size_t line = 1; line <= table->row_count; line++)
		write_text_line(table, out, line, indent, widths);
}

void table_write_html(const struct table *table, struct outbuf *out)
{
	outbuf_puts(out, "<table>\n");
	for (size_t line = 0; line <= table->row_count; line++) {
		const char *tag = line ? "td" : "th";

		outbuf_puts(out, "<tr>");
		for (size_t i = 0; i < table->column_count; i++) {
			const struct column *column = &table->columns[i];

			if (!is_shown(table, column))
				continue;
			outbuf_printf(out, "<%s%s>", tag,
				      is_aligned_left(column) ? " class=\"l\"" : "");
			escape_write(out, cell_at(table, column, line).text, ESCAPE_XML);
			outbuf_printf(out, "</%s>", tag);
		}
		outbuf_puts(out, "</tr>\n");
	}
	outbuf_puts(out, "</table>");
}

static void write_json_value(const struct table *table, const struct column *column,
			     const void *row, struct json *json)
{
	const void *field = field_of(column, row);
	const struct ratio *ratio = field;
	const uint64_t *integer = field;
	const char *key = column->key;
	char buffer[CELL_SIZE];

	switch (column->kind) {
	case COLUMN_TEXT:
		json_string(json, key, raw_text(table, column, row, buffer));
		break;
	case COLUMN_FLAG:
		json_bool(json, key, *(const bool *)field);
		break;
	case COLUMN_ID:
		json_u64(json, key, *(const uint32_t *)field);
		break;
	case COLUMN_NUMBER:
	case COLUMN_COUNT:
	case COLUMN_BYTES:
		json_u64(json, key, *integer);
		break;
	case COLUMN_MEAN_BYTES:
		json_u64(json, key, div_round(ratio->part, max_u64(ratio->whole, 1)));
		break;
	case COLUMN_BYTE_RATE:
	case COLUMN_REAL:
		json_real(json, key, *(const double *)field, column->decimals);
		break;
	case COLUMN_LATENCY:
		json_ns_as_us(json, key, *integer);
		break;
	case COLUMN_SECONDS:
		json_ns_as_seconds(json, key, *integer);
		break;
	case COLUMN_SHARE:
		json_real(json, key, ratio_value(*ratio), SHARE_DECIMALS);
		break;
	}
}

void table_write_json_members(const struct table *table, size_t row, struct json *json)
{
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];

		if (!column->key)
			continue;
		if (!column->never_null && is_absent(table, column, row_at(table, row)))
			json_null(json, column->key);
		else
			write_json_value(table, column, row_at(table, row), json);
	}
}

void table_write_json_row(const struct table *table, size_t row, struct json *json, const char *key)
{
	json_open(json, key, '{');
	table_write_json_members(table, row, json);
	json_close(json, '}');
}

void table_write_json(const struct table *table, struct json *json, const char *key)
{
	json_open(json, key, '[');
	for (size_t row = 0; row < table->row_count; row++)
		table_write_json_row(table, row, json, NULL);
	json_close(json, ']');
}
