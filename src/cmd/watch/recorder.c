/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/recorder.h"

#include <sys/mman.h>

#define FIRST_ROOM (16 * KIB)
/* A segment may take this part of the whole, so that little is lost when one is dropped. */
#define SEGMENT_SHARE 6
/* An idle trace has no checkpoints, but its ticks take room too. */
#define SEGMENT_MOST_NS (2 * CHECKPOINT_NS)

static struct recorder *recorder_of(struct capture_writer *writer)
{
	return container_of(writer, struct recorder, writer);
}

static void drop_oldest(struct recorder *recorder)
{
	struct segment *oldest = recorder->segments;

	if (oldest->bytes)
		munmap(oldest->bytes, oldest->room);
	recorder->bytes -= oldest->length;
	memmove(oldest, oldest + 1, --recorder->count * sizeof(*oldest));
}

static void on_segment(struct capture_writer *writer, uint64_t start_ns)
{
	struct recorder *recorder = recorder_of(writer);

	if (recorder->count == RECORDER_SEGMENTS_MAX)
		drop_oldest(recorder);
	recorder->segments[recorder->count++] = (struct segment){ .start_ns = start_ns };
	recorder->split_ns = start_ns + SEGMENT_MOST_NS;
	recorder->wall_offset_ns = writer->sink.info->wall_offset_ns;
}

static bool grow(struct segment *segment, size_t least)
{
	size_t room = segment->room ? segment->room : FIRST_ROOM;
	void *bytes;

	while (room < least)
		room *= 2;
	if (segment->bytes)
		bytes = mremap(segment->bytes, segment->room, room, MREMAP_MAYMOVE);
	else
		bytes = mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			     0);
	if (bytes == MAP_FAILED)
		return false;
	/* A huge page would make the unused room resident. */
	madvise(bytes, room, MADV_NOHUGEPAGE);
	segment->bytes = bytes;
	segment->room = room;
	return true;
}

static void on_bytes(struct capture_writer *writer, const void *bytes, size_t length)
{
	struct recorder *recorder = recorder_of(writer);
	struct segment *latest;

	while (recorder->count > 1 && recorder->bytes + length > recorder->most_bytes)
		drop_oldest(recorder);
	latest = &recorder->segments[recorder->count - 1];
	if (latest->length + length > latest->room && !grow(latest, latest->length + length)) {
		error_no_memory(writer->sink.err);
		return;
	}
	memcpy(latest->bytes + latest->length, bytes, length);
	latest->length += length;
	recorder->bytes += length;
	if (latest->length >= recorder->most_bytes / SEGMENT_SHARE)
		recorder->split_ns = 0;
}

void recorder_start(struct recorder *recorder, const struct sink *sink, uint64_t most_bytes)
{
	struct sink *own = &recorder->writer.sink;

	capture_writer_init(&recorder->writer, NULL);
	recorder->writer.on_segment = on_segment;
	recorder->writer.on_bytes = on_bytes;
	recorder->most_bytes = min_u64(most_bytes, RECORDER_BYTES_MAX);
	own->info = sink->info;
	own->err = sink->err;
	own->is_cut = sink->is_cut;
	own->start_ns = sink->start_ns;
	own->cut_until_ns = sink->cut_until_ns;
	own->ops->start(own);
}

void recorder_add(struct recorder *recorder, const struct io_event *event)
{
	struct capture_writer *writer = &recorder->writer;

	/* The time of a loss is not known. */
	if (unlikely(event->time_ns >= recorder->split_ns) && event->kind != IO_EVENT_LOST) {
		capture_writer_split(writer, event->time_ns);
		/* The list of devices alone may be large, and must not ask for the next split. */
		recorder->split_ns = event->time_ns + SEGMENT_MOST_NS;
	}
	capture_writer_add(writer, event);
}

void recorder_forget(struct recorder *recorder, uint64_t before_ns)
{
	while (recorder->count > 1 && recorder->segments[1].start_ns <= before_ns)
		drop_oldest(recorder);
}

bool recorder_will_lose(const struct recorder *recorder, uint64_t time_ns)
{
	uint64_t spare = sub_or_zero(recorder->most_bytes, recorder->bytes);

	for (uint32_t i = 1; i < recorder->count && recorder->segments[i].start_ns <= time_ns; i++)
		spare += recorder->segments[i - 1].length;
	return spare < recorder->most_bytes / SEGMENT_SHARE;
}

void recorder_finish(struct recorder *recorder, uint64_t end_ns, struct recording *recording)
{
	struct sink *own = &recorder->writer.sink;

	/* Only the start of a segment can tell of a step in the wall clock. */
	if (own->info->wall_offset_ns != recorder->wall_offset_ns)
		capture_writer_split(&recorder->writer, end_ns);
	/* With this go any new devices. */
	own->ops->event(own, &(struct io_event){ .kind = IO_EVENT_TICK, .time_ns = end_ns });
	own->now_ns = end_ns;
	own->ops->finish(own, NULL);
	recording->count = recorder->count;
	for (uint32_t i = 0; i < recorder->count; i++)
		recording->parts[i] =
			(struct iovec){ recorder->segments[i].bytes, recorder->segments[i].length };
}

void recorder_free(struct recorder *recorder)
{
	while (recorder->count)
		drop_oldest(recorder);
}
