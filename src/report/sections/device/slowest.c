/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A device's latency over the run. */
#include "report/section.h"

static void slowest_page(struct page *page, const struct report_summary *summary,
			 const struct device_summary *device)
{
	page->ops->timeline(page, summary, device);
}

static void slowest_json(struct json *json, const struct report_summary *summary,
			 const struct device_summary *device)
{
	(void)summary;
	json_open(json, "slowest_us", '[');
	for (uint32_t i = 0; i < SLOWEST_PARTS; i++)
		json_ns_as_us(json, NULL, device->slowest_ns[i]);
	json_close(json, ']');
}

const struct section section_slowest = {
	.device_page = slowest_page,
	.device_json = slowest_json,
	.needs_requests = true,
};
