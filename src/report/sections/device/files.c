/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that a device read and wrote, and what touched it if it was almost idle. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "render/times.h"
#include "render/units.h"
#include "report/section.h"

static const char *file_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	const struct file_summary *file = row;

	(void)context;
	(void)buffer;
	return file->is_rest ? "all others" : file->title;
}

static const char *touch_time(const void *row, const void *context, char buffer[CELL_SIZE])
{
	const struct report_summary *summary = context;
	uint64_t time_ns = ((const struct touch *)row)->time_ns;

	if (summary->info.has_wall_clock)
		return wall_time_text(buffer, &summary->info, time_ns, "%T", 0);
	snprintf(buffer, CELL_SIZE, "+%s",
		 duration_words(sub_or_zero(time_ns, summary->start_ns)).text);
	return buffer;
}

static const char *touch_work(const void *row, const void *context, char buffer[CELL_SIZE])
{
	const struct touch *touch = row;

	(void)context;
	if (!touch->bytes)
		return io_op_name(touch->op);
	snprintf(buffer, CELL_SIZE, "%s %s", io_op_name(touch->op),
		 size_words((double)touch->bytes).text);
	return buffer;
}

static const char *touch_file(const void *row, const void *context, char buffer[CELL_SIZE])
{
	(void)context;
	(void)buffer;
	return ((const struct touch *)row)->title;
}

static const struct column touch_columns[] = {
	{ "at", NULL, .text = touch_time },
	{ "by", NULL, COLUMN_FIELD(struct touch, name, TEXT) },
	{ "", NULL, .text = touch_work },
	{ "", NULL, .text = touch_file, .keeps_end = true },
};

static void write_files(struct page *page, const struct files_summary *files, const char *heading)
{
	const struct column columns[] = {
		{ heading, NULL, .text = file_text, .keeps_end = true },
		{ "read", NULL, COLUMN_FIELD(struct file_summary, read_bytes, BYTES) },
		{ "written", NULL, COLUMN_FIELD(struct file_summary, write_bytes, BYTES) },
		{ "mostly by", NULL, COLUMN_FIELD(struct file_summary, comm, TEXT) },
	};
	struct file_summary rows[FILES_LISTED + 1] = { 0 };
	uint32_t count = (uint32_t)min_u64(files->listed, page->list_rows);
	struct table table = TABLE_OF(columns, rows, count);

	memcpy(rows, files->list, count * sizeof(*rows));
	for (uint32_t i = count; i < files->listed; i++) {
		rows[count].is_rest = true;
		rows[count].read_bytes += files->list[i].read_bytes;
		rows[count].write_bytes += files->list[i].write_bytes;
		table.row_count = count + 1;
	}
	page->ops->table(page, "Files", &table);
}

static void write_touches(struct page *page, const struct report_summary *summary,
			  const struct files_summary *files)
{
	uint32_t count = (uint32_t)min_u64(files->touches_listed, 3 * (uint64_t)page->list_rows);
	struct table table =
		TABLE_OF(touch_columns, files->touches + files->touches_listed - count, count);
	struct prose prose = { "" };

	table.context = summary;
	page->ops->table(page, "Touched", &table);
	if (files->touch_count == count)
		return;
	prose_add(&prose, "and %s earlier", count_words(files->touch_count - count).text);
	page->ops->paragraph(page, "", prose.text);
}

static void files_page(struct page *page, const struct report_summary *summary,
		       const struct device_summary *device)
{
	const struct files_summary *files = &device->files;

	if (!(summary->measured & TRACE_FILES))
		return;
	if (files->listed > 1 || (files->listed && files->list[0].kind != FILE_UNKNOWN))
		write_files(page, files, "");
	if (files->touches_listed)
		write_touches(page, summary, files);
}

/* With no fault to tell, there is room for what the disks were used for. */
static void files_brief_page(struct page *page, const struct report_summary *summary)
{
	for (uint32_t i = 0;
	     !summary->diagnosis.count && i < min_u64(summary->device_count, page->list_rows / 2);
	     i++) {
		const struct device_summary *device = &summary->devices[i];
		struct prose heading = { "" };

		prose_add(&heading, "on %s", name_words(device->name).text);
		if (device->files.listed && device->files.list->kind == FILE_REGULAR)
			write_files(page, &device->files, heading.text);
	}
}

static void write_file_json(struct json *json, const struct file_summary *file)
{
	char number[32];

	json_open(json, NULL, '{');
	json_string(json, "kind", file->is_rest ? "other" : file_kind_name(file->kind));
	json_string_or_null(json, "path", file->kind == FILE_UNKNOWN ? NULL : file->path);
	if (file->kind == FILE_REGULAR)
		json_u64(json, "inode", file->inode);
	else
		json_null(json, "inode");
	json_u64(json, "read_bytes", file->read_bytes);
	json_u64(json, "write_bytes", file->write_bytes);
	json_string_or_null(json, "comm", file->comm);
	snprintf(number, sizeof(number), "%" PRIu32 ",%" PRIu32, file->dev.major, file->dev.minor);
	json_string_or_null(json, "dev", io_dev_key(file->dev) ? number : NULL);
	json_bool(json, "deleted", file->deleted);
	json_close(json, '}');
}

static void files_json(struct json *json, const struct report_summary *summary,
		       const struct device_summary *device)
{
	json_open(json, "files", '[');
	for (uint32_t i = 0; (summary->measured & TRACE_FILES) && i < device->files.listed; i++)
		write_file_json(json, &device->files.list[i]);
	json_close(json, ']');
}

const struct section section_files = {
	.brief_page = files_brief_page,
	.device_page = files_page,
	.device_json = files_json,
	.needs_requests = true,
};
