/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For how long each process's threads were blocked on storage or memory, and where. */
#include <stdio.h>

#include "report/section.h"

static const char *name_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	(void)context;
	(void)buffer;
	return party_name(&((const struct time_lost_row *)row)->party);
}

static const char *where_text(const void *of, const void *context, char buffer[CELL_SIZE])
{
	const struct time_lost_row *row = of;
	enum where most = 0;

	(void)context;
	for (enum where where = 1; where < WHERE_COUNT; where++)
		most = row->where_ns[where] > row->where_ns[most] ? where : most;
	snprintf(buffer, CELL_SIZE, "%s %s", share_words(row->where_ns[most], row->blocked_ns).text,
		 where_label(most));
	return buffer;
}

static bool has_no_title(const void *row, const void *context)
{
	(void)context;
	return !((const struct time_lost_row *)row)->party.title[0];
}

static bool has_no_cgroup(const void *row, const void *context)
{
	(void)context;
	return !((const struct time_lost_row *)row)->party.cgroup[0];
}

#define FIELD(member, kind) COLUMN_FIELD(struct time_lost_row, member, kind)

static const struct column columns[] = {
	{ "process", NULL, .text = name_text },
	{ NULL, "comm", FIELD(party.comm, TEXT) },
	{ "PID", "pid", FIELD(party.pid, ID) },
	{ NULL, "title", FIELD(party.title, TEXT), .is_absent = has_no_title },
	{ NULL, "cgroup", FIELD(party.cgroup, TEXT), .is_absent = has_no_cgroup },
	{ "blocked", "blocked_s", FIELD(blocked_ns, SECONDS) },
	{ "longest", "max_us", FIELD(max_ns, LATENCY) },
	{ "mostly", NULL, .text = where_text },
};

struct table section_time_lost_table(const struct time_lost_summary *lost, uint32_t most)
{
	return TABLE_OF(columns, lost->list, (size_t)min_u64(lost->count, most));
}

void section_time_lost_write_json(struct json *json, const char *key,
				  const struct time_lost_summary *lost, uint32_t most)
{
	struct table table = section_time_lost_table(lost, most);

	json_open(json, key, '[');
	for (size_t i = 0; i < table.row_count; i++) {
		json_open(json, NULL, '{');
		table_write_json_members(&table, i, json);
		json_open(json, "where", '{');
		for (enum where where = 0; where < WHERE_COUNT; where++) {
			if (lost->list[i].where_ns[where])
				json_ns_as_seconds(json, where_name(where),
						   lost->list[i].where_ns[where]);
		}
		json_close(json, '}');
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* Without the scheduler's events, a request's time need not be anybody's loss. */
static void time_lost_page(struct page *page, const struct report_summary *summary)
{
	const struct time_lost_summary *lost = &summary->diagnosis.time_lost;

	if ((summary->measured & TRACE_SLEEPS) && lost->count)
		page_write_list(page, "Lost", section_time_lost_table(lost, lost->count),
				lost->count, "that lost less");
	if (page->ops->time_spent)
		page->ops->time_spent(page, summary);
}

static void time_lost_json(struct json *json, const struct report_summary *summary)
{
	if (summary->measured & TRACE_SLEEPS)
		section_time_lost_write_json(json, "time_lost", &summary->diagnosis.time_lost,
					     UINT32_MAX);
	else
		json_null(json, "time_lost");
}

const struct section section_time_lost = {
	.run_page = time_lost_page,
	.brief_page = time_lost_page,
	.run_json = time_lost_json,
};
