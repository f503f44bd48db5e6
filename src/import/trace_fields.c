/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "import/trace_fields.h"

#include <stdlib.h>
#include <sys/sysmacros.h>

#include "base/macros.h"

/* The longest name that the kernel gives a task. */
#define KERNEL_COMM_MAX 15

/*
 * A name can hold brackets, and more can follow it. So it is the longest that also stands at the
 * start of the line, or else ends at the first bracket that has no partner.
 */
COLD static const char *find_comm_end(const struct trace_line *line, const char *comm)
{
	const char *unpaired = NULL, *repeated = NULL;
	size_t before = (size_t)(line->fields - line->start);
	uint32_t depth = 0;

	for (const char *p = comm; p < line->end; p++) {
		depth += *p == '[';
		if (*p != ']')
			continue;
		if (!unpaired && (!depth-- || p + 1 == line->end))
			unpaired = p;
		if (unpaired && p - comm <= KERNEL_COMM_MAX &&
		    memmem(line->start, before, comm, (size_t)(p - comm)))
			repeated = p;
	}
	return repeated ? repeated : unpaired;
}

bool bracketed_comm_read(struct trace_line *line, const char *p)
{
	const char *close = memchr(p, ']', (size_t)(line->end - p));

	if (close && close + 1 != line->end)
		close = find_comm_end(line, p);
	/* A newline in the name puts the closing bracket on the next line. */
	line->comm = p;
	line->comm_length = (size_t)((close ? close : line->end) - p);
	return close || !line->cut;
}

bool bracketed_error_read(const char *p, struct io_event *event)
{
	bool negative = *p == '-';
	uint32_t value;

	p = scan_u32(p + negative, &value);
	event->error = (int32_t)(negative ? -value : value);
	return p && *p == ']';
}

bool remap_source_read(const struct trace_line *line, const char *p, struct io_event *event)
{
	struct io_dev from;

	p = skip_text(p, "<-");
	p = p ? skip_text(skip_blanks(p), "(") : NULL;
	p = p ? skip_text(io_dev_scan(p, &from), ")") : NULL;
	p = p ? read_u64(skip_blanks(p), &event->remap.from_sector) : NULL;
	/* Nothing shows whether the last number of a cut line is whole. */
	if (!p || (line->cut && !*p))
		return false;
	event->remap.from_dev = io_dev_to_kernel(from);
	return true;
}

/* DEV TYPE [BYTES] [(COMMAND)] SECTOR. Returns what follows, or NULL. */
static const char *read_up_to_sector(const struct trace_line *line, struct io_event *event,
				     const char **type, size_t *type_length)
{
	const char *p = io_dev_scan(line->fields, &event->dev);
	uint64_t number = 0;

	if (!p || !is_blank(*p))
		return NULL;
	p = *type = skip_blanks(p);
	while (*p >= 'A' && *p <= 'Z')
		p++;
	*type_length = (size_t)(p - *type);
	p = skip_blanks(p);
	event->command_bytes = 0;
	if (is_digit(*p))
		p = read_number(p, &number);
	else if (*p != '(')
		return NULL;
	event->sector = number;
	/* Events of a bio have no command, and so no size before it. */
	if (p && *p == '(') {
		event->command_bytes = (uint32_t)min_u64(number, UINT32_MAX);
		p = p[1] == ')' ? p + 1 : memchr(p, ')', (size_t)(line->end - p));
		p = p ? read_number(skip_blanks(p + 1), &event->sector) : NULL;
	}
	return p;
}

static void drop_bytes_of_sectors(struct trace_line *line, struct io_event *event)
{
	if (!event->sectors)
		return;
	line->lacks_bytes = event->kind == IO_EVENT_ISSUE && !event->command_bytes;
	event->command_bytes = 0;
}

bool printed_fields_read(struct trace_line *line, struct io_type_cache *types,
			 struct io_event *event)
{
	const char *type = NULL;
	size_t type_length = 0;
	const char *p = read_up_to_sector(line, event, &type, &type_length);
	uint64_t number;

	/* The getrq of a command has no flags on old kernels. */
	if (!p || *p != '+' || (!type_length && event->kind != IO_EVENT_CREATE))
		return false;
	p = read_u64(skip_blanks(p + 1), &number);
	if (!p || !is_blank(*p) || number > UINT32_MAX)
		return false;
	event->sectors = (uint32_t)number;
	drop_bytes_of_sectors(line, event);
	event->type = *io_type_parse_cached(types, type, type_length, !event->sectors);
	event->error = 0;
	if (event->kind == IO_EVENT_BIO_REMAP)
		return remap_source_read(line, skip_blanks(p), event);
	/* The priority may come first. */
	p = p[1] == '[' ? p + 1 : memchr(p, '[', (size_t)(line->end - p));
	if (!p)
		return false;
	/* Where a line end was lost, another event follows. */
	if (unlikely(line->end - p > 2 * KERNEL_COMM_MAX) &&
	    strstr(p + KERNEL_COMM_MAX, ": block_"))
		return false;
	if (event->kind == IO_EVENT_COMPLETE || event->kind == IO_EVENT_BIO_COMPLETE)
		return bracketed_error_read(p + 1, event);
	return bracketed_comm_read(line, p + 1);
}

/* What follows "NAME=", or NULL. */
static const char *find_value(const struct trace_line *line, const char *name)
{
	for (const char *p = line->fields; name && (p = strstr(p, name)); p++) {
		if ((p == line->fields || is_blank(p[-1])) && p[strlen(name)] == '=')
			return p + strlen(name) + 1;
	}
	return NULL;
}

/*
 * Perfetto prints the number that stat() would, which for a disk has no bits of the kernel's major.
 */
static struct io_dev dev_from_number(uint64_t number)
{
	if (number >> KERNEL_MINOR_BITS)
		return io_dev_from_kernel(number);
	return (struct io_dev){ major(number), minor(number) };
}

static bool read_named_number(const char *p, enum field_role role, struct io_event *event)
{
	char *end;
	uint64_t number = strtoull(p, &end, 0);

	if (end == p || (*end && !is_blank(*end)))
		return false;
	if (role == FIELD_DEV)
		event->dev = dev_from_number(number);
	else if (role == FIELD_SECTOR)
		event->sector = number;
	else if (role == FIELD_SECTORS)
		event->sectors = (uint32_t)number;
	else if (role == FIELD_COMMAND_BYTES)
		event->command_bytes = (uint32_t)number;
	else if (role == FIELD_ERROR)
		event->error = (int32_t)(uint32_t)number;
	else if (role >= FIELD_VALUE)
		event->values[role - FIELD_VALUE] = number;
	return true;
}

NOINLINE bool named_fields_read(struct trace_line *line, struct io_event *event)
{
	/* This comes last, where there is one. */
	const char *command = find_value(line, "cmd");
	const char *end = command ? command - strlen("cmd=") : line->end;
	const char *type = "";

	if ((line->cut && !command) || strstr(line->fields, ": block_"))
		return false;
	io_event_init(event, event->kind, 0);
	for (const struct event_field *field = event_table[event->kind].fields; field->role;
	     field++) {
		const char *p = find_value(line, field->name);

		p = p ? p : find_value(line, field->other_name);
		if (!p && !field->optional)
			return false;
		if (!p)
			continue;
		if (field->role == FIELD_TYPE) {
			type = p;
		} else if (field->role == FIELD_COMM) {
			line->comm = p;
			line->comm_length =
				(size_t)(back_over_blanks(p, p < end ? end : line->end) - p);
		} else if (!read_named_number(p, field->role, event)) {
			return false;
		}
	}
	if (find_value(line, "bytes"))
		drop_bytes_of_sectors(line, event);
	if (event->kind == IO_EVENT_BIO_REMAP)
		event->remap.from_dev = io_dev_to_kernel(dev_from_number(event->remap.from_dev));
	io_type_parse(&event->type, type, strcspn(type, " \t"), !event->sectors);
	return !strchr(event->type.text, '?');
}
