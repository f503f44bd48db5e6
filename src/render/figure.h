/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lays out a heat map with its axes, titles and colour bar, the same way on every canvas. */
#ifndef BLKSNOOP_RENDER_FIGURE_H
#define BLKSNOOP_RENDER_FIGURE_H

#include "render/axis.h"
#include "render/colormap.h"
#include "stats/heat.h"

struct figure {
	const struct heat_grid *grid;
	const char *titles[HEAT_PANELS_MAX];
	struct colormap colormap;
	double hspace; /* between panels, in heights of a panel */
	bool square;
	struct time_axis clock; /* only the clock is set */
	const char *origin;	/* what time zero is, as in "the first request" */
};

/* The height at which every panel is easy to read. */
uint32_t figure_comfortable_height(const struct figure *figure, bool is_text);
/* Sets "time" to the axis that was drawn, unless it is NULL. */
int figure_draw(const struct figure *figure, struct canvas *canvas, struct time_axis *time,
		struct error *err);

/* In characters, so that other charts can line up with it. */
#define FIGURE_LEFT_CHARS 13
#define FIGURE_RIGHT_CHARS 17

#endif
