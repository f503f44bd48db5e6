/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the blocks of a capture, one at a time: their records, and the events between those. */
#ifndef BLKSNOOP_CAPTURE_BLOCK_H
#define BLKSNOOP_CAPTURE_BLOCK_H

#include "capture/decode.h"

/* A zeroed struct is ready for the first block. */
struct capture_block {
	struct cursor payload; /* what is left of it; "bad" if it is malformed */
	struct capture_state state;

	/* These go on across blocks. */
	uint64_t events;
	bool saw_info, saw_end;
	bool running;	  /* the first segment's description is over */
	bool lacks_start; /* earlier segments were dropped */
};

void capture_block_begin(struct capture_block *block, const uint8_t *payload, size_t length,
			 uint64_t time_ns);
/* Takes the records that describe the trace, and stops at anything else. */
int capture_block_describe(struct capture_block *block, struct trace_info *info, struct error *err);
/* Decodes until the batch is full, or the block is used up. */
int capture_block_read(struct capture_block *block, struct trace_info *info, struct batch *batch,
		       struct error *err);

static inline bool capture_block_is_used_up(const struct capture_block *block)
{
	return block->payload.next == block->payload.end || block->payload.bad;
}

#endif
