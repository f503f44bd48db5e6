/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Encodes events for a capture's block. Each function returns the end of what it wrote. */
#ifndef BLKSNOOP_CAPTURE_ENCODE_H
#define BLKSNOOP_CAPTURE_ENCODE_H

#include "capture/format.h"

/* More than any one event takes. */
#define ENCODED_EVENT_MAX (IO_TEXT_SIZE + 512)

struct capture_encoder {
	struct capture_state state;
	uint8_t tags[IO_EVENT_KINDS]; /* 0 for the kinds that go by name */
	uint8_t recent_by_hash[1024]; /* where in state.recent a sector may be */
};

void capture_encoder_init(struct capture_encoder *encoder);
uint8_t *capture_encode_event(struct capture_encoder *encoder, uint8_t *to,
			      const struct io_event *event);

static inline uint8_t *put_number(uint8_t *p, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*p++ = (uint8_t)(value | 0x80);
	*p++ = (uint8_t)value;
	return p;
}

static inline uint8_t *put_string(uint8_t *p, const char *text)
{
	size_t length = strlen(text);

	return mempcpy(put_number(p, length), text, length);
}

#endif
