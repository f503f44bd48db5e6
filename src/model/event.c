/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/event.h"

#include <string.h>

#include "base/text/number.h"

const char *io_dev_scan(const char *text, struct io_dev *dev)
{
	const char *p = scan_u32(text, &dev->major);

	if (!p || (*p != ',' && *p != ':') || dev->major == IO_MAJOR_UNKNOWN)
		return NULL;
	return scan_u32(p + 1, &dev->minor);
}

const char *io_op_name(enum io_op op)
{
	static const char *const names[] = { "read", "write", "flush", "discard", "other" };

	return names[op];
}

static enum io_op op_from_letters(const char *p)
{
	switch (p[0]) {
	case 'R':
		return IO_READ;
	case 'W':
		return p[1] == 'Z' ? IO_OTHER : IO_WRITE; /* write-zeroes, "N" before Linux 6.19 */
	case 'F':
		return IO_FLUSH;
	case 'D':
		return IO_DISCARD;
	case 'Z':
		return p[1] == 'A' ? IO_WRITE : IO_OTHER; /* zone append, or zone management */
	default:
		return IO_OTHER;
	}
}

/*
 * The letters are positional: an optional F for a flush beforehand, the operation, then F for FUA
 * and other modifiers. A device flush is "FF", or an empty "FWS" before Linux 4.8.
 */
void io_type_parse(struct io_type *type, const char *text, size_t length, bool empty)
{
	const char *p = type->text;

	*type = (struct io_type){ 0 };
	for (size_t i = 0; i < length && i < IO_TYPE_SIZE - 1 && text[i]; i++) {
		/* Only letters reach the output, which therefore needs no escaping. */
		type->text[i] = text[i] >= 'A' && text[i] <= 'Z' ? text[i] : '?';
		type->length++;
	}
	type->preflush = p[0] == 'F' && p[1] && strchr("RWDFNZ", p[1]);
	p += type->preflush;
	type->op = (uint8_t)(type->preflush && empty ? IO_FLUSH : op_from_letters(p));
	type->fua = p[0] && p[1] == 'F';
	type->sync = strchr(p, 'S');
	type->readahead = type->op == IO_READ && strchr(p, 'A');
	type->meta = strchr(p, 'M');
}

const struct io_event io_event_blank = { .type.op = IO_OTHER, .text = "" };

bool io_comm_is_unknown(const char *comm)
{
	return !*comm || !strcmp(comm, "<...>") || !strcmp(comm, "?");
}

void io_task_set(struct io_task *task, uint32_t tid, uint32_t pid, const char *comm, size_t length)
{
	static const char idle[] = "<idle>";

	if (!tid && length >= 7 && !strncmp(comm, "swapper", 7)) {
		comm = idle;
		length = sizeof(idle);
	}
	*task = (struct io_task){ .tid = tid, .pid = pid };
	memcpy(task->comm, comm, strnlen(comm, length < IO_COMM_SIZE ? length : IO_COMM_SIZE - 1));
}

const char *io_text_set(char to[IO_TEXT_SIZE], const char *text, size_t length)
{
	length = strnlen(text, length < IO_TEXT_SIZE ? length : IO_TEXT_SIZE - 1);
	*(char *)mempcpy(to, text, length) = '\0';
	return to;
}
