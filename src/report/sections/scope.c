/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the trace was taken, and what it could not show. */
#include <stdio.h>
#include <string.h>

#include "report/section.h"

static const struct {
	enum trace_feature feature;
	const char *name;
} layers[] = {
	{ TRACE_CREATIONS, "scheduler" },
	{ TRACE_BIOS, "admission" },
	{ TRACE_STACKS, "stacks" },
	{ TRACE_LIMITS, "cgroup limits" },
	{ TRACE_SYNCS, "fsync" },
	{ TRACE_DIRTY_PAUSES, "dirty pages" },
	{ TRACE_CAUSES, "causes" },
	{ TRACE_FILES, "files" },
	{ TRACE_SLEEPS, "blocked time" },
	{ TRACE_SLEEP_REASONS, "reasons for blocking" },
	{ TRACE_CONDITIONS, "drivers and volumes" },
	{ TRACE_KERNEL_LOG, "kernel log" },
};

#define OTHER_OMISSIONS 6
#define FILESYSTEMS_MAX 8
#define OMISSION_SIZE 32

struct omissions {
	char names[ARRAY_SIZE(layers) + OTHER_OMISSIONS + UNSEEN_STACKS_MAX + FILESYSTEMS_MAX]
		  [OMISSION_SIZE];
	uint32_t count;
};

static void add_omission(struct omissions *omissions, const char *prefix, const char *name)
{
	char text[OMISSION_SIZE];

	snprintf(text, sizeof(text), "%s%.20s", prefix, name);
	for (uint32_t i = 0; i < omissions->count; i++) {
		if (!strcmp(omissions->names[i], text))
			return;
	}
	if (omissions->count < ARRAY_SIZE(omissions->names))
		memcpy(omissions->names[omissions->count++], text, sizeof(text));
}

/* Only file systems that did I/O are worth a mention. */
static void add_filesystems(struct omissions *omissions, const struct files_summary *files)
{
	for (uint32_t i = 0; i < files->listed; i++) {
		if (files->list[i].kind == FILE_UNKNOWN && files->list[i].path)
			add_omission(omissions, "files on ", name_words(files->list[i].path).text);
	}
}

static struct omissions find_omissions(const struct report_summary *summary)
{
	struct omissions omissions = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(layers); i++) {
		if (!(summary->measured & layers[i].feature))
			add_omission(&omissions, "", layers[i].name);
	}
	if (summary->info.features & TRACE_HIDES_ERRORS)
		add_omission(&omissions, "", "most errors");
	if (summary->suspect_limit.cgroup[0])
		add_omission(&omissions, "", "cgroup waits");
	if (summary->diagnosis.storm_ns)
		add_omission(&omissions, "", "short sleeps");
	if (summary->audit.shed_ns)
		add_omission(&omissions, "", "detail at high rates");
	if (summary->audit.possible_discards)
		add_omission(&omissions, "", "discards");
	if (summary->audit.untimed_flushes)
		add_omission(&omissions, "", "flushes");
	for (uint32_t i = 0; i < summary->stacks.unseen_count; i++)
		add_omission(&omissions, "I/O on ", summary->stacks.unseen[i]);
	for (uint32_t i = 0; i < summary->device_count; i++)
		add_filesystems(&omissions, &summary->devices[i].files);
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
	/* Shedding counts as a storm, and has its own sentence. */
	if (summary->diagnosis.storm_ns && !summary->audit.shed_ns)
		prose_add(&prose, " For %s, threads switched too often for all to be traced.",
			  duration_words(summary->diagnosis.storm_ns).text);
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
	.brief_page = scope_page,
	.run_json = scope_json,
};
