/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The opening of a report: each fault of the run, and where the time went. */
#include "report/fault_prose.h"
#include "report/section.h"

static void diagnosis_page(struct page *page, const struct report_summary *summary)
{
	const struct diagnosis *diagnosis = &summary->diagnosis;
	struct prose rest = { "" };

	for (uint32_t i = 0; i < min_u64(diagnosis->count, page->list_rows); i++)
		page->ops->lead(page, fault_prose(summary, &diagnosis->faults[i]).text);
	if (diagnosis->count > page->list_rows) {
		prose_add(&rest, "And %s more with shorter waits, which --json lists.",
			  count_words(diagnosis->count - page->list_rows).text);
		page->ops->lead(page, rest.text);
	}
	if (page->ops->time_spent)
		page->ops->time_spent(page, summary);
}

void section_diagnosis_write_json(struct json *json, const struct report_summary *summary)
{
	json_open(json, "diagnosis", '[');
	for (uint32_t i = 0; i < summary->diagnosis.count; i++) {
		const struct fault *fault = &summary->diagnosis.faults[i];

		json_open(json, NULL, '{');
		json_string(json, "where", where_name(fault->where));
		json_string(json, "device", fault->device.name);
		if (wait_ns(&fault->wait))
			json_ns_as_us(json, "wait_us", wait_ns(&fault->wait));
		else
			json_null(json, "wait_us");
		json_string_or_null(json, "victim", fault_victim(fault));
		json_string_or_null(json, "culprit", fault_culprit(fault));
		json_string_or_null(json, "cgroup", fault_cgroup(fault));
		json_string_or_null(json, "path", fault_path(fault));
		json_string(json, "text", fault_prose(summary, fault).text);
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* In JSON it comes ahead of the devices, so report_json.c writes it. */
const struct section section_diagnosis = {
	.run_page = diagnosis_page,
};
