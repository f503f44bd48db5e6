/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/tracefs/decoder.h"

#include <event-parse.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/text/number.h"

/* A value is the first half of one. */
#define UUID_BYTES 16

static bool has_usable_size(const struct tep_format_field *found, enum field_role role)
{
	int size = found->size;

	if (found->flags & TEP_FIELD_IS_DYNAMIC)
		return role == FIELD_TEXT && size == 4 && !(found->flags & TEP_FIELD_IS_RELATIVE);
	if (role == FIELD_TYPE || role == FIELD_COMM || role == FIELD_TEXT)
		return size > 0 && size <= 256;
	if (size == UUID_BYTES)
		return role >= FIELD_VALUE;
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static bool locate_field(struct layout *layout, struct field *field, struct tep_event *event,
			 const char *name, enum field_role role)
{
	const struct tep_format_field *found = name ? tep_find_any_field(event, name) : NULL;

	if (!found || found->offset < 0 || found->offset > 4096 || !has_usable_size(found, role))
		return false;
	*field = (struct field){
		.offset = (uint16_t)found->offset,
		.size = (uint16_t)(role >= FIELD_VALUE ? min_u64((uint64_t)found->size, 8) :
							 (uint64_t)found->size),
		.is_signed = found->flags & TEP_FIELD_IS_SIGNED,
		.is_dynamic = found->flags & TEP_FIELD_IS_DYNAMIC,
	};
	layout->min_size =
		(uint32_t)max_u64(layout->min_size, (uint64_t)field->offset + field->size);
	return true;
}

/* Returns the name of a field that is needed and missing, or NULL. */
static const char *locate_fields(struct decoder *decoder, struct layout *layout,
				 struct tep_event *event)
{
	const struct event_field *wanted = event_table[layout->kind].fields;

	if (!locate_field(layout, &decoder->id, event, "common_type", FIELD_VALUE))
		return "common_type";
	if (!locate_field(layout, &layout->tid, event, "common_pid", FIELD_VALUE))
		return "common_pid";
	for (; wanted->role; wanted++) {
		struct field *field = &layout->fields[wanted->role];

		if (!locate_field(layout, field, event, wanted->name, wanted->role) &&
		    !locate_field(layout, field, event, wanted->other_name, wanted->role) &&
		    !wanted->optional)
			return wanted->name;
	}
	return NULL;
}

static bool is_usual_block_layout(const struct decoder *decoder, const struct layout *layout)
{
	const struct field *fields = layout->fields;

	return !decoder->swap && !decoder->id.offset && decoder->id.size == sizeof(uint16_t) &&
	       layout->tid.size == sizeof(uint32_t) && fields[FIELD_DEV].size == sizeof(uint32_t) &&
	       fields[FIELD_SECTOR].size == sizeof(uint64_t) &&
	       fields[FIELD_SECTORS].size == sizeof(uint32_t) &&
	       fields[FIELD_TYPE].size >= sizeof(uint64_t) &&
	       (!fields[FIELD_ERROR].size || fields[FIELD_ERROR].size == sizeof(uint32_t)) &&
	       !fields[FIELD_TEXT].size && !layout->value_count;
}

int decoder_add(struct decoder *decoder, struct tep_event *event, enum io_event_kind kind,
		struct error *err)
{
	struct layout layout = {
		.id = (uint32_t)event->id,
		.kind = kind,
		.value_count = event_value_count(kind),
		.has_task = io_event_has_task(kind),
	};
	const char *missing = locate_fields(decoder, &layout, event);

	if (missing)
		return error_set(err,
				 "this kernel's %s event has no usable '%s' field; "
				 "please report that, with the event's format file",
				 event_table[kind].name, missing);
	if (decoder->layout_count == ARRAY_SIZE(decoder->layouts))
		return error_set(err, "%s is described twice", event_table[kind].name);
	if (kind == IO_EVENT_COMPLETE && tep_find_field(event, "errors"))
		decoder->hides = TRACE_OLD_BLOCK_LAYER;
	layout.has_place = layout.fields[FIELD_SECTOR].size || layout.fields[FIELD_SECTORS].size ||
			   layout.fields[FIELD_COMMAND_BYTES].size ||
			   layout.fields[FIELD_ERROR].size || layout.fields[FIELD_TYPE].size;
	if (is_usual_block_layout(decoder, &layout))
		decoder->block_layouts[layout.id % DECODER_IDS] =
			&decoder->layouts[decoder->layout_count];
	decoder->layouts[decoder->layout_count++] = layout;
	return 0;
}

int decoder_add_format(struct decoder *decoder, const char *format, enum io_event_kind kind,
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
		tep_parse_format(tep, &event, text, strlen(text), event_table[kind].system);
	}
	if (event)
		status = decoder_add(decoder, event, kind, err);
	else
		status = error_set(err, "cannot parse the format file of %s",
				   event_table[kind].name);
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
	if (field.size == 2) {
		memcpy(&u16, p, sizeof(u16));
		return swap ? __builtin_bswap16(u16) : u16;
	}
	return field.size ? *p : 0;
}

/* A negative value is the same 64 bits whatever the kernel's word size. */
static inline uint64_t load_value(const uint8_t *record, struct field field, bool swap)
{
	uint64_t sign = field.is_signed ? UINT64_C(1) << (8 * field.size - 1) : 0;

	return (load(record, field, swap) ^ sign) - sign;
}

static inline uint64_t load_native(const uint8_t *record, struct field field, uint16_t size)
{
	return load(record, (struct field){ .offset = field.offset, .size = size }, false);
}

static inline void decode_task(struct decoder *decoder, const struct layout *layout,
			       const uint8_t *record, uint32_t tid, struct io_task *task)
{
	struct known_comm *known = &decoder->tasks[tid % DECODER_TASKS];
	const struct field *field = &layout->fields[FIELD_COMM];
	const char *comm = (const char *)record + field->offset;

	if (unlikely(field->size != sizeof(known->raw))) {
		*task = (struct io_task){ .tid = tid, .pid = tid };
		if (field->size)
			io_task_set(task, tid, tid, comm, field->size);
		return;
	}
	if (unlikely(tid != known->task.tid || memcmp(comm, known->raw, sizeof(known->raw)) != 0)) {
		memcpy(known->raw, comm, sizeof(known->raw));
		io_task_set(&known->task, tid, tid, comm, sizeof(known->raw));
	}
	*task = known->task;
}

/* The bytes after the letters' terminator are whatever was in the ring. */
static inline bool is_type(const struct known_type *known, uint64_t word, bool empty)
{
	return (word & known->mask) == known->letters && known->is_valid[empty];
}

static NOINLINE const struct known_type *find_type(struct decoder *decoder, const uint8_t *text,
						   size_t size, bool empty)
{
	uint64_t word = load_le64(text);
	struct known_type *known = decoder->types;

	for (; known < decoder->types + DECODER_TYPES; known++) {
		if (is_type(known, word, empty))
			return known;
	}
	known = &decoder->types[decoder->next_type++ % DECODER_TYPES];
	*known = (struct known_type){ 0 };
	io_type_parse(&known->type, (const char *)text, size, empty);
	if (known->type.length < sizeof(word)) {
		known->mask = UINT64_MAX >> 8 * (sizeof(word) - 1 - known->type.length);
		known->letters = word & known->mask;
		known->is_valid[empty] = true;
	}
	return known;
}

/* The field has at least eight bytes. */
static inline void decode_type(struct decoder *decoder, const uint8_t *record,
			       const struct field *field, struct io_event *event)
{
	const uint8_t *text = record + field->offset;

	if (unlikely(!decoder->last_type ||
		     !is_type(decoder->last_type, load_le64(text), !event->sectors)))
		decoder->last_type = find_type(decoder, text, field->size, !event->sectors);
	event->type = decoder->last_type->type;
}

bool decoder_decode_block(struct decoder *decoder, const void *record, size_t size,
			  struct io_event *restrict event)
{
	const struct layout *layout;
	const struct field *fields;
	uint16_t id;

	if (size < sizeof(id))
		return false;
	memcpy(&id, record, sizeof(id));
	layout = decoder->block_layouts[id % DECODER_IDS];
	if (!layout || layout->id != id || size < layout->min_size)
		return false;
	fields = layout->fields;
	event->kind = layout->kind;
	event->text = "";
	event->dev = io_dev_from_kernel(load_native(record, fields[FIELD_DEV], sizeof(uint32_t)));
	event->sector = load_native(record, fields[FIELD_SECTOR], sizeof(uint64_t));
	event->sectors = (uint32_t)load_native(record, fields[FIELD_SECTORS], sizeof(uint32_t));
	event->command_bytes =
		event->sectors ? 0 : (uint32_t)load(record, fields[FIELD_COMMAND_BYTES], false);
	event->error = fields[FIELD_ERROR].size ?
			       (int32_t)load_native(record, fields[FIELD_ERROR], sizeof(uint32_t)) :
			       0;
	decode_type(decoder, record, &fields[FIELD_TYPE], event);
	if (layout->has_task)
		decode_task(decoder, layout, record,
			    (uint32_t)load_native(record, layout->tid, sizeof(uint32_t)),
			    &event->task);
	return true;
}

static void decode_place(const struct field *fields, const uint8_t *record, bool swap,
			 struct io_event *event)
{
	event->sector = load(record, fields[FIELD_SECTOR], swap);
	if (fields[FIELD_SECTOR].size == 4 && event->sector == UINT32_MAX)
		event->sector = SECTOR_UNSET;
	event->sectors = (uint32_t)load(record, fields[FIELD_SECTORS], swap);
	if (!event->sectors)
		event->command_bytes = (uint32_t)load(record, fields[FIELD_COMMAND_BYTES], swap);
	event->error = (int32_t)load(record, fields[FIELD_ERROR], swap);
	if (fields[FIELD_TYPE].size)
		io_type_parse(&event->type, (const char *)record + fields[FIELD_TYPE].offset,
			      fields[FIELD_TYPE].size, !event->sectors);
}

/* Returns false if the text does not lie inside the record. */
static bool decode_text(const uint8_t *record, size_t size, struct field field, bool swap,
			char text[IO_TEXT_SIZE])
{
	size_t offset = field.offset, length = field.size;

	if (field.is_dynamic) {
		uint32_t place = (uint32_t)load(record, field, swap);

		offset = place & UINT16_MAX;
		length = place >> 16;
	}
	if (offset + length > size)
		return false;
	io_text_set(text, (const char *)record + offset, length);
	return true;
}

static const struct layout *layout_of(struct decoder *decoder, uint64_t id)
{
	const struct layout **latest = &decoder->latest_layouts[id % DECODER_IDS];

	if (*latest && (*latest)->id == id)
		return *latest;
	for (uint32_t i = 0; i < decoder->layout_count; i++) {
		if (decoder->layouts[i].id == id)
			return *latest = &decoder->layouts[i];
	}
	return NULL;
}

enum decoded decoder_decode(struct decoder *decoder, const void *record, size_t size,
			    struct io_event *restrict event, char text[IO_TEXT_SIZE])
{
	const struct layout *layout;
	const struct field *fields;
	bool swap = decoder->swap;

	if (size < (size_t)decoder->id.offset + decoder->id.size)
		return DECODED_TOO_SHORT;
	layout = layout_of(decoder, load(record, decoder->id, swap));
	if (!layout)
		return DECODED_NOTHING;
	if (size < layout->min_size)
		return DECODED_TOO_SHORT;
	if (layout->has_place && decoder_decode_block(decoder, record, size, event))
		return DECODED_EVENT;
	fields = layout->fields;
	event->kind = layout->kind;
	event->text = "";
	event->dev = io_dev_from_kernel(load(record, fields[FIELD_DEV], swap));
	event->sector = event->sectors = event->command_bytes = 0;
	event->error = 0;
	event->type = (struct io_type){ .op = IO_OTHER };
	if (layout->has_task)
		decode_task(decoder, layout, record, (uint32_t)load(record, layout->tid, swap),
			    &event->task);
	if (layout->has_place)
		decode_place(fields, record, swap, event);
	for (uint32_t i = 0; i < layout->value_count; i++)
		event->values[i] = load_value(record, fields[FIELD_VALUE + i], swap);
	if (fields[FIELD_TEXT].size) {
		if (!decode_text(record, size, fields[FIELD_TEXT], swap, text))
			return DECODED_TOO_SHORT;
		event->text = text;
	}
	return DECODED_EVENT;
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
