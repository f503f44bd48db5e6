/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The opening of a report: each fault of the run. */
#include "report/section.h"

static void diagnosis_page(struct page *page, const struct report_summary *summary)
{
	const struct diagnosis *diagnosis = &summary->diagnosis;
	struct prose rest = { "" };

	for (uint32_t i = 0; i < min_u64(diagnosis->count, page->list_rows); i++) {
		page->ops->lead(page, diagnosis->faults[i].text.text);
		if (!i && page->ops->fault)
			page->ops->fault(page, summary, diagnosis->faults);
	}
	if (diagnosis->count > page->list_rows) {
		prose_add(&rest, "And %s more, which --json lists.",
			  count_words(diagnosis->count - page->list_rows).text);
		page->ops->lead(page, rest.text);
	}
}

static void write_party(struct json *json, const char *key, const char *pid_key,
			const struct party *party)
{
	json_string_or_null(json, key, party_comm(party));
	if (party->pid)
		json_u64(json, pid_key, party->pid);
	else
		json_null(json, pid_key);
}

void section_diagnosis_write_members(struct json *json, const struct fault *fault)
{
	json_string_or_null(json, "where",
			    fault->where == WHERE_UNKNOWN ? NULL : where_name(fault->where));
	json_string(json, "why", why_name(fault->why));
	json_string_or_null(json, "action", action_name(fault->action));
	json_string_or_null(json, "device", fault->device);
	write_party(json, "victim", "victim_pid", &fault->victim);
	write_party(json, "culprit", "culprit_pid", &fault->culprit);
	json_string_or_null(json, "cgroup", fault->cgroup);
	json_string_or_null(json, "path", fault->path);
	if (span_length_ns(fault->longest))
		json_ns_as_us(json, "wait_us", span_length_ns(fault->longest));
	else
		json_null(json, "wait_us");
	if (fault->count) {
		json_ns_as_seconds(json, "lost_s", fault->lost_ns);
		json_u64(json, "count", fault->count);
	} else {
		json_null(json, "lost_s");
		json_null(json, "count");
	}
}

void section_diagnosis_write_json(struct json *json, const struct diagnosis *diagnosis)
{
	json_open(json, "diagnosis", '[');
	for (uint32_t i = 0; i < diagnosis->count; i++) {
		json_open(json, NULL, '{');
		section_diagnosis_write_members(json, &diagnosis->faults[i]);
		json_string(json, "text", diagnosis->faults[i].text.text);
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* In JSON it comes ahead of the devices, so json.c writes it. */
const struct section section_diagnosis = {
	.run_page = diagnosis_page,
};
