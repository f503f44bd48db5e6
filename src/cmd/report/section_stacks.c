/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The latency of dm, md and zram devices, and how much of it is their own. */
#include <stdio.h>
#include <string.h>

#include "cmd/report/section.h"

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

static void stacks_page(struct page *page, const struct report_summary *summary)
{
	const struct stacks_summary *stacks = &summary->stacks;

	if (stacks->count)
		page->ops->table(page, "Stacks", &TABLE_OF(columns, stacks->list, stacks->count));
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
		json_close(json, '}');
	}
	json_close(json, ']');
}

const struct section section_stacks = { .run_page = stacks_page, .run_json = stacks_json };
