/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sink that saves events as a capture. */
#ifndef BLKSNOOP_CAPTURE_WRITE_H
#define BLKSNOOP_CAPTURE_WRITE_H

#include "base/outbuf.h"
#include "capture/format.h"
#include "model/sink.h"

struct capture_writer {
	struct sink sink;
	struct outbuf *out;
	struct capture_state state;
	uint8_t recent_by_hash[1024]; /* where in state.recent a sector may be */
	uint64_t events, events_before;
	uint64_t block_time_ns;
	uint64_t flush_ns;
	uint8_t *next;
	uint8_t block[BLOCK_HEADER_SIZE + BLOCK_PAYLOAD_MAX];
};

void capture_writer_init(struct capture_writer *writer, struct outbuf *out);

#endif
