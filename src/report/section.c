/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/section.h"

#define LIST_SECTION(name, json_place) { &section_##name, json_place },

static const struct {
	const struct section *section;
	uint32_t json_place;
} sections[] = { REPORT_SECTIONS(LIST_SECTION) };

void sections_run_page(struct page *page, const struct report_summary *summary)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (sections[i].section->run_page)
			sections[i].section->run_page(page, summary);
	}
}

void sections_end_page(struct page *page, const struct report_summary *summary)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (sections[i].section->end_page)
			sections[i].section->end_page(page, summary);
	}
}

void sections_run_json(struct json *json, const struct report_summary *summary)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (sections[i].section->run_json)
			sections[i].section->run_json(json, summary);
	}
}

void sections_device_page(struct page *page, const struct report_summary *summary,
			  const struct device_summary *device)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		const struct section *section = sections[i].section;

		if (section->device_page && (device->requests || !section->needs_requests))
			section->device_page(page, summary, device);
	}
}

void sections_device_json(struct json *json, const struct report_summary *summary,
			  const struct device_summary *device)
{
	for (uint32_t place = 0; place <= JSON_LAST; place++) {
		for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
			if (sections[i].json_place == place && sections[i].section->device_json)
				sections[i].section->device_json(json, summary, device);
		}
	}
}
