/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/colormap.h"

#include <stdio.h>
#include <string.h>

#define STOPS 9

struct colormap_stops {
	const char *name;
	double from, to; /* the part of the scale that stands out on white */
	uint32_t colours[STOPS];
};

/*
 * The colours up to YlOrRd are Cynthia Brewer's, from ColorBrewer (colorbrewer2.org). The next four
 * are samples of the maps by Nathaniel Smith, Stefan van der Walt and Eric Firing; cividis is by
 * Nunez, Anderton and Renslow, and coolwarm by Kenneth Moreland.
 */
/* clang-format off */
static const struct colormap_stops maps[] = {
	{ "Reds", 0.3, 1, { 0xfff5f0, 0xfee0d2, 0xfcbba1, 0xfc9272, 0xfb6a4a, 0xef3b2c, 0xcb181d, 0xa50f15, 0x67000d } },
	{ "Blues", 0.3, 1, { 0xf7fbff, 0xdeebf7, 0xc6dbef, 0x9ecae1, 0x6baed6, 0x4292c6, 0x2171b5, 0x08519c, 0x08306b } },
	{ "Greens", 0.3, 1, { 0xf7fcf5, 0xe5f5e0, 0xc7e9c0, 0xa1d99b, 0x74c476, 0x41ab5d, 0x238b45, 0x006d2c, 0x00441b } },
	{ "Greys", 0.35, 1, { 0xffffff, 0xf0f0f0, 0xd9d9d9, 0xbdbdbd, 0x969696, 0x737373, 0x525252, 0x252525, 0x000000 } },
	{ "Oranges", 0.3, 1, { 0xfff5eb, 0xfee6ce, 0xfdd0a2, 0xfdae6b, 0xfd8d3c, 0xf16913, 0xd94801, 0xa63603, 0x7f2704 } },
	{ "Purples", 0.35, 1, { 0xfcfbfd, 0xefedf5, 0xdadaeb, 0xbcbddc, 0x9e9ac8, 0x807dba, 0x6a51a3, 0x54278f, 0x3f007d } },
	{ "OrRd", 0.3, 1, { 0xfff7ec, 0xfee8c8, 0xfdd49e, 0xfdbb84, 0xfc8d59, 0xef6548, 0xd7301f, 0xb30000, 0x7f0000 } },
	{ "YlGnBu", 0.25, 1, { 0xffffd9, 0xedf8b1, 0xc7e9b4, 0x7fcdbb, 0x41b6c4, 0x1d91c0, 0x225ea8, 0x253494, 0x081d58 } },
	{ "YlOrRd", 0.25, 1, { 0xffffcc, 0xffeda0, 0xfed976, 0xfeb24c, 0xfd8d3c, 0xfc4e2a, 0xe31a1c, 0xbd0026, 0x800026 } },
	{ "viridis", 0, 1, { 0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725 } },
	{ "magma", 0, 0.88, { 0x000004, 0x1d1147, 0x51127c, 0x832681, 0xb73779, 0xe75263, 0xfc8961, 0xfec488, 0xfcfdbf } },
	{ "inferno", 0, 0.88, { 0x000004, 0x210c4a, 0x57106e, 0x8a226a, 0xbc3754, 0xe45a31, 0xf98e09, 0xf9cb35, 0xfcffa4 } },
	{ "plasma", 0, 0.95, { 0x0d0887, 0x4c02a1, 0x7e03a8, 0xaa2395, 0xcc4778, 0xe66c5c, 0xf89540, 0xfdc527, 0xf0f921 } },
	{ "cividis", 0, 1, { 0x00224e, 0x1a386f, 0x434e6c, 0x61656f, 0x7d7c78, 0x9b9476, 0xbcae6c, 0xdec958, 0xfee838 } },
	{ "coolwarm", 0, 1, { 0x3b4cc0, 0x6282ea, 0x8db0fe, 0xb8d0f9, 0xdddddd, 0xf5c4ad, 0xf49a7b, 0xde604d, 0xb40426 } },
	{ "hot", 0, 0.72, { 0x0b0000, 0x5e0000, 0xb20000, 0xff0700, 0xff5b00, 0xffaf00, 0xffff06, 0xffff83, 0xffffff } },
	{ "jet", 0, 1, { 0x000080, 0x0000ff, 0x0080ff, 0x15ffe2, 0x7bff7b, 0xe2ff15, 0xff9700, 0xff2100, 0x800000 } },
};
/* clang-format on */

int colormap_find(struct colormap *map, const char *name, struct error *err)
{
	char known[256] = "";

	for (size_t i = 0; i < ARRAY_SIZE(maps); i++) {
		size_t length = strlen(maps[i].name), used = strlen(known);

		if (!strncmp(name, maps[i].name, length) &&
		    (!name[length] || !strcmp(name + length, "_r"))) {
			*map = (struct colormap){ &maps[i], name[length] != '\0' };
			return 0;
		}
		snprintf(known + used, sizeof(known) - used, "%s, ", maps[i].name);
	}
	return error_usage(err,
			   "unknown colour map '%s'; there are %sand each with _r to reverse it",
			   name, known);
}

uint32_t colormap_colour(const struct colormap *map, double level)
{
	const struct colormap_stops *stops = map->stops;
	double place =
		stops->from + (stops->to - stops->from) * (map->reversed ? 1 - level : level);
	uint32_t stop = (uint32_t)min_u64((uint64_t)(place * (STOPS - 1)), STOPS - 2);
	double part = place * (STOPS - 1) - stop;
	uint32_t colour = 0;

	for (uint32_t shift = 0; shift < 24; shift += 8) {
		double a = stops->colours[stop] >> shift & 0xff;
		double b = stops->colours[stop + 1] >> shift & 0xff;

		colour |= (uint32_t)(a + (b - a) * part + 0.5) << shift;
	}
	return colour;
}
