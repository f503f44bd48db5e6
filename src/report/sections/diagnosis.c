/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The opening of a report: each fault of the run. */
#include <inttypes.h>
#include <string.h>

#include "report/section.h"

static bool has_same_cause(const struct fault *a, const struct fault *b)
{
	return a->where == b->where && a->why == b->why && io_dev_equal(a->dev, b->dev) &&
	       a->culprit.key == b->culprit.key && !strcmp(a->cgroup, b->cgroup) && a->count &&
	       b->count && party_is_application(&a->victim) && party_is_application(&b->victim) &&
	       (a->why != WHY_OWN_LOAD || !strcmp(a->victim.comm, b->victim.comm));
}

/* Whether the judge's own text has counted that victim already. */
static bool is_told_with(const struct fault *first, const struct fault *fault)
{
	uint32_t told_pid = first->same_as_pid ? first->same_as_pid : first->victim.pid;

	return fault->victim.pid == told_pid || fault->same_as_pid == told_pid;
}

/* Whether an earlier entry's paragraph tells of it. */
static bool is_folded(const struct diagnosis *diagnosis, uint32_t index)
{
	const struct fault *fault = &diagnosis->faults[index];

	for (const struct fault *earlier = diagnosis->faults; earlier < fault; earlier++) {
		if (has_same_cause(earlier, fault) &&
		    (!earlier->is_repeat || is_told_with(earlier, fault)))
			return true;
	}
	return fault->is_repeat;
}

static void add_fellow_victims(struct prose *prose, const struct diagnosis *diagnosis,
			       const struct fault *first)
{
	const struct fault *worst = NULL;
	uint32_t count = 0;

	for (const struct fault *fault = first + 1; fault < diagnosis->faults + diagnosis->count;
	     fault++) {
		if (!has_same_cause(first, fault) || is_told_with(first, fault))
			continue;
		count++;
		if (!worst || span_length_ns(fault->longest) > span_length_ns(worst->longest))
			worst = fault;
	}
	if (!worst)
		return;
	prose_add(prose, " The same held up %s (pid %" PRIu32 ")",
		  name_words(party_name(&worst->victim)).text, worst->victim.pid);
	if (count > 1)
		prose_add(prose, " and %s%s more",
			  diagnosis->count == FAULTS_MAX ? "at least " : "",
			  count_words(count - 1).text);
	prose_add(prose, ", for up to %s.", duration_words(span_length_ns(worst->longest)).text);
}

uint32_t section_diagnosis_paragraph_count(const struct diagnosis *diagnosis)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < diagnosis->count; i++)
		count += !is_folded(diagnosis, i);
	return count;
}

struct prose section_diagnosis_paragraph(const struct diagnosis *diagnosis, uint32_t number)
{
	struct prose prose = { "" };

	for (uint32_t i = 0; i < diagnosis->count; i++) {
		if (is_folded(diagnosis, i) || number--)
			continue;
		prose = diagnosis->faults[i].text;
		add_fellow_victims(&prose, diagnosis, &diagnosis->faults[i]);
		break;
	}
	return prose;
}

static void diagnosis_page(struct page *page, const struct report_summary *summary)
{
	const struct diagnosis *diagnosis = &summary->diagnosis;
	uint32_t count = section_diagnosis_paragraph_count(diagnosis);
	struct prose rest = { "" };

	for (uint32_t i = 0; i < min_u64(count, page->list_rows); i++) {
		page->ops->lead(page, section_diagnosis_paragraph(diagnosis, i).text);
		if (!i && page->ops->fault)
			page->ops->fault(page, summary, diagnosis->faults);
	}
	if (count > page->list_rows) {
		prose_add(&rest, "And %s more, which --json lists.",
			  count_words(count - page->list_rows).text);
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
