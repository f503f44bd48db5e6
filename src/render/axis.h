/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Axes with round ticks that never collide, for every kind of chart. */
#ifndef BLKSNOOP_RENDER_AXIS_H
#define BLKSNOOP_RENDER_AXIS_H

#include "render/canvas.h"
#include "render/times.h"

struct time_axis {
	int64_t start_us, end_us; /* from time zero */
	int64_t bin_us;		  /* ticks fall on multiples of this */
	bool has_clock;		  /* else labels are seconds from time zero */
	bool clock_is_local;	  /* else it is in no zone */
	int64_t clock_us;	  /* time zero, since 1970 */
};

struct time_label {
	char text[TIME_TEXT_SIZE];
};

/* With as many decimals as a multiple of "step_us" needs. */
struct time_label time_axis_label(const struct time_axis *axis, int64_t time_us, int64_t step_us);
/* Draws the line and the ticks under the box. They take TIME_AXIS_LINES. */
void time_axis_draw(const struct time_axis *axis, struct canvas *canvas, struct box box);
/* How many characters a label may reach past the right of the box. */
#define TIME_AXIS_OVERHANG 3
#define TIME_AXIS_LINES(canvas) ((canvas)->is_text ? 2 : 1.5)

void value_axis_draw_line(struct canvas *canvas, struct box box);
/* A tick and its label to the left of the box, and a faint rule across it. */
void value_axis_draw_tick(struct canvas *canvas, struct box box, double y, const char *label);

/* A round multiple of "bin" that is at least "least". */
uint64_t round_step(uint64_t bin, uint64_t least);

#endif
