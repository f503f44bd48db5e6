/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The load that a volume would have to carry, and how long it was above the given limits. */
#include "report/section.h"

#define FIELD(member, kind) COLUMN_FIELD(struct window_summary, member, kind)

static const struct column columns[] = {
	{ "window", "window_s", FIELD(length_ns, SECONDS) },
	{ "peak IOPS", "peak_iops", FIELD(peak_iops, COUNT) },
	{ "p99 IOPS", "p99_iops", FIELD(p99_iops, COUNT) },
	{ "peak bytes/s", "peak_bytes_per_s", FIELD(peak_bytes_per_s, BYTES) },
	{ "p99 bytes/s", "p99_bytes_per_s", FIELD(p99_bytes_per_s, BYTES) },
	{ NULL, "above_iops_s", FIELD(above_iops_ns, SECONDS) },
	{ NULL, "above_bandwidth_s", FIELD(above_bandwidth_ns, SECONDS) },
};

static void write_time_above(struct page *page, const struct sizing_limits *limits,
			     const struct sizing_summary *sizing, enum measure measure)
{
	struct prose prose = { "" };

	if (measure == BY_BYTES)
		prose_add(&prose, "Above %s/s:", size_words((double)limits->bytes_per_s).text);
	else
		prose_add(&prose, "Above %s IOPS:", count_words(limits->iops).text);
	for (uint32_t i = 0; i < sizing->count; i++) {
		const struct window_summary *window = &sizing->windows[i];
		uint64_t above_ns =
			measure == BY_BYTES ? window->above_bandwidth_ns : window->above_iops_ns;

		prose_add(&prose, "%s %s by %s%s", i ? "," : "",
			  above_ns ? duration_words(above_ns).text : "never",
			  duration_words(window->length_ns).text, i ? "" : " windows");
	}
	page->ops->paragraph(page, "", prose.text);
}

static void sizing_page(struct page *page, const struct report_summary *summary,
			const struct device_summary *device)
{
	const struct sizing_limits *limits = &summary->limits;
	const struct sizing_summary *sizing = &device->sizing;
	struct prose prose = { "" };

	page->ops->table(page, "Sizing", &TABLE_OF(columns, sizing->windows, sizing->count));
	if (limits->iops)
		write_time_above(page, limits, sizing, BY_REQUESTS);
	if (limits->bytes_per_s)
		write_time_above(page, limits, sizing, BY_BYTES);
	if (!limits->operation_bytes)
		return;
	prose_add(&prose,
		  "One operation for each %s begun; an upper bound, since the volume may merge "
		  "sequential requests.",
		  size_words((double)limits->operation_bytes).text);
	page->ops->paragraph(page, "", prose.text);
}

static void sizing_json(struct json *json, const struct report_summary *summary,
			const struct device_summary *device)
{
	const struct sizing_summary *sizing = &device->sizing;

	(void)summary;
	table_write_json(&TABLE_OF(columns, sizing->windows, sizing->count), json, "sizing");
}

const struct section section_sizing = {
	.device_page = sizing_page,
	.device_json = sizing_json,
	.needs_requests = true,
};
