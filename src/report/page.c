/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/page.h"

#include "render/times.h"

void page_write_list(struct page *page, const char *label, struct table table, uint64_t all,
		     const char *rest)
{
	struct prose prose = { "" };

	table.row_count = (size_t)min_u64(table.row_count, page->list_rows);
	page->ops->table(page, label, &table);
	if (all <= page->list_rows)
		return;
	prose_add(&prose, "and %s %s", count_words(all - page->list_rows).text, rest);
	page->ops->paragraph(page, "", prose.text);
}

struct prose page_heading(const struct report_summary *summary, const struct device_summary *device)
{
	struct prose prose = { "" };
	char text[TIME_TEXT_SIZE];

	prose_add(&prose, "%s", device->name);
	if (strcmp(device->number, device->name) != 0)
		prose_add(&prose, " (%s%s)", device->named_as_other ? "on " : "", device->number);
	prose_add(&prose, ": %s", duration_words(summary->duration_ns).text);
	if (summary->info.has_wall_clock)
		prose_add(&prose, " from %s",
			  wall_time_text(text, &summary->info, summary->start_ns, "%F %T", 0));
	else
		prose_add(&prose, " of %s", summary->info.kind);
	return prose;
}

struct prose page_no_devices(const struct report_summary *summary)
{
	struct prose prose = { "" };

	if (summary->stacks.count) {
		prose_add(&prose, "None of this I/O was seen to reach a disk.");
		return prose;
	}
	prose_add(&prose,
		  "There was no block I/O in %s, which is too little to judge. Trace for "
		  "longer, or while the disk is slow.",
		  summary->duration_ns ? duration_words(summary->duration_ns).text : "the input");
	return prose;
}
