/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/rate_axis.h"

#include <math.h>

#include "render/figure.h"

void rate_axis_place(struct rate_axis *axis, const struct canvas *canvas, double y, double height)
{
	double left = floor(FIGURE_LEFT_CHARS * canvas->char_width + 0.5);
	double width = floor(canvas->width - left - FIGURE_RIGHT_CHARS * canvas->char_width);

	axis->box = (struct box){ left, y, width, height };
}

static struct words amount_words(const struct rate_axis *axis, double rate)
{
	return axis->bandwidth ? size_words(rate) : rate_words(rate);
}

void rate_axis_draw(struct rate_axis *axis, struct canvas *canvas, double highest)
{
	double unit = 1, step;

	highest = fmax(highest, 1);
	while (axis->bandwidth && highest >= 1024 * unit)
		unit *= 1024;
	step = unit * (double)next_round_number((uint64_t)(highest / unit / 5));
	/* Ticks that pass into the next unit are round only in that one. */
	if (axis->bandwidth && highest + step >= 1000 * unit)
		step = 256 * unit;
	else if (axis->bandwidth && unit > 1 && highest < 2 * unit)
		step = unit / 2;
	axis->top = step * (floor(highest / step) + 1);
	value_axis_draw_line(canvas, axis->box);
	for (uint32_t i = 0; i * step <= axis->top; i++)
		value_axis_draw_tick(canvas, axis->box, rate_axis_y(axis, i * step),
				     amount_words(axis, i * step).text);
}

double rate_axis_y(const struct rate_axis *axis, double rate)
{
	return floor(axis->box.y + axis->box.height * (1 - rate / axis->top) + 0.5);
}

struct prose rate_axis_prose(const struct rate_axis *axis, double rate)
{
	struct prose prose = { "" };

	prose_add(&prose, "%s%s", amount_words(axis, rate).text, axis->bandwidth ? "/s" : " IOPS");
	return prose;
}
