/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/spent_chart.h"

#include <math.h>
#include <string.h>

#include "render/canvas.h"
#include "render/prose.h"

#define BARS_MAX 12
#define TITLE_HEIGHT 36
#define BAR_HEIGHT 20
#define ROW_HEIGHT 48
#define NAME_WIDTH 100
#define TOTAL_WIDTH 90
#define SWATCH 11

static const struct {
	const char *name;
	uint32_t colour;
} places[WHERE_COUNT] = {
	[WHERE_DEVICE] = { "in the disk", 0x0072b2 },
	[WHERE_SCHEDULER] = { "scheduler", 0xe69f00 },
	[WHERE_ADMISSION] = { "admission", 0xd55e00 },
	[WHERE_STACK] = { "inside the layer", 0x009e73 },
	[WHERE_CGROUP] = { "cgroup limit", 0xcc79a7 },
	[WHERE_DIRTY_PAGES] = { "dirty pages", 0x56b4e9 },
	[WHERE_FILESYSTEM] = { "file system", 0x777777 },
};

/* All bars have one scale. Beneath each is a key to its parts of 1% or more. */
static void draw_bar(struct canvas *canvas, const struct time_spent *spent, double y,
		     double width_per_ns)
{
	double x = NAME_WIDTH, key_x = NAME_WIDTH, key_y = y + BAR_HEIGHT + 12;

	canvas->ops->text(canvas, NAME_WIDTH - 8, y + BAR_HEIGHT / 2.0, ANCHOR_END, spent->name);
	for (enum where where = 0; where < WHERE_COUNT; where++) {
		double width = (double)spent->ns[where] * width_per_ns;
		struct prose key = { "" }, tip = { "" };

		if (!spent->ns[where] || spent->ns[where] < spent->total_ns / 100)
			continue;
		prose_add(&key, "%s %s", places[where].name,
			  share_words(spent->ns[where], spent->total_ns).text);
		prose_add(&tip, "%s: %s", places[where].name,
			  duration_words(spent->ns[where]).text);
		canvas->ops->cell(canvas, (struct box){ x, y, fmax(width, 1), BAR_HEIGHT },
				  places[where].colour, 1, tip.text);
		canvas->ops->fill(canvas,
				  (struct box){ key_x, key_y - SWATCH / 2.0, SWATCH, SWATCH },
				  places[where].colour);
		canvas->ops->text(canvas, key_x + SWATCH + 4, key_y, ANCHOR_START, key.text);
		x += width;
		key_x += SWATCH + 8 + (double)strlen(key.text) * canvas->char_width;
	}
	canvas->ops->text(canvas, x + 8, y + BAR_HEIGHT / 2.0, ANCHOR_START,
			  duration_words(spent->total_ns).text);
}

void spent_chart_write(const struct diagnosis *diagnosis, struct outbuf *out, uint32_t width,
		       struct error *err)
{
	const struct time_spent *spent = diagnosis->spent;
	struct canvas *canvas;
	uint32_t bars = 0;

	while (bars < min_u64(diagnosis->spent_count, BARS_MAX) && spent[bars].total_ns)
		bars++;
	if (!bars)
		return;
	canvas = svg_canvas_create(out, width, TITLE_HEIGHT + bars * ROW_HEIGHT, true, err);
	if (!canvas)
		return;
	canvas->ops->text(canvas, NAME_WIDTH, TITLE_HEIGHT / 2.0, ANCHOR_START,
			  "Where the time went: the sum of all waits, which may overlap");
	for (uint32_t i = 0; i < bars; i++)
		draw_bar(canvas, &spent[i], TITLE_HEIGHT + i * ROW_HEIGHT,
			 (width - NAME_WIDTH - TOTAL_WIDTH) / (double)spent[0].total_ns);
	canvas->ops->finish(canvas, err);
}
