/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who created a device's requests. */
#include "report/section.h"

static const char *owner_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	(void)context;
	(void)buffer;
	return owner_label(row);
}

static bool is_many_tasks(const void *row, const void *context)
{
	(void)context;
	return !((const struct owner_summary *)row)->pid;
}

#define FIELD(member, kind) COLUMN_FIELD(struct owner_summary, member, kind)

static const struct column columns[] = {
	{ "", NULL, .text = owner_text },
	{ NULL, "comm", FIELD(comm, TEXT) },
	{ "PID", "pid", FIELD(pid, ID), .is_absent = is_many_tasks, .never_null = true },
	{ "requests", "count", FIELD(requests.part, COUNT) },
	{ "", NULL, FIELD(requests, SHARE) },
	{ "bytes", "bytes", FIELD(bytes.part, BYTES) },
	{ "", NULL, FIELD(bytes, SHARE) },
	{ NULL, "writeback", FIELD(is_writeback, FLAG) },
};

static void owners_page(struct page *page, const struct report_summary *summary,
			const struct device_summary *device)
{
	const struct owners_summary *owners = &device->owners;

	(void)summary;
	page_write_list(page, "Owners", TABLE_OF(columns, owners->list, owners->listed),
			owners->count, "smaller");
}

static void owners_json(struct json *json, const struct report_summary *summary,
			const struct device_summary *device)
{
	const struct owners_summary *owners = &device->owners;

	(void)summary;
	json_u64(json, "owner_count", owners->count);
	table_write_json(&TABLE_OF(columns, owners->list, owners->listed), json, "owners");
}

const struct section section_owners = {
	.device_page = owners_page,
	.device_json = owners_json,
	.needs_requests = true,
};
