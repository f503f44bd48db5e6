/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/decoder.h"

#include <event-parse.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"

/* The kernel's own encoding of a device number, which is not that of stat(). */
#define KERNEL_MINOR_BITS 20

static const char *event_name(uint32_t kind)
{
	return kind == LAYOUT_NEW_TASK ? "task_newtask" : io_event_tracepoints[kind];
}

static bool find_field(struct layout *layout, struct field *field, struct tep_event *event,
		       const char *name, bool is_text)
{
	const struct tep_format_field *found = tep_find_any_field(event, name);

	if (!found || found->offset < 0 || found->offset > 4096 || found->size <= 0 ||
	    (found->flags & TEP_FIELD_IS_DYNAMIC))
		return false;
	if (is_text ? found->size > 256 : found->size != 2 && found->size != 4 && found->size != 8)
		return false;
	*field = (struct field){ (uint16_t)found->offset, (uint16_t)found->size };
	layout->min_size =
		(uint32_t)max_u64(layout->min_size, (uint64_t)field->offset + field->size);
	return true;
}

/* Returns the name of a field that is needed and missing, or NULL. */
static const char *find_fields(struct decoder *decoder, struct layout *layout,
			       struct tep_event *event)
{
	bool is_io = layout->kind != LAYOUT_NEW_TASK;
	const struct {
		const char *name;
		struct field *field;
		bool needed, is_text;
	} fields[] = {
		{ "common_type", &decoder->id, true, false },
		{ "common_pid", &layout->tid, true, false },
		{ "dev", &layout->dev, is_io, false },
		{ "sector", &layout->sector, is_io, false },
		{ "nr_sector", &layout->sectors, is_io, false },
		{ "rwbs", &layout->type, is_io, true },
		{ "comm", &layout->comm, is_io && io_event_has_task(layout->kind), true },
		{ "bytes", &layout->bytes, false, false },
		{ "errors", &layout->error, false, false }, /* before Linux 4.12 */
		{ "error", &layout->error, false, false },
		{ "pid", &layout->child, !is_io, false },
		{ "clone_flags", &layout->clone_flags, !is_io, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (!find_field(layout, fields[i].field, event, fields[i].name,
				fields[i].is_text) &&
		    fields[i].needed)
			return fields[i].name;
	}
	return layout->kind == IO_EVENT_COMPLETE && !layout->error.size ? "error" : NULL;
}

int decoder_add(struct decoder *decoder, struct tep_event *event, uint32_t kind, struct error *err)
{
	struct layout layout = { .id = (uint32_t)event->id, .kind = kind };
	const char *missing = find_fields(decoder, &layout, event);

	if (missing)
		return error_set(err,
				 "this kernel's %s event has no usable '%s' field; "
				 "please report that, with the event's format file",
				 event_name(kind), missing);
	if (decoder->layout_count == ARRAY_SIZE(decoder->layouts))
		return error_set(err, "%s is described twice", event_name(kind));
	decoder->layouts[decoder->layout_count++] = layout;
	return 0;
}

int decoder_add_format(struct decoder *decoder, const char *format, uint32_t kind,
		       struct error *err)
{
	/* Only the fields matter, and some print formats defeat some versions of the library. */
	static const char plain[] = "print fmt: \"\"\n";
	const char *print = strstr(format, "print fmt:");
	size_t length = print ? (size_t)(print - format) : strlen(format);
	char *text = malloc(length + sizeof(plain));
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event = NULL;
	int status;

	tep_set_loglevel(TEP_LOG_NONE);
	if (text && tep) {
		memcpy(mempcpy(text, format, length), plain, sizeof(plain));
		tep_parse_format(tep, &event, text, strlen(text), "block");
	}
	if (event)
		status = decoder_add(decoder, event, kind, err);
	else
		status = error_set(err, "cannot parse the format file of %s", event_name(kind));
	tep_free(tep);
	free(text);
	return status;
}

/* Records are only aligned to four bytes. */
static inline uint64_t load(const uint8_t *record, struct field field, bool swap)
{
	const uint8_t *p = record + field.offset;
	uint64_t u64;
	uint32_t u32;
	uint16_t u16;

	if (field.size == 4) {
		memcpy(&u32, p, sizeof(u32));
		return swap ? __builtin_bswap32(u32) : u32;
	}
	if (field.size == 8) {
		memcpy(&u64, p, sizeof(u64));
		return swap ? __builtin_bswap64(u64) : u64;
	}
	if (!field.size)
		return 0;
	memcpy(&u16, p, sizeof(u16));
	return swap ? __builtin_bswap16(u16) : u16;
}

static void decode_task(struct decoder *decoder, uint32_t tid, const char *comm, size_t size)
{
	bool usual = size == sizeof(decoder->raw_comm);

	if (usual && tid == decoder->task.tid &&
	    !memcmp(comm, decoder->raw_comm, sizeof(decoder->raw_comm)))
		return;
	if (usual)
		memcpy(decoder->raw_comm, comm, sizeof(decoder->raw_comm));
	io_task_set(&decoder->task, tid, tid, comm, size);
}

static void decode_io(struct decoder *decoder, const struct layout *layout, const uint8_t *record,
		      struct io_event *event)
{
	bool swap = decoder->swap;
	uint32_t dev = (uint32_t)load(record, layout->dev, swap);

	event->kind = (enum io_event_kind)layout->kind;
	event->dev.major = dev >> KERNEL_MINOR_BITS;
	event->dev.minor = dev & ((1U << KERNEL_MINOR_BITS) - 1);
	event->sector = load(record, layout->sector, swap);
	if (layout->sector.size == 4 && event->sector == UINT32_MAX)
		event->sector = SECTOR_UNSET;
	event->sectors = (uint32_t)load(record, layout->sectors, swap);
	event->command_bytes = event->sectors ? 0 : (uint32_t)load(record, layout->bytes, swap);
	event->error = 0;
	if (event->kind == IO_EVENT_COMPLETE)
		event->error = (int32_t)load(record, layout->error, swap);
	event->type =
		*io_type_parse_cached(&decoder->types, (const char *)record + layout->type.offset,
				      layout->type.size, !event->sectors);
	if (io_event_has_task(event->kind)) {
		decode_task(decoder, (uint32_t)load(record, layout->tid, swap),
			    (const char *)record + layout->comm.offset, layout->comm.size);
		event->task = decoder->task;
	}
}

enum decoded decoder_decode(struct decoder *decoder, const void *record, size_t size,
			    struct io_event *event)
{
	const struct layout *layout = decoder->layouts;
	const struct layout *end = layout + decoder->layout_count;
	uint64_t id;

	if (size < (size_t)decoder->id.offset + decoder->id.size)
		return DECODED_TOO_SHORT;
	id = load(record, decoder->id, decoder->swap);
	while (layout < end && layout->id != id)
		layout++;
	if (layout == end)
		return DECODED_NOTHING;
	if (size < layout->min_size)
		return DECODED_TOO_SHORT;
	if (layout->kind != LAYOUT_NEW_TASK) {
		decode_io(decoder, layout, record, event);
		return DECODED_EVENT;
	}
	decoder->new_task = (struct new_task){
		.parent = (uint32_t)load(record, layout->tid, decoder->swap),
		.child = (uint32_t)load(record, layout->child, decoder->swap),
		.is_thread = load(record, layout->clone_flags, decoder->swap) & CLONE_THREAD,
	};
	return DECODED_NEW_TASK;
}

static bool header_field(const char *text, const char *name, uint64_t *offset, uint64_t *size)
{
	const char *line = strstr(text, name);

	return line && scan_after(line, "offset:", offset) && scan_after(line, "size:", size);
}

/* libtraceevent keeps the data offset to itself, so this file is read here. */
int page_layout_parse(struct page_layout *page, const char *header_page, struct error *err)
{
	uint64_t commit_offset, commit_size, data_offset, data_size;

	if (!header_field(header_page, " commit;", &commit_offset, &commit_size) ||
	    !header_field(header_page, " data;", &data_offset, &data_size) || commit_offset != 8 ||
	    (commit_size != 4 && commit_size != 8) || data_offset != commit_offset + commit_size ||
	    data_size < 256 || data_size > 16 * MIB)
		return error_set(err, "this kernel's events/header_page describes an unknown page "
				      "layout; please report that, with the file");
	*page = (struct page_layout){
		.size = (uint32_t)(data_offset + data_size),
		.commit_offset = (uint32_t)commit_offset,
		.commit_size = (uint32_t)commit_size,
		.data_offset = (uint32_t)data_offset,
	};
	return 0;
}
