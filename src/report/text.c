/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report as text of 80 columns: in brief, or with every section for each device. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "render/paragraph.h"
#include "render/times.h"
#include "report/section.h"

#define LABEL_COLUMNS 9
#define LIST_ROWS 5
/* That leaves one of 40 for the prompt. */
#define BRIEF_LINES 39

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

static const struct page_ops ops = {
	.paragraph = screen_paragraph,
	.table = screen_table,
	.timeline = screen_timeline,
	.lead = screen_lead,
};

struct device_line {
	char name[DEVICE_NAME_SIZE], finding[sizeof("too_little_data")];
	double iops, bytes_per_s;
	uint64_t requests, p50_ns, p99_ns, max_ns;
};

static bool is_idle(const void *row, const void *context)
{
	(void)context;
	return !((const struct device_line *)row)->requests;
}

static void write_device_lines(struct page *page, const struct report_summary *summary)
{
#define FIELD(member, kind) COLUMN_FIELD(struct device_line, member, kind)
	static const struct column columns[] = {
		{ "", NULL, FIELD(name, TEXT) },
		{ "finding", NULL, FIELD(finding, TEXT) },
		{ "IOPS", NULL, FIELD(iops, REAL) },
		{ "bytes/s", NULL, FIELD(bytes_per_s, BYTE_RATE) },
		{ "p50", NULL, FIELD(p50_ns, LATENCY), .is_absent = is_idle },
		{ "p99", NULL, FIELD(p99_ns, LATENCY), .is_absent = is_idle },
		{ "max", NULL, FIELD(max_ns, LATENCY), .is_absent = is_idle },
	};
	struct device_line lines[LIST_ROWS] = { 0 };
	size_t count = (size_t)min_u64(summary->device_count, LIST_ROWS);

	for (size_t i = 0; i < count; i++) {
		const struct device_summary *device = &summary->devices[i];
		const struct op_summary *read = &device->ops[IO_READ],
					*write = &device->ops[IO_WRITE];

		lines[i] =
			(struct device_line){ .iops = read->iops + write->iops,
					      .bytes_per_s = read->bytes_per_s + write->bytes_per_s,
					      .requests = device->requests,
					      .p50_ns = device->p50_ns,
					      .p99_ns = device->p99_ns,
					      .max_ns = device->max_ns };
		memcpy(lines[i].name, device->name, sizeof(device->name));
		snprintf(lines[i].finding, sizeof(lines[i].finding), "%s",
			 device->finding == FINDING_TOO_LITTLE ? "not judged" :
								 finding_name(device->finding));
	}
	if (count)
		page_write_list(page, "Disks", TABLE_OF(columns, lines, count),
				summary->device_count, "more");
}

/* Where there is no diagnosis. */
static struct prose first_verdict(const struct report_summary *summary)
{
	if (summary->device_count)
		return verdict_prose(summary, summary->devices);
	for (uint32_t i = 0; i < summary->stacks.count; i++) {
		struct prose verdict = section_stacks_verdict(summary, &summary->stacks.list[i]);

		if (*verdict.text)
			return verdict;
	}
	return page_no_devices(summary);
}

static void write_brief(struct page *page, const struct report_summary *summary, uint32_t faults)
{
	const struct diagnosis *diagnosis = &summary->diagnosis;
	uint32_t left_out = section_diagnosis_paragraph_count(diagnosis) - faults;
	struct prose end = { "" };
	char time[TIME_TEXT_SIZE];

	for (uint32_t i = 0; i < faults; i++)
		screen_lead(page, section_diagnosis_paragraph(diagnosis, i).text);
	if (!faults)
		screen_lead(page, first_verdict(summary).text);
	write_device_lines(page, summary);
	sections_brief_page(page, summary);
	prose_add(&end, "%s", duration_words(summary->duration_ns).text);
	if (summary->info.has_wall_clock)
		prose_add(&end, " from %s.",
			  wall_time_text(time, &summary->info, summary->start_ns, "%F %T", 0));
	else
		prose_add(&end, " of trace.");
	if (left_out)
		prose_add(&end, " The diagnosis has %s more.", count_words(left_out).text);
	prose_add(&end, " --all shows every section.");
	screen_paragraph(page, "Covers", end.text);
}

static bool fits_a_screen(const struct outbuf *text)
{
	uint32_t lines = 0;

	for (size_t i = 0; i < text->used; i++)
		lines += text->data[i] == '\n';
	return lines <= BRIEF_LINES;
}

/* Lists and the diagnosis give way in turn, down to their first entries. */
void report_write_brief(const struct report_summary *summary, struct outbuf *out, struct error *err)
{
	uint32_t faults = (uint32_t)min_u64(section_diagnosis_paragraph_count(&summary->diagnosis),
					    LIST_ROWS);
	struct outbuf *draft = alloc_zeroed(1, sizeof(*draft), err);
	struct page page = { .ops = &ops, .out = draft, .list_rows = LIST_ROWS };

	if (!draft)
		return;
	while (faults > 1 || page.list_rows > 1) {
		outbuf_init(draft, -1, "the screen");
		write_brief(&page, summary, faults);
		if (fits_a_screen(draft))
			break;
		if (faults > 1 && faults + 1 >= page.list_rows)
			faults--;
		else
			page.list_rows--;
	}
	free(draft);
	page.out = out;
	write_brief(&page, summary, faults);
}

void report_write_text(const struct report_summary *summary, struct outbuf *out, bool unicode)
{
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
