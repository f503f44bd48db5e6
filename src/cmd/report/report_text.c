/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report as one screen of 80 columns for each device. */
#include <math.h>

#include "base/escape.h"
#include "base/number.h"
#include "cmd/report/page.h"

#define SCREEN_COLUMNS 80
#define LABEL_COLUMNS 9
#define GAP_COLUMNS 2
#define LIST_ROWS 5

struct screen {
	struct page page;
	bool unicode;
};

static void write_wrapped(struct outbuf *out, const char *label, size_t indent, const char *text)
{
	while (*text) {
		size_t length = text_prefix(text, SCREEN_COLUMNS - indent);
		size_t cut = length;

		/* A number stays with its unit. */
		while (text[length] && cut && (text[cut] != ' ' || is_digit(text[cut - 1])))
			cut--;
		length = cut ? cut : length;
		outbuf_printf(out, "%-*s%.*s\n", (int)indent, label, (int)length, text);
		text += length + (text[length] == ' ');
		label = "";
	}
}

static void screen_paragraph(struct page *page, const char *label, const char *text)
{
	write_wrapped(page->out, label, LABEL_COLUMNS, text);
}

/* What does not fit is taken from the names, which are the widest left-aligned column. */
static void measure(const struct table *table, size_t widths[TABLE_COLUMNS])
{
	size_t total = LABEL_COLUMNS - GAP_COLUMNS, *names = NULL;

	for (size_t i = 0; table->alignment[i]; i++) {
		for (uint32_t row = 0; row < table->rows; row++)
			widths[i] = (size_t)max_u64(widths[i], text_columns(table->cells[row][i]));
		total += widths[i] + GAP_COLUMNS;
		if (table->alignment[i] == 'l' && (!names || widths[i] > *names))
			names = &widths[i];
	}
	if (names && total > SCREEN_COLUMNS && *names > 8)
		*names = (size_t)max_u64(sub_or_zero(*names, total - SCREEN_COLUMNS), 8);
}

static void screen_table(struct page *page, const char *label, const struct table *table)
{
	size_t widths[TABLE_COLUMNS] = { 0 };

	measure(table, widths);
	for (uint32_t row = 0; row < table->rows; row++) {
		size_t spaces = LABEL_COLUMNS - (row ? 0 : strlen(label));

		outbuf_puts(page->out, row ? "" : label);
		for (size_t i = 0; table->alignment[i]; i++) {
			const char *cell = table->cells[row][i];
			size_t padding = (size_t)sub_or_zero(widths[i], text_columns(cell));
			bool left = table->alignment[i] == 'l';

			spaces += left ? 0 : padding;
			if (*cell) {
				outbuf_repeat(page->out, ' ', spaces);
				outbuf_write(page->out, cell, text_prefix(cell, widths[i]));
				spaces = 0;
			}
			spaces += GAP_COLUMNS + (left ? padding : 0);
		}
		outbuf_puts(page->out, "\n");
	}
}

/* The scale is logarithmic, and spans at least a factor of 100, so that mere noise looks flat. */
static void screen_timeline(struct page *page, const struct report *report,
			    const struct report_device *device)
{
	static const char *const bars[2][8] = { { "_", ".", ",", ":", "-", "=", "*", "#" },
						{ "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" } };
	uint64_t worst_ns[SPARKLINE_PARTS], low_ns = UINT64_MAX, high_ns = 1;

	for (uint32_t i = 0; i < SPARKLINE_PARTS; i++) {
		worst_ns[i] = timeline_worst_ns(&device->profile.timeline, report->duration_ns, i,
						SPARKLINE_PARTS);
		low_ns = worst_ns[i] ? min_u64(low_ns, worst_ns[i]) : low_ns;
		high_ns = max_u64(high_ns, worst_ns[i]);
	}
	outbuf_printf(page->out, "%-*s", LABEL_COLUMNS, "Slowest");
	for (uint32_t i = 0; i < SPARKLINE_PARTS; i++) {
		double level = log((double)max_u64(worst_ns[i], low_ns) / (double)low_ns) /
			       log(fmax((double)high_ns / (double)low_ns, 100));

		outbuf_puts(page->out,
			    worst_ns[i] ? bars[container_of(page, struct screen, page)->unicode]
					      [(size_t)(level * 7.99)] :
					  " ");
	}
	outbuf_printf(page->out, " %s%s\n", duration_words(high_ns).text,
		      device->profile.creations_seen ? " with queue" : "");
}

void report_write_text(const struct report *report, struct outbuf *out, bool unicode)
{
	static const struct page_ops ops = { screen_paragraph, screen_table, screen_timeline };
	struct screen screen = { { .ops = &ops, .out = out, .list_rows = LIST_ROWS }, unicode };

	if (!report->device_count) {
		write_wrapped(out, "", 0, page_no_devices(report).text);
		screen_paragraph(&screen.page, "Trust", trust_prose(report, NULL).text);
	}
	for (uint32_t i = 0; i < report->device_count; i++) {
		const struct profile *profile = &report->devices[i]->profile;

		if (i) {
			outbuf_repeat(out, '-', SCREEN_COLUMNS);
			outbuf_puts(out, "\n");
		}
		write_wrapped(out, "", 0, verdict_prose(report, profile).text);
		outbuf_puts(out, "\n");
		screen_paragraph(&screen.page, "Device", page_heading(report, profile).text);
		page_write_device(&screen.page, report, report->devices[i]);
	}
}
