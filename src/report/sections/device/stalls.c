/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When a device stalled, and under whose load. */
#include <stdio.h>
#include <string.h>

#include "report/section.h"

static const char *start_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	const struct stall_summary *stall = row;

	snprintf(buffer, CELL_SIZE, "%s", moment_words(context, stall->start_ns).text);
	return buffer;
}

static const char *start_date_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	const struct stall_summary *stall = row;

	snprintf(buffer, CELL_SIZE, "%s", iso_time_words(context, stall->start_ns).text);
	return buffer;
}

static bool has_no_wall_clock(const void *row, const void *context)
{
	(void)row;
	return !((const struct report_summary *)context)->info.has_wall_clock;
}

static const char *top_owner_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	(void)context;
	(void)buffer;
	return owner_label(&((const struct stall_summary *)row)->top);
}

static const struct load_share *culprit_of(const void *row)
{
	return &((const struct stall_summary *)row)->culprit;
}

static const char *culprit_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	(void)context;
	(void)buffer;
	return culprit_of(row)->party.key ? party_name(&culprit_of(row)->party) : "-";
}

/* A whole path would not fit. */
static const char *file_name_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	const char *slash = strrchr(((const struct stall_summary *)row)->path, '/');

	(void)context;
	(void)buffer;
	return slash ? slash + 1 : ((const struct stall_summary *)row)->path;
}

static bool has_no_culprit(const void *row, const void *context)
{
	(void)context;
	return !culprit_of(row)->party.pid;
}

static bool has_no_cgroup(const void *row, const void *context)
{
	(void)context;
	return !culprit_of(row)->party.cgroup[0];
}

static bool has_no_path(const void *row, const void *context)
{
	(void)context;
	return !((const struct stall_summary *)row)->path[0];
}

#define FIELD(member, kind) COLUMN_FIELD(struct stall_summary, member, kind)

static const struct column columns[] = {
	{ "start", NULL, .text = start_text, .align_right = true },
	{ NULL, "start_s", FIELD(offset_ns, SECONDS) },
	{ NULL, "start_time", .text = start_date_text, .is_absent = has_no_wall_clock },
	{ "length", "length_s", FIELD(length_ns, SECONDS) },
	{ "worst", "worst_us", FIELD(worst_ns, LATENCY) },
	{ NULL, "worst_queue_us", FIELD(worst_queue_ns, LATENCY) },
	{ NULL, "slow_requests", FIELD(slow_requests, COUNT) },
	{ "top owner", NULL, .text = top_owner_text },
	{ NULL, "top_comm", FIELD(top.comm, TEXT) },
	{ "requests", "top_request_share", FIELD(top.requests, SHARE) },
	{ "bytes", "top_byte_share", FIELD(top.bytes, SHARE) },
	{ NULL, "culprit", FIELD(culprit.party.comm, TEXT), .is_absent = has_no_culprit },
	{ NULL, "culprit_pid", FIELD(culprit.party.pid, ID), .is_absent = has_no_culprit },
	{ NULL, "cgroup", FIELD(culprit.party.cgroup, TEXT), .is_absent = has_no_cgroup },
	{ NULL, "path", FIELD(path, TEXT), .is_absent = has_no_path },
};

/* For people, where causes are traced. */
static const struct column columns_with_causes[] = {
	{ "start", NULL, .text = start_text, .align_right = true },
	{ "length", NULL, FIELD(length_ns, SECONDS) },
	{ "worst", NULL, FIELD(worst_ns, LATENCY) },
	{ "top cause", NULL, .text = culprit_text },
	{ "requests", NULL, FIELD(culprit.requests, SHARE) },
	{ "bytes", NULL, FIELD(culprit.bytes, SHARE) },
	{ "file", NULL, .text = file_name_text, .is_absent = has_no_path },
};

/* Of two that are equally bad, the earlier counts as worse. */
static bool is_among_worst(const struct stalls_summary *stalls, uint32_t index, uint32_t how_many)
{
	uint64_t worst_ns = stalls->list[index].worst_ns;
	uint32_t worse = 0;

	for (uint32_t i = 0; i < stalls->listed; i++)
		worse += stalls->list[i].worst_ns > worst_ns ||
			 (stalls->list[i].worst_ns == worst_ns && i < index);
	return worse < how_many;
}

static void stalls_page(struct page *page, const struct report_summary *summary,
			const struct device_summary *device)
{
	const struct stalls_summary *stalls = &device->stalls;
	struct stall_summary worst[STALLS_KEPT];
	struct table table = device->causes.count ? TABLE_OF(columns_with_causes, worst, 0) :
						    TABLE_OF(columns, worst, 0);

	if (!stalls->count) {
		page->ops->paragraph(page, "Stalls", "None.");
		return;
	}
	table.context = summary;
	for (uint32_t i = 0; i < stalls->listed; i++) {
		if (is_among_worst(stalls, i, page->list_rows))
			worst[table.row_count++] = stalls->list[i];
	}
	page_write_list(page, "Stalls", table, stalls->count, "milder");
}

static void stalls_json(struct json *json, const struct report_summary *summary,
			const struct device_summary *device)
{
	struct table table = TABLE_OF(columns, device->stalls.list, device->stalls.listed);

	table.context = summary;
	json_u64(json, "stall_count", device->stalls.count);
	json_ns_as_seconds(json, "stalled_s", device->stalls.total_ns);
	table_write_json(&table, json, "stalls");
}

const struct section section_stalls = {
	.device_page = stalls_page,
	.device_json = stalls_json,
	.needs_requests = true,
};
