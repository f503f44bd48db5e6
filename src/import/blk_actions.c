/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "import/blk_actions.h"

#include <string.h>

#include "base/macros.h"

static const struct {
	char letter;
	enum io_event_kind kind;
} actions[] = {
	{ 'D', IO_EVENT_ISSUE },     { 'C', IO_EVENT_COMPLETE },   { 'G', IO_EVENT_CREATE },
	{ 'I', IO_EVENT_INSERT },    { 'R', IO_EVENT_REQUEUE },	   { 'F', IO_EVENT_FRONT_MERGE },
	{ 'Q', IO_EVENT_BIO_QUEUE }, { 'M', IO_EVENT_BACK_MERGE }, { 'A', IO_EVENT_BIO_REMAP },
};

bool blk_action_kind(char letter, enum io_event_kind *kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++) {
		if (actions[i].letter == letter) {
			*kind = actions[i].kind;
			return true;
		}
	}
	return false;
}

void blk_action_set_type(struct io_event *event, const char *flags, size_t length)
{
	io_type_parse(&event->type, flags, length, !event->sectors);
	/* blktrace has no operation for a flush, which the kernel's own text shows as FF. */
	if (event->type.op == IO_FLUSH && event->type.text[1] == 'N')
		event->type.text[1] = 'F';
}

void blk_action_set_command(struct io_event *event, uint32_t bytes)
{
	io_type_parse(&event->type, "N", 1, true);
	event->sector = 0;
	event->sectors = event->kind == IO_EVENT_COMPLETE ? bytes / SECTOR_BYTES : 0;
	event->command_bytes = event->kind == IO_EVENT_COMPLETE ? 0 : bytes;
}
