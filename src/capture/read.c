/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/read.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/crc32.h"
#include "base/stop.h"
#include "capture/block.h"

#define DAMAGE_NOTES 5

struct capture {
	struct source source;
	struct stream stream;
	struct capture_block block;
	uint64_t offset; /* of the stream's window */
	uint32_t version;
	bool entered_block, exhausted;

	bool damaged; /* since the last good block */
	uint64_t damage_count;
	bool has_loss;
	struct io_loss loss;
};

static const uint8_t *window(const struct capture *capture)
{
	return (const uint8_t *)capture->stream.data + capture->stream.start;
}

static void consume(struct capture *capture, size_t length)
{
	capture->stream.start += length;
	capture->offset += length;
}

static void found_damage(struct capture *capture)
{
	if (!capture->damaged && capture->damage_count++ < DAMAGE_NOTES)
		note("%s: skipping a damaged block near byte %" PRIu64 "; its events count as lost",
		     capture->stream.name, capture->offset);
	capture->damaged = true;
}

static bool is_block_header(const uint8_t *p)
{
	return !memcmp(p, BLOCK_SYNC, BLOCK_SYNC_SIZE) &&
	       load_le32(p + BLOCK_HEADER_CRC_AT) == crc32_of(p, BLOCK_HEADER_CRC_AT) &&
	       load_le32(p + BLOCK_LENGTH_AT) <= BLOCK_PAYLOAD_MAX;
}

/* Each block says how many events came before it, which tells exactly how many are missing. */
static void enter_block(struct capture *capture, uint32_t length)
{
	const uint8_t *header = window(capture);
	uint64_t before = load_le64(header + BLOCK_EVENTS_BEFORE_AT);

	/* The capture may have lost its first segments, so the count starts here. */
	if (!capture->entered_block && capture->version >= FIRST_VERSION_WITH_SEGMENTS) {
		capture->block.events = before;
		capture->block.lacks_start = before;
		capture->loss.uncounted = capture->damaged && before;
	}
	capture->entered_block = true;
	if (before > capture->block.events)
		found_damage(capture);
	if (capture->damaged) {
		capture->has_loss = true;
		capture->loss.events += before - capture->block.events;
	}
	capture->damaged = false;
	capture->block.events = before;
	capture_block_begin(&capture->block, header + BLOCK_HEADER_SIZE, length,
			    load_le64(header + BLOCK_TIME_AT));
	consume(capture, BLOCK_HEADER_SIZE + length);
}

static bool is_segment_header(const struct capture *capture)
{
	return capture->version >= FIRST_VERSION_WITH_SEGMENTS &&
	       !memcmp(window(capture), CAPTURE_MAGIC, CAPTURE_MAGIC_SIZE);
}

static int refuse_join(const struct capture *capture, struct error *err)
{
	return error_set(err,
			 "%s: more data follows the end of the capture, at byte %" PRIu64
			 "; captures cannot be joined",
			 capture->stream.name, capture->offset);
}

/* Enters the next good block, or sets "exhausted". */
static int next_block(struct capture *capture, struct error *err)
{
	struct stream *stream = &capture->stream;
	bool starts_segment = false;

	if (capture->block.payload.bad)
		found_damage(capture);
	capture_block_begin(&capture->block, window(capture), 0, 0);
	while (!stream_need(stream, BLOCK_HEADER_SIZE, err) &&
	       stream_available(stream) >= BLOCK_HEADER_SIZE) {
		uint32_t length = load_le32(window(capture) + BLOCK_LENGTH_AT);
		bool in_order;

		if (capture->block.saw_end)
			return refuse_join(capture, err);
		if (is_segment_header(capture)) {
			consume(capture, CAPTURE_HEADER_SIZE);
			starts_segment = true;
			continue;
		}
		if (!is_block_header(window(capture))) {
			found_damage(capture);
			consume(capture, 1);
			continue;
		}
		in_order = load_le64(window(capture) + BLOCK_EVENTS_BEFORE_AT) >=
			   capture->block.events;
		if (starts_segment && !in_order)
			return refuse_join(capture, err);
		if (stream_need(stream, BLOCK_HEADER_SIZE + length, err) ||
		    stream_available(stream) < BLOCK_HEADER_SIZE + length)
			break;
		if (in_order && load_le32(window(capture) + BLOCK_PAYLOAD_CRC_AT) ==
					crc32_of(window(capture) + BLOCK_HEADER_SIZE, length)) {
			enter_block(capture, length);
			return 0;
		}
		/* If bytes are missing from this block, the next one starts inside it. */
		found_damage(capture);
		consume(capture, BLOCK_HEADER_SIZE);
	}
	capture->exhausted = true;
	capture->has_loss |= capture->damaged;
	capture->loss.uncounted = capture->damaged;
	return err->failed ? -1 : 0;
}

static void check_end(struct capture *capture)
{
	struct trace_info *info = &capture->source.info;

	if (info->cut_short)
		note("%s was made from an input that was cut short", capture->stream.name);
	if (capture->block.saw_end || stop_requested)
		return;
	info->cut_short = true;
	if (!capture->damaged)
		note("%s is cut short; it was read up to its last whole block",
		     capture->stream.name);
}

static enum source_status capture_read(struct source *source, struct batch *batch,
				       struct error *err)
{
	struct capture *capture = container_of(source, struct capture, source);

	if (capture_block_is_used_up(&capture->block) && !capture->exhausted &&
	    next_block(capture, err))
		return SOURCE_FAILED;
	source->info.bytes_read = capture->stream.bytes_read;
	if (capture->has_loss) {
		io_event_lost(&batch->events[batch->event_count++], 0, capture->loss);
		capture->has_loss = false;
		capture->loss = (struct io_loss){ 0 };
	}
	if (capture->exhausted) {
		check_end(capture);
		return SOURCE_END;
	}
	if (capture_block_read(&capture->block, &source->info, batch, err))
		return SOURCE_FAILED;
	/* One that was made from a file was described before that had been read. */
	for (uint32_t i = 0; !source->info.replays_live && i < batch->event_count; i++)
		trace_info_learn(&source->info, batch->events[i].kind);
	return capture_block_is_used_up(&capture->block) && !capture->stream.regular ?
		       SOURCE_WILL_WAIT :
		       SOURCE_MORE;
}

static void capture_close(struct source *source)
{
	struct capture *capture = container_of(source, struct capture, source);

	stream_close(&capture->stream);
	free(capture);
}

static int read_head(struct capture *capture, struct error *err)
{
	struct stream *stream = &capture->stream;

	if (stream_need(stream, CAPTURE_HEADER_SIZE, err))
		return -1;
	if (stream_available(stream) < CAPTURE_HEADER_SIZE)
		return error_set(err, "%s is a capture that is cut short in its header",
				 stream->name);
	capture->version = load_le32(window(capture) + CAPTURE_MAGIC_SIZE);
	if (!capture->version || capture->version > CAPTURE_VERSION)
		return error_set(err,
				 "%s is a capture of format version %" PRIu32 ", and this blksnoop "
				 "reads up to version %d; use a newer one",
				 stream->name, capture->version, CAPTURE_VERSION);
	capture->source.info.has_checkpoints = capture->version >= FIRST_VERSION_WITH_SEGMENTS;
	consume(capture, CAPTURE_HEADER_SIZE);
	do {
		if (next_block(capture, err) ||
		    capture_block_describe(&capture->block, &capture->source.info, err))
			return -1;
	} while (capture_block_is_used_up(&capture->block) && !capture->exhausted);
	return 0;
}

struct source *capture_open(struct stream *stream, struct error *err)
{
	static const struct source_ops ops = { .read = capture_read, .close = capture_close };
	struct capture *capture = alloc_zeroed(1, sizeof(*capture), err);

	if (!capture) {
		stream_close(stream);
		return NULL;
	}
	capture->source.ops = &ops;
	capture->source.info.kind = "a capture";
	/* These stand if the block that says otherwise is damaged. */
	capture->source.info.features = TRACE_TIMES | TRACE_INSERTS | TRACE_CREATIONS;
	capture->stream = *stream;
	if (read_head(capture, err)) {
		source_close(&capture->source);
		return NULL;
	}
	return &capture->source;
}
