/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whose work a device's requests were. */
#include <string.h>

#include "model/cgroup.h"
#include "report/section.h"

#define PAGE_ROWS_MAX 21
/* The part of the table that has the column of cgroups. */
#define WITH_CGROUPS 1

static const struct cause_name *cause_of(const void *row)
{
	return &((const struct load_summary *)row)->cause;
}

static const char *name_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	(void)context;
	(void)buffer;
	return cause_name_text(cause_of(row));
}

static const char *kind_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	(void)context;
	(void)buffer;
	return ((const struct load_summary *)row)->is_remainder ?
		       "others" :
		       cause_kind_name(cause_of(row)->kind);
}

static const char *cgroup_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	(void)context;
	return cgroup_known_name(cause_of(row)->cgroup, buffer);
}

static bool is_no_process(const void *row, const void *context)
{
	(void)context;
	return !cause_of(row)->pid;
}

static bool has_no_title(const void *row, const void *context)
{
	(void)context;
	return !cause_of(row)->title[0];
}

static bool has_no_cgroup(const void *row, const void *context)
{
	(void)context;
	return !cause_of(row)->cgroup[0];
}

static bool has_no_cgroup_name(const void *row, const void *context)
{
	char name[CELL_SIZE];

	return !*cgroup_text(row, context, name);
}

static bool has_no_p99(const void *row, const void *context)
{
	const struct load_summary *load = row;

	(void)context;
	return load->is_remainder || !load->requests.part;
}

#define FIELD(member, kind) COLUMN_FIELD(struct load_summary, member, kind)

static const struct column columns[] = {
	{ "", NULL, .text = name_text },
	{ NULL, "comm", FIELD(cause.comm, TEXT) },
	{ "PID", "pid", FIELD(cause.pid, ID), .is_absent = is_no_process },
	{ NULL, "kind", .text = kind_text },
	{ NULL, "title", FIELD(cause.title, TEXT), .is_absent = has_no_title },
	{ NULL, "cgroup", FIELD(cause.cgroup, TEXT), .is_absent = has_no_cgroup },
	{ "requests", "count", FIELD(requests.part, COUNT) },
	{ "bytes", "bytes", FIELD(bytes.part, BYTES) },
	{ NULL, "read_bytes", FIELD(read_bytes, BYTES) },
	{ NULL, "write_bytes", FIELD(write_bytes, BYTES) },
	{ "p99", "p99_us", FIELD(p99_ns, LATENCY), .is_absent = has_no_p99 },
	{ "cgroup", "cgroup_name", .text = cgroup_text, .is_absent = has_no_cgroup_name,
	  .part = WITH_CGROUPS },
};

/* Many small causes can outweigh any large one, so their sum is shown. */
static struct load_summary sum_of_rest(const struct loads_summary *causes, uint32_t first)
{
	struct load_summary rest = { .cause.comm = "(others)", .is_remainder = true };

	for (uint32_t i = first; i < causes->count; i++) {
		rest.requests.part += causes->list[i].requests.part;
		rest.bytes.part += causes->list[i].bytes.part;
	}
	return rest;
}

static void causes_page(struct page *page, const struct report_summary *summary,
			const struct device_summary *device)
{
	const struct loads_summary *causes = &device->causes;
	uint32_t count =
		(uint32_t)min_u64(causes->count, min_u64(page->list_rows + 1, PAGE_ROWS_MAX));
	struct load_summary rows[PAGE_ROWS_MAX];
	struct table table = TABLE_OF(columns, rows, count);

	if (!causes->count)
		return;
	memcpy(rows, causes->list, count * sizeof(*rows));
	if (count < causes->count)
		rows[count - 1] = sum_of_rest(causes, count - 1);
	for (uint32_t i = 0; i < count; i++) {
		if (!has_no_cgroup_name(&rows[i], NULL))
			table.part = WITH_CGROUPS;
	}
	page->ops->table(page, "Causes", &table);
	if (page->ops->load_by_cause)
		page->ops->load_by_cause(page, summary, device);
}

static void causes_json(struct json *json, const struct report_summary *summary,
			const struct device_summary *device)
{
	if (summary->measured & TRACE_CAUSES)
		table_write_json(&TABLE_OF(columns, device->causes.list, device->causes.count),
				 json, "causes");
	else
		json_null(json, "causes");
}

const struct section section_causes = {
	.device_page = causes_page,
	.device_json = causes_json,
	.needs_requests = true,
};
