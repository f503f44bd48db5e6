/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Steps through the records of one page of this machine's trace buffers. libtraceevent's kbuffer
 * does the same, but in several calls for each record, which is a fifth of iolatency's own CPU.
 *
 * Each entry begins with a word of 5 bits of type and 27 of nanoseconds since the entry before, as
 * events/header_event tells. Types 1 to 28 are records of that many words.
 */
#ifndef BLKSNOOP_KERNEL_TRACEFS_PAGE_WALK_H
#define BLKSNOOP_KERNEL_TRACEFS_PAGE_WALK_H

#include <stdint.h>
#include <string.h>

#include "base/macros.h"

#define ENTRY_TYPE_BITS 5
#define ENTRY_DELTA_BITS 27

/* These have a second word. */
enum entry_type {
	ENTRY_LONG_RECORD = 0,	/* its length in bytes, counting that word */
	ENTRY_PADDING = 29,	/* the same, of a record that was discarded */
	ENTRY_TIME_EXTEND = 30, /* the upper bits of the time since the entry before */
	ENTRY_TIME_STAMP = 31,	/* the upper bits of the time itself */
};

struct page_walk {
	const uint8_t *next, *end;
	uint64_t time_ns; /* of the latest entry */
};

static inline void page_walk_begin(struct page_walk *walk, const uint8_t *page,
				   uint32_t data_offset, uint32_t length)
{
	memcpy(&walk->time_ns, page, sizeof(walk->time_ns));
	walk->next = page + data_offset;
	walk->end = walk->next + length;
}

/* The kernel's bit fields begin at the other end of the word on a big-endian machine. */
static inline uint32_t entry_type_of(uint32_t header)
{
	return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? header >> ENTRY_DELTA_BITS :
							header % (1U << ENTRY_TYPE_BITS);
}

static inline uint32_t entry_delta_of(uint32_t header)
{
	return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? header % (1U << ENTRY_DELTA_BITS) :
							header >> ENTRY_TYPE_BITS;
}

/* Returns the next record, or NULL at the end of the page. */
static inline const void *page_walk_next(struct page_walk *walk)
{
	uint32_t words[2];

	while ((size_t)(walk->end - walk->next) >= sizeof(words)) {
		const uint8_t *body = walk->next + sizeof(words[0]);
		size_t room = (size_t)(walk->end - body);
		uint32_t type;

		memcpy(words, walk->next, sizeof(words));
		type = entry_type_of(words[0]);
		if (unlikely(type == ENTRY_TIME_STAMP))
			walk->time_ns = 0;
		walk->time_ns += entry_delta_of(words[0]);
		if (type != ENTRY_LONG_RECORD && type < ENTRY_PADDING) {
			walk->next = body + min_u64(type * sizeof(words[0]), room);
			return body;
		}
		if (type >= ENTRY_TIME_EXTEND) {
			walk->time_ns += (uint64_t)words[1] << ENTRY_DELTA_BITS;
			walk->next = body + sizeof(words[1]);
			continue;
		}
		walk->next = body + min_u64(((uint64_t)words[1] + 3) / 4 * 4, room);
		if (type == ENTRY_LONG_RECORD)
			return body + sizeof(words[1]);
	}
	return NULL;
}

#endif
