/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/compare/turnover.h"

#include <string.h>

/* What has less of the load than this is not said to have come or gone. */
#define NOTABLE_SHARE 0.05
#define FILES_TOLD 5

static void add_if_notable(struct prose *prose, const char *name, struct ratio requests,
			   struct ratio bytes)
{
	if (ratio_value(requests) < NOTABLE_SHARE && ratio_value(bytes) < NOTABLE_SHARE)
		return;
	prose_add(prose, "%s%s (%s of requests, %s of bytes)", *prose->text ? ", " : "",
		  name_words(name).text, share_words(requests.part, requests.whole).text,
		  share_words(bytes.part, bytes.whole).text);
}

static bool has_task(const struct owners_summary *owners, const struct owner_summary *task)
{
	for (uint32_t i = 0; i < owners->listed; i++) {
		if (!strcmp(owner_label(&owners->list[i]), owner_label(task)))
			return true;
	}
	return false;
}

struct prose tasks_only_in(const struct device_summary *these, const struct device_summary *others)
{
	struct prose prose = { "" };

	for (uint32_t i = 0; i < these->owners.listed; i++) {
		const struct owner_summary *task = &these->owners.list[i];

		if (!has_task(&others->owners, task))
			add_if_notable(&prose, owner_label(task), task->requests, task->bytes);
	}
	return prose;
}

/* IDs differ from run to run, and a title may be missed, so causes go by name. */
static bool are_namesakes(const struct load_summary *a, const struct load_summary *b)
{
	return !strcmp(a->cause.comm, b->cause.comm);
}

static bool is_among(const struct load_summary *load, const struct load_summary *list,
		     uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		if (are_namesakes(load, &list[i]))
			return true;
	}
	return false;
}

struct prose causes_only_in(const struct device_summary *these, const struct device_summary *others)
{
	const struct load_summary *list = these->causes.list;
	struct prose prose = { "" };

	for (uint32_t i = 0; i < these->causes.count; i++) {
		struct ratio requests = list[i].requests, bytes = list[i].bytes;

		if (list[i].is_remainder || list[i].cause.kind == CAUSE_UNKNOWN ||
		    is_among(&list[i], list, i) ||
		    is_among(&list[i], others->causes.list, others->causes.count))
			continue;
		for (uint32_t j = i + 1; j < these->causes.count; j++) {
			if (!are_namesakes(&list[i], &list[j]))
				continue;
			requests.part += list[j].requests.part;
			bytes.part += list[j].bytes.part;
		}
		add_if_notable(&prose, list[i].cause.comm, requests, bytes);
	}
	return prose;
}

/* A file that had no name in that run is known by its inode. */
static bool has_file(const struct files_summary *files, const struct file_summary *file)
{
	for (const struct file_summary *each = files->list; each < files->list + files->listed;
	     each++) {
		if (each->kind == FILE_REGULAR &&
		    (each->path ? !strcmp(each->path, file->path) : each->inode == file->inode))
			return true;
	}
	return false;
}

struct prose files_only_in(const struct device_summary *these, const struct device_summary *others)
{
	const struct files_summary *files = &these->files;
	struct prose prose = { "" };
	uint64_t all_bytes = these->ops[IO_READ].bytes + these->ops[IO_WRITE].bytes;

	for (uint32_t i = 0, told = 0; i < files->listed && told < FILES_TOLD; i++) {
		const struct file_summary *file = &files->list[i];
		struct ratio bytes = { file->read_bytes + file->write_bytes, all_bytes };

		if (file->kind != FILE_REGULAR || !file->path ||
		    ratio_value(bytes) < NOTABLE_SHARE || has_file(&others->files, file))
			continue;
		prose_add(&prose, "%s%s (%s of bytes)", told++ ? ", " : "",
			  name_words(file->path).text, share_words(bytes.part, bytes.whole).text);
	}
	return prose;
}
