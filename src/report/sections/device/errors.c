/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The errors that a device returned. */
#include "report/section.h"

static void errors_page(struct page *page, const struct report_summary *summary,
			const struct device_summary *device)
{
	(void)summary;
	if (device->errors)
		page->ops->paragraph(page, "Errors", errors_prose(device).text);
}

static void errors_json(struct json *json, const struct report_summary *summary,
			const struct device_summary *device)
{
	(void)summary;
	json_u64(json, "error_count", device->errors + device->refused_commands);
	json_open(json, "errors", '[');
	for (uint32_t i = 0; i < PROFILE_ERRNOS && device->errnos[i].count; i++) {
		json_open(json, NULL, '{');
		json_i64(json, "code", device->errnos[i].code);
		json_string(json, "name", errno_words(device->errnos[i].code).text);
		json_u64(json, "count", device->errnos[i].count);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_u64(json, "refused_commands", device->refused_commands);
}

const struct section section_errors = {
	.device_page = errors_page,
	.device_json = errors_json,
};
