/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Colour scales, by matplotlib's names. */
#ifndef BLKSNOOP_RENDER_COLORMAP_H
#define BLKSNOOP_RENDER_COLORMAP_H

#include "base/error.h"

struct colormap {
	const struct colormap_stops *stops;
	bool reversed;
};

int colormap_find(struct colormap *map, const char *name, struct error *err);
/* 0xRRGGBB for a level from 0 to 1. No level is so pale that it looks like an empty cell. */
uint32_t colormap_colour(const struct colormap *map, double level);

#endif
