/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/spent_chart.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "render/canvas.h"
#include "render/prose.h"

#define BARS_MAX 6
#define TITLE_HEIGHT 36
#define BAR_HEIGHT 20
#define ROW_HEIGHT 48
#define NAME_WIDTH 140
#define TOTAL_WIDTH 90
#define SWATCH 11

static const uint32_t colours[WHERE_COUNT] = {
	[WHERE_DEVICE] = 0x0072b2,     [WHERE_SCHEDULER] = 0xe69f00, [WHERE_ADMISSION] = 0xd55e00,
	[WHERE_STACK] = 0x009e73,      [WHERE_CGROUP] = 0xcc79a7,    [WHERE_DIRTY_PAGES] = 0x56b4e9,
	[WHERE_FILESYSTEM] = 0x555555, [WHERE_LOCK] = 0x882255,	     [WHERE_MEMORY] = 0x332288,
	[WHERE_CPU] = 0x999933,	       [WHERE_UNKNOWN] = 0xbbbbbb,
};

/* All bars have one scale. Beneath each is a key to its parts of 1% or more. */
static void draw_bar(struct canvas *canvas, const struct time_lost_row *row, double y,
		     double width_per_ns)
{
	double x = NAME_WIDTH, key_x = NAME_WIDTH, key_y = y + BAR_HEIGHT + 12;
	struct prose pid = { "" };

	canvas->ops->text(canvas, NAME_WIDTH - 8, y + BAR_HEIGHT / 2.0, ANCHOR_END,
			  name_words(row->party.comm).text);
	prose_add(&pid, "(%" PRIu32 ")", row->party.pid);
	canvas->ops->text(canvas, NAME_WIDTH - 8, key_y, ANCHOR_END, pid.text);
	for (enum where where = 0; where < WHERE_COUNT; where++) {
		double width = (double)row->where_ns[where] * width_per_ns;
		struct prose key = { "" }, tip = { "" };

		if (!row->where_ns[where] || row->where_ns[where] < row->blocked_ns / 100)
			continue;
		prose_add(&key, "%s %s", where_label(where),
			  share_words(row->where_ns[where], row->blocked_ns).text);
		prose_add(&tip, "%s: %s", where_label(where),
			  duration_words(row->where_ns[where]).text);
		canvas->ops->cell(canvas, (struct box){ x, y, fmax(width, 1), BAR_HEIGHT },
				  colours[where], 1, tip.text);
		canvas->ops->fill(canvas,
				  (struct box){ key_x, key_y - SWATCH / 2.0, SWATCH, SWATCH },
				  colours[where]);
		canvas->ops->text(canvas, key_x + SWATCH + 4, key_y, ANCHOR_START, key.text);
		x += width;
		key_x += SWATCH + 8 + (double)strlen(key.text) * canvas->char_width;
	}
	canvas->ops->text(canvas, x + 8, y + BAR_HEIGHT / 2.0, ANCHOR_START,
			  duration_words(row->blocked_ns).text);
}

void spent_chart_write(const struct time_lost_summary *lost, struct outbuf *out, uint32_t width,
		       struct error *err)
{
	uint32_t bars = (uint32_t)min_u64(lost->count, BARS_MAX);
	struct canvas *canvas;

	if (!bars)
		return;
	canvas = svg_canvas_create(out, width, TITLE_HEIGHT + bars * ROW_HEIGHT, true, err);
	if (!canvas)
		return;
	canvas->ops->text(canvas, NAME_WIDTH, TITLE_HEIGHT / 2.0, ANCHOR_START,
			  "Where the time went: the sum over each process's threads");
	for (uint32_t i = 0; i < bars; i++)
		draw_bar(canvas, &lost->list[i], TITLE_HEIGHT + i * ROW_HEIGHT,
			 (width - NAME_WIDTH - TOTAL_WIDTH) / (double)lost->list->blocked_ns);
	canvas->ops->finish(canvas, err);
}
