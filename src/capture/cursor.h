/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes numbers and strings from the payload of a capture's block, none of which is trusted. */
#ifndef BLKSNOOP_CAPTURE_CURSOR_H
#define BLKSNOOP_CAPTURE_CURSOR_H

#include "base/bytes.h"
#include "base/macros.h"
#include "model/event.h"

/* Reading past the end gives zeros and sets "bad", so that one check serves a whole record. */
struct cursor {
	const uint8_t *next, *end;
	bool bad;
};

static inline uint8_t take_byte(struct cursor *in)
{
	if (unlikely(in->next == in->end)) {
		in->bad = true;
		return 0;
	}
	return *in->next++;
}

static inline uint64_t take_long_number(struct cursor *in)
{
	uint64_t value = 0;

	for (uint32_t shift = 0; shift < 64; shift += 7) {
		uint8_t byte = take_byte(in);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	in->bad = true;
	return 0;
}

/* Lengths vary at random, so numbers of up to four bytes are read without branching on that. */
static inline uint64_t take_number(struct cursor *in)
{
	uint32_t word = in->end - in->next >= 4 ? load_le32(in->next) : UINT32_MAX;
	uint32_t ends = ~word & 0x80808080;

	if (unlikely(!ends)) {
		struct cursor copy = *in; /* so that the caller's can stay in registers */
		uint64_t value = take_long_number(&copy);

		*in = copy;
		return value;
	}
	in->next += (size_t)__builtin_ctz(ends) / 8 + 1;
	word &= ends ^ (ends - 1);
	word = (word & 0x007f007f) | (word & 0x7f007f00) >> 1;
	return (word & 0x3fff) | (word & 0x3fff0000) >> 2;
}

static inline uint64_t take_at_most(struct cursor *in, uint64_t most)
{
	uint64_t value = take_number(in);

	in->bad |= value > most;
	return value > most ? 0 : value;
}

static inline uint32_t take_u32(struct cursor *in)
{
	return (uint32_t)take_at_most(in, UINT32_MAX);
}

static inline struct cursor take_span(struct cursor *in)
{
	uint64_t length = take_number(in);
	struct cursor span = { in->next, in->next, false };

	if (length > (uint64_t)(in->end - in->next))
		in->bad = span.bad = true;
	else
		span.end = in->next += length;
	return span;
}

static inline struct io_dev take_dev(struct cursor *in)
{
	uint32_t major = (uint32_t)take_at_most(in, IO_MAJOR_UNKNOWN - 1);

	return (struct io_dev){ major, take_u32(in) };
}

static inline size_t span_length(struct cursor span)
{
	return (size_t)(span.end - span.next);
}

#endif
