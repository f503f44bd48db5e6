/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/section.h"

#define LIST_SECTION(name) &section_##name,

static const struct section *const sections[] = { REPORT_SECTIONS(LIST_SECTION) };

void sections_run_page(struct page *page, const struct report_summary *summary)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (sections[i]->run_page)
			sections[i]->run_page(page, summary);
	}
}

void sections_end_page(struct page *page, const struct report_summary *summary)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (sections[i]->end_page)
			sections[i]->end_page(page, summary);
	}
}

void sections_brief_page(struct page *page, const struct report_summary *summary)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (sections[i]->brief_page)
			sections[i]->brief_page(page, summary);
	}
}

void sections_run_json(struct json *json, const struct report_summary *summary)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (sections[i]->run_json)
			sections[i]->run_json(json, summary);
	}
}

void sections_device_page(struct page *page, const struct report_summary *summary,
			  const struct device_summary *device)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		const struct section *section = sections[i];

		if (section->device_page && (device->requests || !section->needs_requests))
			section->device_page(page, summary, device);
	}
}

void sections_device_json(struct json *json, const struct report_summary *summary,
			  const struct device_summary *device)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (sections[i]->device_json)
			sections[i]->device_json(json, summary, device);
	}
}
