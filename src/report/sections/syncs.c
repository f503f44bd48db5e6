/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each process's calls of fsync and fdatasync, and what they waited for. */
#include "report/section.h"

static bool is_many_tasks(const void *row, const void *context)
{
	(void)context;
	return !((const struct syncer_summary *)row)->pid;
}

static bool lacks_parts(const void *row, const void *context)
{
	(void)context;
	return !((const struct syncer_summary *)row)->split_count;
}

/* Where flushes end unseen, their time is among the other parts. */
static bool lacks_flushes(const void *row, const void *context)
{
	const struct io_audit *audit = context;

	return audit->untimed_flushes || lacks_parts(row, NULL);
}

#define FIELD(member, kind) COLUMN_FIELD(struct syncer_summary, member, kind)
#define PART(part) FIELD(part_ns[part], SECONDS), .is_absent = lacks_parts

static const struct column columns[] = {
	{ "", "comm", FIELD(comm, TEXT) },
	{ "PID", "pid", FIELD(pid, ID), .is_absent = is_many_tasks },
	{ "calls", "count", FIELD(count, COUNT), .part = 1 },
	{ "p50", "p50_us", FIELD(p50_ns, LATENCY), .part = 1 },
	{ "p99", "p99_us", FIELD(p99_ns, LATENCY), .part = 1 },
	{ "max", "max_us", FIELD(max_ns, LATENCY), .part = 1 },
	{ "total", "total_s", FIELD(total_ns, SECONDS), .part = 1 },
	{ "own data", "data_s", PART(SYNC_DATA), .part = 2 },
	{ "journal", "journal_s", PART(SYNC_JOURNAL), .part = 2 },
	{ "flush", "flush_s", FIELD(part_ns[SYNC_FLUSH], SECONDS), .is_absent = lacks_flushes,
	  .part = 2 },
	{ "other", "other_s", PART(SYNC_OTHER), .part = 2 },
	{ NULL, "running", FIELD(running, COUNT) },
};

static struct prose caveats_prose(const struct syncers_summary *syncers)
{
	struct prose prose = { "" };
	uint64_t running = 0;

	for (uint32_t i = 0; i < syncers->count; i++)
		running += syncers->list[i].running;
	if (running)
		prose_add(&prose, "Still running at the end, and timed up to it as \"other\": %s.",
			  count_words(running).text);
	if (syncers->untimed)
		prose_add(&prose, "%sNot measured, since the trace does not show their end: %s %s.",
			  running ? " " : "", count_words(syncers->untimed).text,
			  syncers->untimed == 1 ? "call" : "calls");
	return prose;
}

static struct table table_of_syncers(const struct report_summary *summary)
{
	struct table table = TABLE_OF(columns, summary->syncers.list, summary->syncers.count);

	table.context = &summary->audit;
	return table;
}

static void syncs_page(struct page *page, const struct report_summary *summary)
{
	const struct syncers_summary *syncers = &summary->syncers;
	struct table table = table_of_syncers(summary);
	struct prose caveats = caveats_prose(syncers);

	if (syncers->count) {
		table.part = 1;
		page_write_list(page, "Fsync", table, syncers->count, "that waited less");
		table.part = 2;
		/* The parts matter for those who waited most. */
		table.row_count = (size_t)min_u64(table.row_count, page->list_rows / 2);
		page->ops->table(page, "Spent on", &table);
	}
	if (caveats.text[0])
		page->ops->paragraph(page, syncers->count ? "" : "Fsync", caveats.text);
}

static void syncs_json(struct json *json, const struct report_summary *summary)
{
	struct table table = table_of_syncers(summary);

	table_write_json(&table, json, "syncs");
	json_u64(json, "untimed_syncs", summary->syncers.untimed);
}

const struct section section_syncs = {
	.end_page = syncs_page,
	.run_json = syncs_json,
};
