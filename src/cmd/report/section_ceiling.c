/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rate at which a device was held while requests waited. */
#include "cmd/report/section.h"

static void ceiling_page(struct page *page, const struct report_summary *summary,
			 const struct device_summary *device)
{
	(void)summary;
	page->ops->paragraph(page, "Ceiling", ceiling_prose(device).text);
}

static void write_ceiling(struct json *json, const char *key, const struct ceiling *ceiling)
{
	json_open(json, key, '{');
	json_string(json, "kind", ceiling_kind_name(ceiling->kind));
	json_real(json, "iops", ceiling->iops, 1);
	json_real(json, "bytes_per_s", ceiling->bytes_per_s, 0);
	json_ns_as_seconds(json, "held_s", ceiling->held_ns);
	if (ceiling->before_iops > 0) {
		json_real(json, "before_iops", ceiling->before_iops, 1);
		json_real(json, "before_bytes_per_s", ceiling->before_bytes_per_s, 0);
	} else {
		json_null(json, "before_iops");
		json_null(json, "before_bytes_per_s");
	}
	json_close(json, '}');
}

static void ceiling_json(struct json *json, const struct report_summary *summary,
			 const struct device_summary *device)
{
	(void)summary;
	write_ceiling(json, "ceiling", &device->ceilings[0]);
	write_ceiling(json, "second_ceiling", &device->ceilings[1]);
	json_bool(json, "baseline_assumed", device->baseline_assumed);
}

const struct section section_ceiling = {
	.device_page = ceiling_page,
	.device_json = ceiling_json,
	.needs_requests = true,
};
