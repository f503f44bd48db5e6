/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How far the figures of a device can be relied on. */
#include "cmd/report/section.h"

static void trust_page(struct page *page, const struct report_summary *summary,
		       const struct device_summary *device)
{
	page->ops->paragraph(page, "Trust", trust_prose(summary, device).text);
}

static void trust_json(struct json *json, const struct report_summary *summary,
		       const struct device_summary *device)
{
	static const char *const agreements[] = {
		[COUNTERS_UNKNOWN] = "unknown",
		[COUNTERS_OFF] = "off",
		[COUNTERS_AGREE] = "agree",
		[COUNTERS_DIFFER] = "differ",
	};

	(void)summary;
	json_string(json, "kernel_counters", agreements[device->agreement]);
}

const struct section section_trust = {
	.device_page = trust_page,
	.device_json = trust_json,
};
