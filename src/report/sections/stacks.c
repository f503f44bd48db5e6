/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The latency of dm, md and zram devices, and how much of it is their own. */
#include <stdio.h>
#include <string.h>

#include "diagnose/thresholds.h"
#include "report/section.h"

static const char *title_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	const struct stack_summary *stack = row;

	(void)context;
	if (!stack->label[0])
		return stack->name;
	snprintf(buffer, CELL_SIZE, "%s (%s)", stack->label, stack->name);
	return buffer;
}

static const char *beneath_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	const struct stack_summary *stack = row;

	(void)context;
	buffer[0] = '\0';
	for (uint32_t i = 0; i < stack->beneath_count; i++) {
		size_t used = strlen(buffer);

		snprintf(buffer + used, CELL_SIZE - used, "%s%s", i ? " " : "", stack->beneath[i]);
	}
	return stack->beneath_count ? buffer : "-";
}

static bool has_no_label(const void *row, const void *context)
{
	(void)context;
	return !((const struct stack_summary *)row)->label[0];
}

static bool was_not_followed(const void *row, const void *context)
{
	(void)context;
	return !((const struct stack_summary *)row)->inside_known;
}

#define FIELD(member, kind) COLUMN_FIELD(struct stack_summary, member, kind)

static const struct column columns[] = {
	{ "", NULL, .text = title_text },
	{ NULL, "dev", FIELD(number, TEXT) },
	{ NULL, "name", FIELD(name, TEXT) },
	{ NULL, "label", FIELD(label, TEXT), .is_absent = has_no_label },
	{ "bios", "count", FIELD(count, COUNT) },
	{ NULL, "bytes", FIELD(bytes, BYTES) },
	{ NULL, "errors", FIELD(errors, COUNT) },
	{ "p50", "p50_us", FIELD(p50_ns, LATENCY) },
	{ "p99", "p99_us", FIELD(p99_ns, LATENCY) },
	{ "max", "max_us", FIELD(max_ns, LATENCY) },
	{ NULL, "inside_s", FIELD(inside_ns, SECONDS), .is_absent = was_not_followed },
	{ "inside", "inside_share", FIELD(inside_share, SHARE), .is_absent = was_not_followed },
	{ "on", NULL, .text = beneath_text },
};

static bool is_at_fault(const struct diagnosis *diagnosis, const struct stack_summary *stack)
{
	for (uint32_t i = 0; i < diagnosis->count; i++) {
		if (!strcmp(diagnosis->faults[i].device, stack->name) ||
		    io_dev_equal(diagnosis->faults[i].via, stack->dev))
			return true;
	}
	return false;
}

struct prose section_stacks_verdict(const struct report_summary *summary,
				    const struct stack_summary *stack)
{
	struct prose prose = { "" };
	char title[CELL_SIZE];

	if (stack->beneath_count || is_at_fault(&summary->diagnosis, stack))
		return prose;
	prose_add(&prose, "%s ", name_words(title_text(stack, NULL, title)).text);
	if (stack->errors)
		prose_add(&prose, "returned %s error%s; check the kernel's log.",
			  count_words(stack->errors).text, plural(stack->errors));
	else if (stack->max_ns >= SLOW_MEDIAN_NS)
		prose_add(&prose, "was slow at times.");
	else if (stack->count < ENOUGH_REQUESTS)
		prose_add(&prose, "did too little I/O to judge.");
	else if (summary->audit.lost_events || summary->audit.loss_uncounted)
		prose_add(&prose, "had no long wait or error, but events were lost.");
	else
		prose_add(&prose, "is healthy: no long wait or error.");
	prose_add(&prose, " Of its %s bio%s, 99%% took %s or less, and the slowest %s.",
		  count_words(stack->count).text, plural(stack->count),
		  duration_words(stack->p99_ns).text, duration_words(stack->max_ns).text);
	return prose;
}

static void stacks_page(struct page *page, const struct report_summary *summary)
{
	const struct stacks_summary *stacks = &summary->stacks;

	for (uint32_t i = 0, told = 0; i < stacks->count && told < page->list_rows; i++) {
		struct prose verdict = section_stacks_verdict(summary, &stacks->list[i]);

		if (!*verdict.text)
			continue;
		page->ops->paragraph(page, "Verdict", verdict.text);
		told++;
	}
	if (stacks->count)
		page->ops->table(page, "Stacks", &TABLE_OF(columns, stacks->list, stacks->count));
}

static void stacks_brief_page(struct page *page, const struct report_summary *summary)
{
	const struct stacks_summary *stacks = &summary->stacks;

	if (stacks->count)
		page_write_list(page, "Stacks", TABLE_OF(columns, stacks->list, stacks->count),
				stacks->count, "more");
}

static void stacks_json(struct json *json, const struct report_summary *summary)
{
	const struct stacks_summary *stacks = &summary->stacks;
	struct table table = TABLE_OF(columns, stacks->list, stacks->count);

	json_open(json, "stacks", '[');
	for (uint32_t i = 0; i < stacks->count; i++) {
		json_open(json, NULL, '{');
		table_write_json_members(&table, i, json);
		json_open(json, "beneath", '[');
		for (uint32_t j = 0; j < stacks->list[i].beneath_count; j++)
			json_string(json, NULL, stacks->list[i].beneath[j]);
		json_close(json, ']');
		json_string_or_null(json, "verdict",
				    section_stacks_verdict(summary, &stacks->list[i]).text);
		json_close(json, '}');
	}
	json_close(json, ']');
}

const struct section section_stacks = { .run_page = stacks_page,
					.brief_page = stacks_brief_page,
					.run_json = stacks_json };
