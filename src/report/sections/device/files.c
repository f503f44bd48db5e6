/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that a device read and wrote, and what touched it if it was almost idle. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "render/times.h"
#include "render/units.h"
#include "report/section.h"

/* What a line of the screen leaves for a file's title and a process's name together. */
#define FILE_ROW_ROOM 49
#define TOUCH_ROW_ROOM 43
#define TITLE_LEAST 20

/* Of a long path, the end says most. */
static const char *end_of_title(const char *title, size_t most, char buffer[CELL_SIZE])
{
	size_t length = strlen(title);

	if (length <= most)
		return title;
	title += length - most + strlen("...");
	while ((*title & 0xc0) == 0x80) /* inside a character */
		title++;
	snprintf(buffer, CELL_SIZE, "...%s", title);
	return buffer;
}

/* The context is how many bytes of a title fit. */
static const char *file_text(const void *row, const void *context, char buffer[CELL_SIZE])
{
	const struct file_summary *file = row;

	return file->is_rest ? "all others" :
			       end_of_title(file->title, *(const size_t *)context, buffer);
}

static const struct column file_columns[] = {
	{ "", NULL, .text = file_text },
	{ "read", NULL, COLUMN_FIELD(struct file_summary, read_bytes, BYTES) },
	{ "written", NULL, COLUMN_FIELD(struct file_summary, write_bytes, BYTES) },
	{ "mostly by", NULL, COLUMN_FIELD(struct file_summary, comm, TEXT) },
};

struct touch_context {
	const struct report_summary *summary;
	size_t title_bytes;
};

static const char *touch_time(const void *row, const void *context, char buffer[CELL_SIZE])
{
	const struct report_summary *summary = ((const struct touch_context *)context)->summary;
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
	return end_of_title(((const struct touch *)row)->title,
			    ((const struct touch_context *)context)->title_bytes, buffer);
}

static const struct column touch_columns[] = {
	{ "at", NULL, .text = touch_time },
	{ "by", NULL, COLUMN_FIELD(struct touch, name, TEXT) },
	{ "", NULL, .text = touch_work },
	{ "", NULL, .text = touch_file },
};

static size_t title_room(const struct page *page, size_t row_room, uint64_t name_length)
{
	if (page->is_wide)
		return CELL_SIZE - 1;
	return (size_t)max_u64(sub_or_zero(row_room, name_length), TITLE_LEAST);
}

static void write_files(struct page *page, const struct files_summary *files)
{
	struct file_summary rows[FILES_LISTED + 1] = { 0 };
	uint32_t count = (uint32_t)min_u64(files->listed, page->list_rows);
	struct table table = TABLE_OF(file_columns, rows, count);
	uint64_t longest = strlen("mostly by");
	size_t room;

	for (uint32_t i = 0; i < count; i++)
		longest = max_u64(longest, strlen(files->list[i].comm));
	room = title_room(page, FILE_ROW_ROOM, longest);
	memcpy(rows, files->list, count * sizeof(*rows));
	for (uint32_t i = count; i < files->listed; i++) {
		rows[count].is_rest = true;
		rows[count].read_bytes += files->list[i].read_bytes;
		rows[count].write_bytes += files->list[i].write_bytes;
		table.row_count = count + 1;
	}
	table.context = &room;
	page->ops->table(page, "Files", &table);
}

static void write_touches(struct page *page, const struct report_summary *summary,
			  const struct files_summary *files)
{
	uint32_t count = (uint32_t)min_u64(files->touches_listed, 3 * (uint64_t)page->list_rows);
	struct table table =
		TABLE_OF(touch_columns, files->touches + files->touches_listed - count, count);
	struct touch_context context = { .summary = summary };
	uint64_t longest = 0;
	struct prose prose = { "" };

	for (uint32_t i = files->touches_listed - count; i < files->touches_listed; i++)
		longest = max_u64(longest, strlen(files->touches[i].name));
	context.title_bytes = title_room(page, TOUCH_ROW_ROOM, longest);
	table.context = &context;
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
		write_files(page, files);
	if (files->touches_listed)
		write_touches(page, summary, files);
}

/* With no fault to tell, there is room for what the disks were used for. */
static void files_brief_page(struct page *page, const struct report_summary *summary)
{
	for (uint32_t i = 0;
	     !summary->diagnosis.count && i < min_u64(summary->device_count, page->list_rows / 2);
	     i++) {
		const struct files_summary *files = &summary->devices[i].files;

		if (files->listed && files->list->kind == FILE_REGULAR)
			write_files(page, files);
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
