/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the trace was taken, and what it could not show. */
#include "cmd/report/section.h"

static const struct {
	enum trace_feature feature;
	const char *name;
} layers[] = {
	{ TRACE_CREATIONS, "scheduler" }, { TRACE_BIOS, "admission" },
	{ TRACE_STACKS, "stacks" },	  { TRACE_LIMITS, "cgroup limits" },
	{ TRACE_SYNCS, "fsync" },	  { TRACE_DIRTY_PAUSES, "dirty pages" },
	{ TRACE_CAUSES, "causes" },	  { TRACE_FILES, "files" },
};

struct omissions {
	const char *names[ARRAY_SIZE(layers)];
	uint32_t count;
};

static struct omissions find_omissions(const struct report_summary *summary)
{
	struct omissions omissions = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(layers); i++) {
		if (!(summary->measured & layers[i].feature))
			omissions.names[omissions.count++] = layers[i].name;
	}
	return omissions;
}

static void scope_page(struct page *page, const struct report_summary *summary)
{
	const struct trace_info *info = &summary->info;
	struct omissions omissions = find_omissions(summary);
	struct prose prose = { "" };

	if (!omissions.count)
		return;
	if (info->light)
		prose_add(&prose, "Not measured with --light");
	else
		prose_add(&prose, "Not measured %s",
			  info->live ? "on this kernel" : "in this input");
	for (uint32_t i = 0; i < omissions.count; i++)
		prose_add(&prose, "%s %s", i ? "," : ":", omissions.names[i]);
	prose_add(&prose, ".");
	page->ops->paragraph(page, "Scope", prose.text);
}

static void scope_json(struct json *json, const struct report_summary *summary)
{
	struct omissions omissions = find_omissions(summary);

	json_open(json, "not_measured", '[');
	for (uint32_t i = 0; i < omissions.count; i++)
		json_string(json, NULL, omissions.names[i]);
	json_close(json, ']');
	json_open(json, "host", '{');
	json_string_or_null(json, "name", summary->info.host_name);
	json_string_or_null(json, "kernel", summary->info.kernel_release);
	json_close(json, '}');
}

const struct section section_scope = {
	.end_page = scope_page,
	.run_json = scope_json,
};
