/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The requests that a device has still not completed. */
#include "report/section.h"

static const char *stuck_op_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	(void)context;
	(void)buffer;
	return io_op_name(((const struct stuck_request *)row)->op);
}

#define FIELD(member, kind) COLUMN_FIELD(struct stuck_request, member, kind)

static const struct column columns[] = {
	{ "", "op", .text = stuck_op_text },
	{ "age", NULL, FIELD(age_ns, SECONDS) },
	{ "sector", "sector", FIELD(sector, NUMBER) },
	{ "size", "bytes", FIELD(bytes, BYTES) },
	{ NULL, "age_s", FIELD(age_ns, SECONDS) },
	{ "owner", "comm", FIELD(comm, TEXT) },
	{ "PID", "pid", FIELD(pid, ID) },
};

static void stuck_page(struct page *page, const struct report_summary *summary,
		       const struct device_summary *device)
{
	(void)summary;
	if (device->stuck_count)
		page_write_list(page, "Stuck",
				TABLE_OF(columns, device->stuck, device->stuck_listed),
				device->stuck_count, "more");
}

static void stuck_json(struct json *json, const struct report_summary *summary,
		       const struct device_summary *device)
{
	(void)summary;
	json_u64(json, "stuck_before_start", device->stuck_before);
	json_u64(json, "stuck_count", device->stuck_count);
	table_write_json(&TABLE_OF(columns, device->stuck, device->stuck_listed), json, "stuck");
}

const struct section section_stuck = {
	.device_page = stuck_page,
	.device_json = stuck_json,
};
