/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/causes_chart.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "render/rate_axis.h"

#define TITLE_HEIGHT 36
#define PLOT_HEIGHT 130
#define AXIS_HEIGHT 34
#define KEY_COLUMNS 2
#define KEY_LINE_HEIGHT 20
#define SWATCH 11
#define WAIT_COLOUR 0xc0241c

/* The last is for all further causes together. */
static const uint32_t colours[] = { 0x0072b2, 0xe69f00, 0x009e73, 0xd55e00,
				    0xcc79a7, 0x56b4e9, 0x999999 };
#define BANDS_MAX ((uint32_t)ARRAY_SIZE(colours))

struct chart {
	const struct loads_summary *causes;
	const char *disk; /* NULL beneath that disk's heading */
	uint32_t bands;
	struct time_axis time;
	struct rate_axis rate;
};

static struct prose band_name(const struct chart *chart, uint32_t band)
{
	const struct cause_name *cause = &chart->causes->list[band].cause;
	struct prose prose = { "" };

	if (band + 1 == chart->bands && chart->causes->count > chart->bands)
		return (struct prose){ "(others)" };
	prose_add(&prose, "%s", name_words(cause_name_text(cause)).text);
	if (cause->pid)
		prose_add(&prose, " (%" PRIu32 ")", cause->pid);
	return prose;
}

/* The rate of the bands below this one. */
static double rate_below(const struct chart *chart, uint32_t band, uint32_t column)
{
	uint32_t rows = band == chart->bands ? chart->causes->count : band;
	double sum = 0;

	for (uint32_t i = 0; i < rows; i++) {
		const struct load_columns *columns = &chart->causes->list[i].columns;

		sum += chart->rate.bandwidth ? columns->bytes[column] : columns->requests[column];
	}
	return sum * (double)NS_PER_S / (double)chart->causes->column_ns;
}

static double column_x(const struct chart *chart, uint32_t column)
{
	double time_us = column * (double)chart->causes->column_ns / (double)NS_PER_US;

	return chart->rate.box.x +
	       floor(chart->rate.box.width * fmin(time_us / (double)chart->time.end_us, 1));
}

static double highest_rate(const struct chart *chart)
{
	double highest = 0;

	for (uint32_t column = 0; column < LOAD_COLUMNS; column++)
		highest = fmax(highest, rate_below(chart, chart->bands, column));
	return highest;
}

static void draw_band(const struct chart *chart, struct canvas *canvas, uint32_t band)
{
	for (uint32_t column = 0; column < LOAD_COLUMNS; column++) {
		double low = rate_below(chart, band, column),
		       high = rate_below(chart, band + 1, column);
		double x = column_x(chart, column), y = rate_axis_y(&chart->rate, high);
		struct prose tip;

		if (y >= rate_axis_y(&chart->rate, low))
			continue;
		tip = band_name(chart, band);
		prose_add(&tip, ": %s", rate_axis_prose(&chart->rate, high - low).text);
		canvas->ops->cell(canvas,
				  (struct box){ x, y, fmax(column_x(chart, column + 1) - x, 1),
						rate_axis_y(&chart->rate, low) - y },
				  colours[band], 1, tip.text);
	}
}

static void draw_key(const struct chart *chart, struct canvas *canvas, uint32_t band)
{
	uint32_t line = band / KEY_COLUMNS;
	double x = chart->rate.box.x + (band % KEY_COLUMNS) * chart->rate.box.width / KEY_COLUMNS;
	double y = TITLE_HEIGHT + PLOT_HEIGHT + AXIS_HEIGHT + (line + 0.5) * KEY_LINE_HEIGHT;

	canvas->ops->fill(canvas, (struct box){ x, y - SWATCH / 2.0, SWATCH, SWATCH },
			  colours[band]);
	canvas->ops->text(canvas, x + SWATCH + 4, y, ANCHOR_START, band_name(chart, band).text);
}

static void write_picture(struct chart *chart, bool has_key, struct outbuf *out, uint32_t width,
			  struct error *err)
{
	uint32_t key_lines = has_key ? (chart->bands + KEY_COLUMNS - 1) / KEY_COLUMNS : 0;
	struct canvas *canvas = svg_canvas_create(
		out, width, TITLE_HEIGHT + PLOT_HEIGHT + AXIS_HEIGHT + key_lines * KEY_LINE_HEIGHT,
		true, err);
	struct prose title = { "" };

	if (!canvas)
		return;
	prose_add(&title, "%s%s%s each second, by cause",
		  chart->rate.bandwidth ? "Bytes" : "Requests", chart->disk ? " on " : "",
		  chart->disk ? chart->disk : "");
	rate_axis_place(&chart->rate, canvas, TITLE_HEIGHT, PLOT_HEIGHT);
	canvas->ops->text(canvas, chart->rate.box.x, TITLE_HEIGHT / 2.0, ANCHOR_START, title.text);
	rate_axis_draw(&chart->rate, canvas, highest_rate(chart));
	for (uint32_t band = 0; band < chart->bands; band++) {
		draw_band(chart, canvas, band);
		if (key_lines)
			draw_key(chart, canvas, band);
	}
	time_axis_draw(&chart->time, canvas, chart->rate.box);
	canvas->ops->finish(canvas, err);
}

static struct time_axis time_axis_of(const struct report_summary *summary)
{
	return (struct time_axis){
		.end_us = (int64_t)max_u64(summary->duration_ns / NS_PER_US, 1),
		.bin_us = 1,
		.has_clock = summary->info.has_wall_clock,
		.clock_is_local = true,
		.clock_us =
			(int64_t)((summary->start_ns + summary->info.wall_offset_ns) / NS_PER_US),
	};
}

static struct chart chart_of(const struct report_summary *summary,
			     const struct loads_summary *causes)
{
	return (struct chart){ .causes = causes,
			       .bands = (uint32_t)min_u64(causes->count, BANDS_MAX),
			       .time = time_axis_of(summary) };
}

void causes_chart_write(const struct report_summary *summary, const struct loads_summary *causes,
			struct outbuf *out, uint32_t width, struct error *err)
{
	struct chart chart = chart_of(summary, causes);

	write_picture(&chart, false, out, width, err);
	chart.rate.bandwidth = true;
	write_picture(&chart, true, out, width, err);
}

static void draw_waits(const struct report_summary *summary, const struct time_lost_row *row,
		       struct canvas *canvas)
{
	uint64_t step_ns = next_round_number(max_u64(row->max_ns / 4, 1));
	uint64_t top_ns = step_ns * (row->max_ns / step_ns + 1);
	double part = (double)summary->diagnosis.time_lost.column_ns /
		      (double)max_u64(summary->duration_ns, 1);
	struct time_axis time = time_axis_of(summary);
	struct rate_axis axis = { .top = (double)top_ns };
	struct prose title = { "" };

	rate_axis_place(&axis, canvas, TITLE_HEIGHT, PLOT_HEIGHT);
	prose_add(&title, "The longest wait of %s (%" PRIu32 ") at each moment",
		  name_words(party_name(&row->party)).text, row->party.pid);
	canvas->ops->text(canvas, axis.box.x, TITLE_HEIGHT / 2.0, ANCHOR_START, title.text);
	value_axis_draw_line(canvas, axis.box);
	for (uint64_t ns = 0; ns <= top_ns; ns += step_ns)
		value_axis_draw_tick(canvas, axis.box, rate_axis_y(&axis, (double)ns),
				     ns ? duration_words(ns).text : "0");
	for (uint32_t i = 0; i < TIME_LOST_COLUMNS; i++) {
		uint64_t wait_ns = row->longest_us[i] * NS_PER_US;
		double x = floor(axis.box.width * fmin(i * part, 1));
		double end = floor(axis.box.width * fmin((i + 1) * part, 1));
		double bottom = axis.box.y + axis.box.height;
		double y = fmin(rate_axis_y(&axis, (double)wait_ns), bottom - 1);

		if (wait_ns)
			canvas->ops->cell(
				canvas,
				(struct box){ axis.box.x + x, y, fmax(end - x, 1), bottom - y },
				WAIT_COLOUR, 1, duration_words(wait_ns).text);
	}
	time_axis_draw(&time, canvas, axis.box);
}

/* Bytes show a flood of large requests, and hide one of small ones. */
static bool shows_in_bytes(const struct loads_summary *causes, uint32_t pid)
{
	const struct load_summary *row = causes->list;

	for (uint32_t i = 0; pid && i < causes->count; i++)
		row = causes->list[i].cause.pid == pid ? &causes->list[i] : row;
	return ratio_value(row->bytes) >= ratio_value(row->requests);
}

void fault_chart_write(const struct report_summary *summary, const struct fault *fault,
		       struct outbuf *out, uint32_t width, struct error *err)
{
	const struct device_summary *disk = diagnosis_find_disk(&summary->diagnosis, fault->disk);
	const struct time_lost_summary *lost = &summary->diagnosis.time_lost;
	struct canvas *canvas;
	struct chart chart;

	for (uint32_t i = 0; i < lost->count; i++) {
		if (lost->list[i].party.key != fault->victim.key)
			continue;
		canvas = svg_canvas_create(out, width, TITLE_HEIGHT + PLOT_HEIGHT + AXIS_HEIGHT,
					   true, err);
		if (!canvas)
			return;
		draw_waits(summary, &lost->list[i], canvas);
		canvas->ops->finish(canvas, err);
	}
	if (!disk || !disk->causes.count)
		return;
	chart = chart_of(summary, &disk->causes);
	chart.disk = disk->name;
	chart.rate.bandwidth = shows_in_bytes(&disk->causes, fault->culprit.pid);
	write_picture(&chart, true, out, width, err);
}
