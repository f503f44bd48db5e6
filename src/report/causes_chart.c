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

/* The last is for all further causes together. */
static const uint32_t colours[] = { 0x0072b2, 0xe69f00, 0x009e73, 0xd55e00,
				    0xcc79a7, 0x56b4e9, 0x999999 };
#define BANDS_MAX ((uint32_t)ARRAY_SIZE(colours))

struct chart {
	const struct loads_summary *causes;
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

/* The key goes under the second picture alone. */
static void write_picture(struct chart *chart, struct outbuf *out, uint32_t width,
			  struct error *err)
{
	uint32_t key_lines =
		chart->rate.bandwidth ? (chart->bands + KEY_COLUMNS - 1) / KEY_COLUMNS : 0;
	struct canvas *canvas = svg_canvas_create(
		out, width, TITLE_HEIGHT + PLOT_HEIGHT + AXIS_HEIGHT + key_lines * KEY_LINE_HEIGHT,
		true, err);

	if (!canvas)
		return;
	rate_axis_place(&chart->rate, canvas, TITLE_HEIGHT, PLOT_HEIGHT);
	canvas->ops->text(canvas, chart->rate.box.x, TITLE_HEIGHT / 2.0, ANCHOR_START,
			  chart->rate.bandwidth ? "Bytes each second, by cause" :
						  "Requests each second, by cause");
	rate_axis_draw(&chart->rate, canvas, highest_rate(chart));
	for (uint32_t band = 0; band < chart->bands; band++) {
		draw_band(chart, canvas, band);
		if (key_lines)
			draw_key(chart, canvas, band);
	}
	time_axis_draw(&chart->time, canvas, chart->rate.box);
	canvas->ops->finish(canvas, err);
}

void causes_chart_write(const struct report_summary *summary, const struct loads_summary *causes,
			struct outbuf *out, uint32_t width, struct error *err)
{
	struct chart chart = {
		.causes = causes,
		.bands = (uint32_t)min_u64(causes->count, BANDS_MAX),
		.time = { .end_us = (int64_t)max_u64(summary->duration_ns / NS_PER_US, 1),
			  .bin_us = 1,
			  .has_clock = summary->info.has_wall_clock,
			  .clock_is_local = true,
			  .clock_us = (int64_t)((summary->start_ns + summary->info.wall_offset_ns) /
						NS_PER_US) },
	};

	write_picture(&chart, out, width, err);
	chart.rate.bandwidth = true;
	write_picture(&chart, out, width, err);
}
