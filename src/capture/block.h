/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decodes the records in one block of a capture. Nothing in it is trusted. */
#ifndef BLKSNOOP_CAPTURE_BLOCK_H
#define BLKSNOOP_CAPTURE_BLOCK_H

#include "capture/format.h"
#include "model/source.h"

struct capture_block {
	const uint8_t *next, *end;
	bool malformed;
	bool saw_end;
	uint64_t events; /* counts on across blocks */
	struct capture_state state;
};

void capture_block_begin(struct capture_block *block, const uint8_t *payload, size_t length,
			 uint64_t time_ns);
/* Takes the records that describe the trace, and stops at any other. */
int capture_block_describe(struct capture_block *block, struct trace_info *info, struct error *err);
/* Decodes until the batch is full, or the block is used up or found to be malformed. */
void capture_block_read(struct capture_block *block, struct trace_info *info, struct batch *batch);

#endif
