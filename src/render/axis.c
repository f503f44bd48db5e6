/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/axis.h"

#include <math.h>
#include <stdio.h>

#include "base/text/digits.h"
#include "stats/heat.h"

#define TICK_PIXELS 4

uint64_t round_step(uint64_t bin, uint64_t least)
{
	uint64_t step = next_round_number(max_u64(max_u64(least, bin), 1) - 1);
	uint64_t bins = 1;

	/* A round number that suits the bins, if one is near; else a round number of bins. */
	for (uint32_t tries = 0; tries < 2; tries++, step = next_round_number(step)) {
		if (step % bin == 0)
			return step;
	}
	while (bins * bin < least)
		bins = next_round_number(bins);
	return bins * bin;
}

static int64_t time_step(const struct time_axis *axis, uint64_t least_us)
{
	static const int64_t clock_steps_s[] = { 10,   15,   30,   60,	  120,	 300,	600,  900,
						 1800, 3600, 7200, 10800, 21600, 43200, 86400 };

	for (size_t i = 0;
	     axis->has_clock && least_us > 5 * US_PER_S && i < ARRAY_SIZE(clock_steps_s); i++) {
		int64_t step_us = clock_steps_s[i] * US_PER_S;

		if ((uint64_t)step_us >= least_us && (uint64_t)step_us < 4 * least_us &&
		    step_us % axis->bin_us == 0)
			return step_us;
	}
	return (int64_t)round_step((uint64_t)axis->bin_us, least_us);
}

struct time_label time_axis_label(const struct time_axis *axis, int64_t time_us, int64_t step_us)
{
	struct time_label label;
	uint32_t decimals = 6;

	for (; decimals && step_us % 10 == 0; step_us /= 10)
		decimals--;
	if (axis->has_clock)
		calendar_text(label.text, axis->clock_us + time_us, axis->clock_is_local, "%T",
			      decimals);
	else
		snprintf(label.text, sizeof(label.text), "%.*f s", (int)decimals,
			 (double)time_us / (double)US_PER_S);
	return label;
}

static int64_t fitting_step(const struct time_axis *axis, const struct canvas *canvas, double width)
{
	double us_per_unit = (double)(axis->end_us - axis->start_us) / width;
	int64_t step_us = 0;

	/* Labels need decimals to suit the step, and the step must suit their length. */
	for (size_t length = 5; length < TIME_TEXT_SIZE; length++) {
		step_us = time_step(axis, (uint64_t)ceil((double)(length + 3) * canvas->char_width *
							 us_per_unit));
		if (strlen(time_axis_label(axis, axis->start_us, step_us).text) <= length &&
		    strlen(time_axis_label(axis, axis->end_us, step_us).text) <= length)
			break;
	}
	return step_us;
}

void time_axis_draw(const struct time_axis *axis, struct canvas *canvas, struct box box)
{
	int64_t step_us = fitting_step(axis, canvas, box.width);
	double bottom = box.y + box.height;
	int64_t phase_us = 0, time_us;

	/* Round times of day, unless the edges of bins are other whole seconds. */
	if (axis->has_clock && (axis->clock_us % axis->bin_us == 0 || axis->clock_us % US_PER_S))
		phase_us = axis->clock_us % step_us;
	time_us = -floor_div(-(axis->start_us + phase_us), step_us) * step_us - phase_us;
	if (time_us > axis->end_us) {
		time_us = axis->start_us;
		step_us = axis->bin_us * (step_us / axis->bin_us + 1);
	}
	canvas->ops->fill(canvas, (struct box){ box.x, bottom, box.width, 1 }, INK);
	for (; time_us <= axis->end_us; time_us += step_us) {
		struct time_label label = time_axis_label(axis, time_us, step_us);
		double x = box.x + floor(box.width * (double)(time_us - axis->start_us) /
						 (double)(axis->end_us - axis->start_us) +
					 0.5);

		canvas->ops->fill(canvas,
				  (struct box){ x, bottom, 1, canvas->is_text ? 1 : TICK_PIXELS },
				  INK);
		if (x + (double)strlen(label.text) / 2 * canvas->char_width <=
		    box.x + box.width + TIME_AXIS_OVERHANG * canvas->char_width)
			canvas->ops->text(canvas, x,
					  bottom + (TIME_AXIS_LINES(canvas) - 0.6) *
							   canvas->line_height,
					  ANCHOR_MIDDLE, label.text);
	}
}

void value_axis_draw_line(struct canvas *canvas, struct box box)
{
	canvas->ops->fill(canvas, (struct box){ box.x - 1, box.y, 1, box.height + 1 }, INK);
}

void value_axis_draw_tick(struct canvas *canvas, struct box box, double y, const char *label)
{
	double length = canvas->is_text ? 1 : TICK_PIXELS + 1;

	/* Text has no edge to point at, so the label goes by the row that starts there. */
	if (canvas->is_text && --y < box.y)
		return;
	canvas->ops->fill(canvas, (struct box){ box.x, y, box.width, 1 }, FAINT_INK);
	canvas->ops->fill(canvas, (struct box){ box.x - length, y, length, 1 }, INK);
	canvas->ops->text(canvas, box.x - length - (canvas->is_text ? 1 : 3), y, ANCHOR_END, label);
}
