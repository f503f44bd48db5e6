/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report as one screen of 80 columns for each device. */
#include <math.h>

#include "render/paragraph.h"
#include "report/section.h"

#define LABEL_COLUMNS 9
#define LIST_ROWS 5

struct screen {
	struct page page;
	bool unicode;
};

static void screen_paragraph(struct page *page, const char *label, const char *text)
{
	paragraph_write(page->out, label, LABEL_COLUMNS, text);
}

static void screen_lead(struct page *page, const char *text)
{
	paragraph_write(page->out, "", 0, text);
	outbuf_puts(page->out, "\n");
}

static void screen_table(struct page *page, const char *label, const struct table *table)
{
	table_write_text(table, page->out, label, LABEL_COLUMNS, SCREEN_COLUMNS);
}

/* The scale is logarithmic, and spans at least a factor of 100, so that mere noise looks flat. */
static void screen_timeline(struct page *page, const struct report_summary *summary,
			    const struct device_summary *device)
{
	static const char *const bars[2][8] = { { "_", ".", ",", ":", "-", "=", "*", "#" },
						{ "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" } };
	const uint64_t *worst_ns = device->slowest_ns;
	uint64_t low_ns = UINT64_MAX, high_ns = 1;

	(void)summary;
	for (uint32_t i = 0; i < SLOWEST_PARTS; i++) {
		low_ns = worst_ns[i] ? min_u64(low_ns, worst_ns[i]) : low_ns;
		high_ns = max_u64(high_ns, worst_ns[i]);
	}
	outbuf_printf(page->out, "%-*s", LABEL_COLUMNS, "Slowest");
	for (uint32_t i = 0; i < SLOWEST_PARTS; i++) {
		double level = log((double)max_u64(worst_ns[i], low_ns) / (double)low_ns) /
			       log(fmax((double)high_ns / (double)low_ns, 100));

		outbuf_puts(page->out,
			    worst_ns[i] ? bars[container_of(page, struct screen, page)->unicode]
					      [(size_t)(level * 7.99)] :
					  " ");
	}
	outbuf_printf(page->out, " %s%s\n", duration_words(high_ns).text,
		      device->creations_seen ? " with queue" : "");
}

void report_write_text(const struct report_summary *summary, struct outbuf *out, bool unicode)
{
	static const struct page_ops ops = {
		.paragraph = screen_paragraph,
		.table = screen_table,
		.timeline = screen_timeline,
		.lead = screen_lead,
	};
	struct screen screen = { { .ops = &ops, .out = out, .list_rows = LIST_ROWS }, unicode };

	sections_run_page(&screen.page, summary);
	if (!summary->device_count) {
		paragraph_write(out, "", 0, page_no_devices(summary).text);
		screen_paragraph(&screen.page, "Trust", trust_prose(summary, NULL).text);
	}
	for (uint32_t i = 0; i < summary->device_count; i++) {
		const struct device_summary *device = &summary->devices[i];

		if (i || summary->diagnosis.count) {
			outbuf_repeat(out, '-', SCREEN_COLUMNS);
			outbuf_puts(out, "\n");
		}
		screen_lead(&screen.page, verdict_prose(summary, device).text);
		screen_paragraph(&screen.page, "Device", page_heading(summary, device).text);
		sections_device_page(&screen.page, summary, device);
	}
	sections_end_page(&screen.page, summary);
}
