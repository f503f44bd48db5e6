/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sink that saves events as a capture, in segments that each stand alone. */
#ifndef BLKSNOOP_CAPTURE_WRITE_H
#define BLKSNOOP_CAPTURE_WRITE_H

#include "base/outbuf.h"
#include "capture/encode.h"
#include "model/sink.h"

struct capture_writer {
	struct sink sink;
	struct outbuf *out;
	/* A writer with no "out" calls these: the first ahead of each segment's bytes. */
	void (*on_segment)(struct capture_writer *writer, uint64_t start_ns);
	void (*on_bytes)(struct capture_writer *writer, const void *bytes, size_t length);
	struct capture_encoder encoder;
	uint64_t events;
	uint64_t devices_revision; /* of the table, as far as it is written */
	uint32_t features;	   /* as the latest segment states them */
	uint64_t flush_ns;

	uint64_t events_before_segment;
	uint64_t events_before_block;
	uint64_t block_time_ns;
	uint8_t *next;
	uint8_t block[BLOCK_HEADER_SIZE + BLOCK_PAYLOAD_MAX];
};

void capture_writer_init(struct capture_writer *writer, struct outbuf *out);
/* Starts a segment where the source has no checkpoint, so that no facts are repeated in it. */
void capture_writer_split(struct capture_writer *writer, uint64_t start_ns);
/* As its sink's operation, for an owner that hears the events itself. */
void capture_writer_add(struct capture_writer *writer, const struct io_event *event);

#endif
