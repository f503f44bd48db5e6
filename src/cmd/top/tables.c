/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/top/tables.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text/escape.h"
#include "render/paragraph.h"
#include "render/prose.h"
#include "render/table.h"
#include "render/times.h"
#include "report/section.h"

/* What a device's line needs beside its name and its sparkline. */
#define FIGURES_WIDTH 62
#define SPARKLINE_LEAST 7
#define PROSE_WIDTH_LEAST 20
#define PROSE_WIDTH_MOST 120
/* Each level of a sparkline is four times the one below. */
#define SPARKLINE_LOWEST_NS (100 * NS_PER_US)
#define SPARKLINE_LEVELS 8
/* The part of the table of devices that only the screen has. */
#define WITH_SPARKLINE 1

struct context {
	const struct top_view *view;
	uint32_t sparkline_width;
};

static bool lacks_rates(const void *row, const void *context)
{
	const struct top_frame *frame = ((const struct context *)context)->view->frame;

	(void)row;
	return !frame->is_complete || !frame->length_ns;
}

static bool is_idle(const void *row, const void *context)
{
	(void)context;
	return !((const struct top_line *)row)->load.count;
}

static bool has_no_stall(const void *row, const void *context)
{
	(void)context;
	return !((const struct top_line *)row)->stall_ns;
}

static bool has_none_stuck(const void *row, const void *context)
{
	(void)context;
	return !((const struct top_line *)row)->stuck;
}

static bool has_no_ceiling(const void *row, const void *context)
{
	(void)context;
	return ((const struct top_line *)row)->ceiling.kind == CEILING_NONE;
}

static const char *spark(uint64_t latency_ns, bool is_utf8)
{
	static const char *const marks[2][SPARKLINE_LEVELS] = {
		{ "_", ".", ":", "-", "=", "+", "*", "#" },
		{ "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	};
	uint32_t level = 0;

	if (!latency_ns || latency_ns == TOP_UNKNOWN_NS)
		return latency_ns ? "?" : " ";
	while (level < SPARKLINE_LEVELS - 1 && latency_ns > SPARKLINE_LOWEST_NS << (2 * level))
		level++;
	return marks[is_utf8][level];
}

static const char *sparkline_text(const void *row, const void *of, char buffer[CELL_SIZE])
{
	const struct context *context = of;
	const struct top_line *line = row;
	char *end = buffer;

	_Static_assert(TOP_HISTORY * sizeof("█") < CELL_SIZE, "a sparkline fits in a cell");
	for (uint32_t i = TOP_HISTORY - context->sparkline_width; i < TOP_HISTORY; i++)
		end = stpcpy(end, spark(line->history_ns[i], context->view->is_utf8));
	return buffer;
}

static const char *state_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	static const char *const ceilings[] = { [CEILING_IOPS] = "IOPS ceiling",
						[CEILING_BANDWIDTH] = "byte ceiling",
						[CEILING_EITHER] = "ceiling" };
	const struct top_line *line = row;

	(void)context;
	switch (line->state) {
	case TOP_FINE:
		return "";
	case TOP_SLOW:
		return "slow";
	case TOP_STALL:
		snprintf(buffer, CELL_SIZE, "stall %s", duration_words(line->stall_ns).text);
		break;
	case TOP_CEILING:
		return ceilings[line->ceiling.kind];
	case TOP_ERRORS:
		snprintf(buffer, CELL_SIZE, "%s error%s", count_words(line->errors).text,
			 plural(line->errors));
		break;
	case TOP_STUCK:
		snprintf(buffer, CELL_SIZE, "stuck %s%s", line->stuck_before_start ? ">" : "",
			 duration_words(line->stuck_ns).text);
		break;
	}
	return buffer;
}

static const char *state_name(const void *row, const void *context, char buffer[CELL_SIZE])
{
	static const char *const names[] = {
		"none", "slow", "stall", "ceiling", "errors", "stuck"
	};

	(void)context;
	snprintf(buffer, CELL_SIZE, "%s", names[((const struct top_line *)row)->state]);
	return buffer;
}

#define LINE(member, KIND) COLUMN_FIELD(struct top_line, member, KIND)

/* Headings are padded, so that the columns keep their places from one interval to the next. */
static const struct column device_columns[] = {
	{ "device", "name", LINE(name, TEXT) },
	{ NULL, "dev", LINE(number, TEXT) },
	{ NULL, "count", LINE(load.count, COUNT) },
	{ NULL, "bytes", LINE(load.bytes, BYTES) },
	{ NULL, "read_bytes", LINE(load.read_bytes, BYTES) },
	{ NULL, "write_bytes", LINE(load.write_bytes, BYTES) },
	{ "   IOPS", "iops", LINE(load.iops, REAL), .decimals = 1, .is_absent = lacks_rates },
	{ "  bytes/s", "bytes_per_s", LINE(load.bytes_per_s, BYTE_RATE), .is_absent = lacks_rates },
	{ "    p50", "p50_us", LINE(p50_ns, LATENCY), .is_absent = is_idle },
	{ "    p99", "p99_us", LINE(load.p99_ns, LATENCY), .is_absent = is_idle },
	{ NULL, "max_us", LINE(max_ns, LATENCY), .is_absent = is_idle },
	{ "depth", "depth", LINE(depth, REAL), .decimals = 3, .is_absent = lacks_rates },
	{ "history", NULL, .text = sparkline_text, .align_right = true, .part = WITH_SPARKLINE },
	{ "state", NULL, .text = state_text },
	{ NULL, "state", .text = state_name },
	{ NULL, "stall_us", LINE(stall_ns, LATENCY), .is_absent = has_no_stall },
	{ NULL, "ceiling_iops", LINE(ceiling.iops, REAL), .decimals = 1,
	  .is_absent = has_no_ceiling },
	{ NULL, "ceiling_bytes_per_s", LINE(ceiling.bytes_per_s, BYTE_RATE),
	  .is_absent = has_no_ceiling },
	{ NULL, "errors", LINE(errors, COUNT) },
	{ NULL, "stuck", LINE(stuck, COUNT) },
	{ NULL, "stuck_us", LINE(stuck_ns, LATENCY), .is_absent = has_none_stuck },
	{ NULL, "stuck_before_start", LINE(stuck_before_start, FLAG) },
};

static bool has_no_pid(const void *row, const void *context)
{
	(void)context;
	return !((const struct top_row *)row)->pid;
}

static bool has_no_cgroup(const void *row, const void *context)
{
	(void)context;
	return !((const struct top_row *)row)->cgroup[0];
}

static bool has_no_p99(const void *of, const void *context)
{
	const struct top_row *row = of;

	(void)context;
	return row->is_remainder || !row->load.count;
}

#define ROW(member, KIND) COLUMN_FIELD(struct top_row, member, KIND)

/* The first three stand in this order for tables_write_rows(), which sets their headings. */
static const struct column row_columns[] = {
	{ NULL, "name", ROW(name, TEXT) },
	{ NULL, "pid", ROW(pid, ID), .is_absent = has_no_pid },
	{ NULL, "cgroup", ROW(cgroup, TEXT), .is_absent = has_no_cgroup },
	{ NULL, "remainder", ROW(is_remainder, FLAG) },
	{ NULL, "count", ROW(load.count, COUNT) },
	{ NULL, "read_bytes", ROW(load.read_bytes, BYTES) },
	{ NULL, "write_bytes", ROW(load.write_bytes, BYTES) },
	{ "share", NULL, ROW(share, SHARE) },
	{ "   IOPS", NULL, ROW(load.iops, REAL), .is_absent = lacks_rates },
	{ "   read/s", NULL, ROW(load.read_bytes_per_s, BYTE_RATE), .is_absent = lacks_rates },
	{ "  write/s", NULL, ROW(load.write_bytes_per_s, BYTE_RATE), .is_absent = lacks_rates },
	{ "    p99", "p99_us", ROW(load.p99_ns, LATENCY), .is_absent = has_no_p99 },
};

/* What the rows' figures need, from "share" on, and the same for the PID. */
#define ROW_FIGURES_WIDTH 48
#define PID_WIDTH 9
/* The least that the first column takes, where there is room. */
#define NAME_WIDTH 23
#define PATH_WIDTH 52
/* A narrower screen does not show each process's cgroup. */
#define CGROUP_LEAST_WIDTH 110

void tables_write_title(const struct top_view *view, struct outbuf *out)
{
	const struct top_frame *frame = view->frame;
	char time[TIME_TEXT_SIZE];

	if (view->info->has_wall_clock)
		outbuf_printf(out, "%s  ",
			      wall_time_text(time, view->info, frame->end_ns, "%T", 0));
	outbuf_printf(out, "+%.3f s  ", (double)frame->elapsed_ns / (double)NS_PER_S);
	if (!frame->is_complete)
		outbuf_puts(out, "events were lost, so rates are not known\n");
	else
		outbuf_printf(out, "%s request%s and %s in %s\n",
			      count_words(frame->total.count).text, plural(frame->total.count),
			      size_words((double)frame->total.bytes).text,
			      duration_words(frame->length_ns).text);
}

void tables_write_diagnosis(const struct top_view *view, uint32_t most, struct outbuf *out)
{
	const struct diagnosis *diagnosis = &view->frame->diagnosis;
	uint32_t count = section_diagnosis_paragraph_count(diagnosis);
	size_t width = (size_t)max_u64(min_u64(view->width, PROSE_WIDTH_MOST), PROSE_WIDTH_LEAST);

	for (uint32_t i = 0; i < min_u64(count, most); i++)
		paragraph_write_within(out, "*", 2, width,
				       section_diagnosis_paragraph(diagnosis, i).text);
}

void tables_write_devices(const struct top_view *view, uint32_t most, struct outbuf *out)
{
	const struct top_frame *frame = view->frame;
	struct table table =
		TABLE_OF(device_columns, frame->lines, (size_t)min_u64(frame->line_count, most));
	struct context context = { .view = view };
	uint64_t name_width = strlen("device");

	for (size_t i = 0; i < table.row_count; i++)
		name_width = max_u64(name_width, strlen(frame->lines[i].name));
	context.sparkline_width = (uint32_t)min_u64(
		sub_or_zero(view->width, name_width + FIGURES_WIDTH), TOP_HISTORY);
	if (view->has_sparklines && context.sparkline_width >= SPARKLINE_LEAST)
		table.part = WITH_SPARKLINE;
	table.context = &context;
	table_write_text(&table, out, "", 0, SIZE_MAX / 2);
}

/* Paths differ at their ends, so it is the start that goes. Words before it stay, if they can. */
static void shorten_path(char *name, size_t width)
{
	char escaped[ESCAPE_GROWTH * CGROUP_PATH_SIZE];
	size_t length = escape_into(escaped, sizeof(escaped), name, ESCAPE_TEXT);
	size_t words = strcspn(name, "/."),
	       kept = words < width / 2 && words < NAME_WIDTH ? words : 0;
	const char *tail = escaped + sub_or_zero(length, CELL_SIZE - kept - sizeof("..."));

	if (tail == escaped && text_columns(tail) <= width)
		return;
	while (*tail &&
	       ((*tail & 0xc0) == 0x80 || kept + strlen("...") + text_columns(tail) > width))
		tail++;
	stpcpy(stpcpy(name + kept, "..."), tail);
}

/* Without the scheduler's events, a request's time need not be anybody's loss. */
static uint32_t most_waiters(const struct top_view *view, uint32_t most)
{
	return view->info->features & TRACE_SLEEPS ? most : 0;
}

static void write_loads(const struct top_view *view, uint32_t most, struct outbuf *out,
			struct error *err)
{
	struct top_rows rows = frame_pick_rows(view->frame, view->grouping, view->order, most, err);
	bool by_process = view->grouping == TOP_BY_PROCESS;
	bool has_paths = view->grouping == TOP_BY_FILE || view->grouping == TOP_BY_CGROUP;
	bool has_cgroups = by_process && (view->info->features & TRACE_CAUSES) &&
			   view->width >= CGROUP_LEAST_WIDTH;
	struct column columns[ARRAY_SIZE(row_columns)];
	struct table table = TABLE_OF(columns, rows.list, rows.count);
	size_t room =
		(size_t)sub_or_zero(view->width, ROW_FIGURES_WIDTH + (by_process ? PID_WIDTH : 0));
	char heading[CELL_SIZE];

	memcpy(columns, row_columns, sizeof(columns));
	snprintf(heading, sizeof(heading), "%-*s",
		 (int)min_u64(room, has_paths ? PATH_WIDTH : NAME_WIDTH),
		 top_grouping_names[view->grouping]);
	columns[0].heading = heading;
	columns[1].heading = by_process ? "    PID" : NULL;
	columns[2].heading = has_cgroups ? "cgroup" : NULL;
	for (uint32_t i = 0; i < rows.count; i++) {
		if (has_cgroups)
			shorten_path(rows.list[i].cgroup, room - NAME_WIDTH - 2);
		if (has_paths)
			shorten_path(rows.list[i].name, (size_t)max_u64(room, 8));
	}
	table.context = &(struct context){ .view = view };
	table_write_text(&table, out, "", 0, view->width - 1);
	free(rows.list);
}

void tables_write_rows(const struct top_view *view, uint32_t most, struct outbuf *out,
		       struct error *err)
{
	struct table waiters = section_time_lost_table(&view->frame->diagnosis.time_lost,
						       most_waiters(view, most));

	if (view->grouping == TOP_BY_WAITER)
		table_write_text(&waiters, out, "", 0, view->width - 1);
	else
		write_loads(view, most, out, err);
}

void tables_write_json(const struct top_view *view, uint32_t most, struct outbuf *out,
		       struct error *err)
{
	const struct top_frame *frame = view->frame;
	struct top_rows rows = frame_pick_rows(frame, view->grouping, view->order, most, err);
	struct table device_table = TABLE_OF(device_columns, frame->lines, frame->line_count);
	struct table row_table = TABLE_OF(row_columns, rows.list, rows.count);
	struct context context = { .view = view };
	struct json json = { .out = out };
	char time[TIME_TEXT_SIZE];

	device_table.context = row_table.context = &context;
	json_open(&json, NULL, '{');
	json_ns_as_seconds(&json, "time_s", frame->elapsed_ns);
	json_string_or_null(&json, "time",
			    view->info->has_wall_clock ?
				    iso_time_text(time, view->info, frame->end_ns, 3) :
				    NULL);
	json_ns_as_seconds(&json, "interval_s", frame->length_ns);
	json_bool(&json, "complete", frame->is_complete);
	json_string(&json, "by", top_grouping_names[view->grouping]);
	json_string_or_null(&json, "caveat", top_view_caveat(view));
	section_diagnosis_write_json(&json, &frame->diagnosis);
	table_write_json(&device_table, &json, "devices");
	if (view->grouping == TOP_BY_WAITER)
		section_time_lost_write_json(&json, "rows", &frame->diagnosis.time_lost,
					     most_waiters(view, most));
	else
		table_write_json(&row_table, &json, "rows");
	json_close(&json, '}');
	free(rows.list);
}

const char *top_view_caveat(const struct top_view *view)
{
	uint32_t features = view->info->features;

	if (view->grouping == TOP_BY_PROCESS && !(features & TRACE_CAUSES))
		return "causes are not in this trace, so each request goes to its owner";
	if (view->grouping == TOP_BY_CGROUP && !(features & TRACE_CAUSES))
		return "cgroups are not in this trace";
	if (view->grouping == TOP_BY_FILE && !(features & TRACE_FILES))
		return "files are not in this trace";
	if (view->grouping == TOP_BY_WAITER && !(features & TRACE_SLEEPS))
		return "blocked time is not in this trace";
	return NULL;
}
