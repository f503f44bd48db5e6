/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/figure.h"

#include <math.h>
#include <stdio.h>

#include "base/text/digits.h"
#include "base/text/escape.h"
#include "render/prose.h"

#define TITLE_SIZE 1024
#define TERMINAL_ROWS 20
#define TERMINAL_LINES_MAX 100
/* A lone cell smaller than this is easily missed. */
#define CELL_PIXELS 7
#define ROW_PIXELS 4

struct layout {
	const struct figure *figure;
	struct canvas *canvas;
	struct heat_image image;
	struct time_axis time;
	struct box first; /* the top panel */
	double pitch;	  /* from one panel to the next */
	double bottom;	  /* of the last panel */
	const char *micro;
};

static double snap(double value)
{
	return floor(value + 0.5);
}

uint32_t figure_comfortable_height(const struct figure *figure, bool is_text)
{
	uint32_t panels = figure->grid->options.panel_count;
	struct heat_image image;
	uint32_t lines;

	if (!is_text)
		return 60 + panels * 110;
	/* A line for each row, and four for the title and the axis. */
	heat_image_make(&image, figure->grid, 2, TERMINAL_ROWS, &(struct error){ 0 });
	lines = (uint32_t)max_u64(min_u64(image.rows, TERMINAL_LINES_MAX), 2);
	heat_image_free(&image);
	return panels * (lines + 4) + 1;
}

static double row_y(const struct layout *layout, struct box box, uint32_t edge)
{
	return box.y + box.height - snap(box.height * edge / layout->image.rows);
}

static int place_panels(struct layout *layout, struct error *err)
{
	const struct figure *figure = layout->figure;
	const struct canvas *canvas = layout->canvas;
	double panels = figure->grid->options.panel_count, line = canvas->line_height;
	double title = canvas->is_text ? 1 : 1.7 * line, axis = TIME_AXIS_LINES(canvas) * line;
	double top = title + (canvas->is_text ? 0 : 0.4 * line);
	double space = canvas->height - top - axis - 1.6 * line - canvas->is_text * 0.4;
	double least_gap = title + axis + canvas->is_text;
	double height = space / (panels + (panels - 1) * (canvas->is_text ? 0 : figure->hspace));
	double left = (canvas->is_text ? 10 : FIGURE_LEFT_CHARS) * canvas->char_width;
	double right = (canvas->is_text ? 13 : FIGURE_RIGHT_CHARS) * canvas->char_width;
	struct box *box = &layout->first;

	height = fmin(height, (space - (panels - 1) * least_gap) / panels);
	*box = (struct box){ snap(left), snap(top), floor(canvas->width - left - right),
			     floor(height + 1e-6) };
	if (box->height < 2 * line || box->width < 16 * canvas->char_width) {
		error_set(err, "the figure is too small for its panels and labels; %s",
			  canvas->is_text ? "widen the terminal" :
					    "give a larger --fig-size or a smaller --hspace");
		return -1;
	}
	layout->pitch = panels > 1 ? floor((space - box->height) / (panels - 1) + 1e-6) : 0;
	if (heat_image_make(&layout->image, figure->grid,
			    (uint32_t)(box->width / (canvas->is_text ? 1 : CELL_PIXELS)),
			    canvas->is_text ? TERMINAL_ROWS : (uint32_t)(box->height / ROW_PIXELS),
			    err))
		return -1;
	if (figure->square && !canvas->is_text) {
		double side =
			fmin(box->width / layout->image.columns, box->height / layout->image.rows);

		box->width = fmax(snap(side * layout->image.columns), 1);
		box->height = fmax(snap(side * layout->image.rows), 1);
	}
	layout->bottom = box->y + (panels - 1) * layout->pitch + box->height;
	return 0;
}

static double level_of(const struct layout *layout, uint64_t count)
{
	if (layout->image.largest < 2)
		return 1;
	return log((double)count) / log((double)layout->image.largest);
}

static void describe_cell(const struct layout *layout, char *text, size_t size, uint32_t column,
			  uint32_t row, uint64_t count)
{
	const struct heat_image *image = &layout->image;
	int64_t start_us = image->start_us + column * image->width_us;
	bool overflow = image->edges_ns[row + 1] == UINT64_MAX;

	snprintf(text, size, "%s request%s, %s %s%s, started %s to %s", count_words(count).text,
		 plural(count), exact_duration_words(image->edges_ns[row], layout->micro).text,
		 overflow ? "or more" : "to ",
		 overflow ? "" : exact_duration_words(image->edges_ns[row + 1], layout->micro).text,
		 time_axis_label(&layout->time, start_us, image->width_us).text,
		 time_axis_label(&layout->time, start_us + image->width_us, image->width_us).text);
}

static void draw_cells(const struct layout *layout, uint32_t panel, struct box box)
{
	const struct heat_image *image = &layout->image;
	struct canvas *canvas = layout->canvas;
	char tooltip[320];

	for (uint32_t column = 0; column < image->columns; column++) {
		double x = fmin(snap(box.width * column / image->columns), box.width - 1);
		double width = fmax(snap(box.width * (column + 1) / image->columns) - x, 1);

		for (uint32_t row = 0; row < image->rows; row++) {
			uint64_t count = heat_image_count(image, panel, column, row);
			double y, level;

			if (!count)
				continue;
			y = fmin(row_y(layout, box, row + 1), box.y + box.height - 1);
			level = level_of(layout, count);
			if (canvas->has_tooltips)
				describe_cell(layout, tooltip, sizeof(tooltip), column, row, count);
			canvas->ops->cell(canvas,
					  (struct box){ box.x + x, y, width,
							fmax(row_y(layout, box, row) - y, 1) },
					  colormap_colour(&layout->figure->colormap, level), level,
					  canvas->has_tooltips ? tooltip : NULL);
		}
	}
}

/* Whether an edge gets a tick, with a density of 0 for 1-2-5, or n for every nth decade. */
static bool is_log_tick(uint64_t edge_ns, uint32_t density)
{
	uint32_t exponent = count_digits(edge_ns) - 1;
	uint64_t unit = powers_of_ten[exponent];

	if (!density)
		return edge_ns == unit || edge_ns == 2 * unit || edge_ns == 5 * unit;
	return edge_ns == unit && exponent % density == 0;
}

static void draw_log_ticks(const struct layout *layout, struct box box)
{
	const struct heat_image *image = &layout->image;
	double row_height = box.height / image->rows, line = layout->canvas->line_height;
	double decade =
		image->edges_ns[image->rows] > 3 * image->edges_ns[image->rows - 1] / 2 ? 3 : 10;
	uint32_t density = 0;

	if (floor(decade / 3) * row_height < line)
		density = (uint32_t)ceil(0.85 * line / (decade * row_height));
	for (uint32_t edge = 0; edge <= image->rows; edge++) {
		if (is_log_tick(image->edges_ns[edge], density))
			value_axis_draw_tick(
				layout->canvas, box, row_y(layout, box, edge),
				exact_duration_words(image->edges_ns[edge], layout->micro).text);
	}
}

static void draw_linear_ticks(const struct layout *layout, struct box box)
{
	const struct heat_image *image = &layout->image;
	double line = layout->canvas->line_height, row_height = box.height / image->rows;
	uint64_t bin_ns = layout->figure->grid->options.y_interval_ns;
	uint64_t step =
		round_step(bin_ns, (uint64_t)ceil(1.4 * line / row_height) * bin_ns) / bin_ns;
	double top = row_y(layout, box, image->rows - 1);
	char label[64];

	for (uint64_t edge = 0; edge + 1 < image->rows; edge += step) {
		double y = row_y(layout, box, (uint32_t)edge);

		if (y - top >= line)
			value_axis_draw_tick(
				layout->canvas, box, y,
				exact_duration_words(image->edges_ns[edge], layout->micro).text);
	}
	snprintf(label, sizeof(label), "%s%s", layout->canvas->is_text ? ">=" : "≥ ",
		 exact_duration_words(image->edges_ns[image->rows - 1], layout->micro).text);
	value_axis_draw_tick(layout->canvas, box, top, label);
	layout->canvas->ops->fill(layout->canvas, (struct box){ box.x, top, box.width, 1 },
				  0x999999);
}

static void draw_title(const struct layout *layout, uint32_t index, struct box box)
{
	const struct heat_panel *panel = &layout->figure->grid->panels[index];
	struct canvas *canvas = layout->canvas;
	size_t room = (size_t)((canvas->width - box.x) / canvas->char_width);
	char name[TITLE_SIZE], facts[192], title[2 * TITLE_SIZE];

	/* The colour bar starts below the first title, and lies beside the others. */
	if (index)
		room -= canvas->is_text ? 12 : FIGURE_RIGHT_CHARS;
	escape_into(name, sizeof(name), layout->figure->titles[index], ESCAPE_TEXT);
	snprintf(facts, sizeof(facts), ": %s request%s, slowest %s at %s",
		 count_words(panel->requests).text, plural(panel->requests),
		 duration_words(panel->worst_ns).text,
		 time_axis_label(&layout->time, panel->worst_at_us, 1000).text);
	if (!panel->requests)
		snprintf(facts, sizeof(facts), ": no requests match");
	else if (text_columns(name) + strlen(facts) > room)
		*strstr(facts, ", slowest") = '\0';
	if (strlen(facts) + 8 > room)
		facts[0] = '\0';
	room -= strlen(facts);
	if (text_columns(name) > room)
		memcpy(name + text_prefix(name, room - 3), "...", 4);
	snprintf(title, sizeof(title), "%s%s", name, facts);
	canvas->ops->text(canvas, box.x, box.y - (canvas->is_text ? 1 : 0.8 * canvas->line_height),
			  ANCHOR_START, title);
}

static struct words short_count(uint64_t count)
{
	static const char *const suffixes[] = { "", "k", "M", "G", "T", "P", "E" };
	uint32_t thousands = count < 100000 ? 0 : (count_digits(count) - 1) / 3;
	struct words words = count_words(div_round(count, powers_of_ten[3 * thousands]));

	*put_text(words.text + strlen(words.text), suffixes[thousands]) = '\0';
	return words;
}

static void draw_colour_bar(const struct layout *layout)
{
	struct canvas *canvas = layout->canvas;
	double unit = canvas->char_width, line = canvas->line_height;
	uint64_t largest = layout->image.largest;
	struct box bar = {
		snap(layout->first.x + layout->first.width + (TIME_AXIS_OVERHANG + 1) * unit),
		layout->first.y, snap(2 * unit), fmin(layout->bottom - layout->first.y, 20 * line)
	};
	double label_x = bar.x + bar.width + (canvas->is_text ? 1 : 5);
	double span = bar.height - canvas->is_text, last_y = INFINITY;

	if (!largest)
		return;
	bar.height = fmax(bar.height, 2 * line);
	span = fmax(span, 2 * line - canvas->is_text);
	for (uint32_t y = 0; y < (uint32_t)bar.height; y++) {
		double level = largest < 2 ? 1 : 1 - y / (bar.height - 1);

		canvas->ops->cell(canvas, (struct box){ bar.x, bar.y + y, bar.width, 1 },
				  colormap_colour(&layout->figure->colormap, level), level, NULL);
	}
	canvas->ops->text(canvas, label_x, bar.y, ANCHOR_START, short_count(largest).text);
	for (uint64_t count = 1;
	     count<largest; count = largest> 100 ? count * 10 : next_round_number(count)) {
		double y = bar.y + snap(span * (1 - level_of(layout, count)));

		if (y - bar.y < line || last_y - y < line)
			continue;
		canvas->ops->text(canvas, label_x, y, ANCHOR_START, short_count(count).text);
		last_y = y;
	}
	if (!canvas->is_text)
		canvas->ops->text(canvas, label_x + 6 * unit + 0.8 * line,
				  bar.y + fmax(bar.height / 2, 7 * unit), ANCHOR_UPWARDS,
				  "Requests per cell");
}

static void draw_captions(const struct layout *layout)
{
	const struct time_axis *time = &layout->time;
	struct canvas *canvas = layout->canvas;
	double line = canvas->line_height;
	char caption[256], date[TIME_TEXT_SIZE];
	int length;

	if (time->has_clock)
		length = snprintf(
			caption, sizeof(caption), "Start time, %s",
			calendar_text(date,
				      time->clock_us + (time->start_us > 0 ? time->start_us : 0),
				      time->clock_is_local, "%F", 0));
	else
		length = snprintf(caption, sizeof(caption), "Start time, from %s",
				  layout->figure->origin);
	if (canvas->is_text || canvas->width > 80 * canvas->char_width)
		snprintf(caption + length, sizeof(caption) - (size_t)length, "; %s %s%s",
			 exact_duration_words((uint64_t)time->bin_us * NS_PER_US, layout->micro)
				 .text,
			 "a column", canvas->is_text ? "; bar: requests per cell" : "");
	canvas->ops->text(canvas,
			  canvas->is_text ? 0 :
					    fmax(layout->first.x + layout->first.width / 2,
						 (double)strlen(caption) * canvas->char_width / 2),
			  layout->bottom + (TIME_AXIS_LINES(canvas) + 0.7) * line,
			  canvas->is_text ? ANCHOR_START : ANCHOR_MIDDLE, caption);
	if (!canvas->is_text)
		canvas->ops->text(
			canvas, 0.8 * line,
			fmax((layout->first.y + layout->bottom) / 2, 9 * canvas->char_width),
			ANCHOR_UPWARDS,
			layout->image.logarithmic ? "Latency (log scale)" : "Latency");
}

int figure_draw(const struct figure *figure, struct canvas *canvas, struct time_axis *time,
		struct error *err)
{
	struct layout layout = { .figure = figure, .canvas = canvas, .time = figure->clock };
	const struct heat_image *image = &layout.image;

	layout.micro = canvas->is_text ? "us" : "µs";
	if (place_panels(&layout, err)) {
		heat_image_free(&layout.image);
		return -1;
	}
	layout.time.start_us = image->start_us;
	layout.time.end_us = image->start_us + image->columns * image->width_us;
	layout.time.bin_us = image->width_us;
	for (uint32_t i = 0; i < figure->grid->options.panel_count; i++) {
		struct box box = layout.first;

		box.y += i * layout.pitch;
		draw_title(&layout, i, box);
		value_axis_draw_line(canvas, box);
		if (image->logarithmic)
			draw_log_ticks(&layout, box);
		else
			draw_linear_ticks(&layout, box);
		draw_cells(&layout, i, box);
		time_axis_draw(&layout.time, canvas, box);
	}
	draw_colour_bar(&layout);
	draw_captions(&layout);
	if (time)
		*time = layout.time;
	heat_image_free(&layout.image);
	return 0;
}
