/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each file of a set is in time order, so a record is due once every file has reached its time. A
 * lone file or a pipe has the CPUs' buffers one after another, in any order, so there a record is
 * held for as long as there is room.
 */
#include "import/blktrace.h"

#include <byteswap.h>
#include <endian.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/containers/heap.h"
#include "base/stop.h"
#include "base/text/number.h"
#include "import/blk_actions.h"

#define HELD_MAX (UINT32_C(1) << 19)
/* A set holds little more than the next record of each file. */
#define SET_HELD_MAX (4 * BLKTRACE_FILES_MAX)
/* A pipe that pauses is live. blktrace then empties the buffer of every CPU twice a second. */
#define PAUSE_MS 100
#define LIVE_DELAY_NS (2 * NS_PER_S)
#define NAMES_MAX (UINT32_C(1) << 20)

#define ACTION_MASK ((1U << BLK_TC_SHIFT) - 1)

struct task_name {
	char comm[16];
};

struct blktrace {
	struct source source;
	struct blktrace_set set;
	struct heap unread; /* the files that have not ended, by the time that they have reached */

	uint32_t capacity;	      /* a power of two */
	struct blktrace_record *held; /* by serial number; a slot is free if its magic is 0 */
	struct heap order;	      /* their serial numbers, by time */
	uint32_t serial;	      /* of the next record */
	uint64_t due_ns;	      /* no record that is still unread comes before this */
	uint64_t newest_ns, released_ns;

	struct task_name *names;
	struct map name_by_tid;

	uint64_t clock_note_ns; /* when the wall clock was noted, if wall_offset_ns is set */
	uint64_t issues, completions;
	uint32_t last_cpu;
	bool has_last_cpu, several_cpus;
	bool made_event;
};

static struct blktrace_record *slot_of(const struct blktrace *trace, uint32_t serial)
{
	return &trace->held[serial & (trace->capacity - 1)];
}

static bool has_category(const struct blk_io_trace *header, uint32_t categories)
{
	return header->action >> BLK_TC_SHIFT & categories;
}

static void note_wall_clock(struct blktrace *trace, const struct blktrace_record *record,
			    bool swapped)
{
	uint32_t words[2]; /* seconds and nanoseconds */

	memcpy(words, record->comm, sizeof(words));
	for (size_t i = 0; swapped && i < ARRAY_SIZE(words); i++)
		words[i] = bswap_32(words[i]);
	trace->clock_note_ns = record->header.time;
	trace->source.info.wall_offset_ns = words[0] * NS_PER_S + words[1] - record->header.time;
}

static int queue_record(struct blktrace *trace, struct blktrace_file *file,
			const struct blktrace_record *record, struct error *err)
{
	const struct blk_io_trace *header = &record->header;
	uint64_t time_ns = header->time;

	if (header->action == BLK_TN_TIMESTAMP && !trace->clock_note_ns)
		note_wall_clock(trace, record, file->swapped);
	if (header->action == BLK_TN_PROCESS) {
		/* "blkparse -d" counts the events from zero, but leaves the time of a name. */
		time_ns = min_u64(time_ns, file->last_ns);
	} else if (has_category(header, BLK_TC_NOTIFY)) {
		return 0;
	} else if (time_ns < trace->released_ns || time_ns >= SCALED_MAX) {
		return error_set(err,
				 "%s: the record before byte %" PRIu64
				 " is too far out of time order; "
				 "name a file of the set, or sort them with blkparse -d",
				 file->stream.name, file->offset);
	} else {
		trace->several_cpus |= trace->has_last_cpu && header->cpu != trace->last_cpu;
		trace->has_last_cpu = true;
		trace->last_cpu = header->cpu;
		trace->newest_ns = max_u64(trace->newest_ns, time_ns);
		file->last_ns = time_ns;
	}
	/* The next record of an idle CPU can wait for any number of others. */
	while (slot_of(trace, trace->serial)->header.magic)
		trace->serial++;
	*slot_of(trace, trace->serial) = *record;
	heap_push(&trace->order, time_ns, trace->serial++);
	return 0;
}

static void end_file(struct blktrace *trace, const struct stream *stream)
{
	if (stream_available(stream))
		note("%s is cut short in a record; reading what there is", stream->name);
	trace->source.info.cut_short |= stream_available(stream) || stream->gzip_cut;
	if (trace->source.info.cut_short && trace->set.count > 1)
		trace->source.info.features |= TRACE_MAY_LACK_CPUS;
	heap_pop(&trace->unread);
}

static bool has_room(const struct blktrace *trace)
{
	if (trace->set.count > 1)
		return trace->order.count < trace->capacity / 2;
	return !slot_of(trace, trace->serial)->header.magic;
}

static struct blktrace_file *file_behind(const struct blktrace *trace)
{
	return &trace->set.files[trace->unread.items[0].id];
}

/* Takes a step in the file that is furthest behind. Returns 1, 0 if it needs filling, or -1. */
static int read_record(struct blktrace *trace, struct error *err)
{
	struct blktrace_file *file = file_behind(trace);
	struct blktrace_record record;
	int taken = blktrace_file_take(file, &record, err);

	if (taken < 0 || (taken && queue_record(trace, file, &record, err)))
		return -1;
	if (taken)
		heap_retime_first(&trace->unread, file->last_ns);
	else if (file->stream.ended)
		end_file(trace, &file->stream);
	else
		return 0;
	if (!trace->unread.count)
		trace->due_ns = UINT64_MAX;
	else if (trace->set.count > 1)
		trace->due_ns = trace->unread.items[0].time_ns;
	return 1;
}

static int fill(struct blktrace *trace, struct error *err)
{
	struct stream *stream = &file_behind(trace)->stream;
	uint64_t before = stream->bytes_read;
	int status = stream_fill(stream, err);

	trace->source.info.bytes_read += stream->bytes_read - before;
	return status;
}

static void remember_name(struct blktrace *trace, const struct blktrace_record *record,
			  struct error *err)
{
	uint32_t index = map_get(&trace->name_by_tid, record->header.pid);

	if (index == MAP_MISSING) {
		struct task_name *names;

		index = trace->name_by_tid.count;
		names = index < NAMES_MAX ? alloc_grow(trace->names, index, sizeof(*names), err) :
					    NULL;
		if (!names)
			return;
		trace->names = names;
		if (map_put(&trace->name_by_tid, record->header.pid, index, err))
			return;
	}
	memcpy(trace->names[index].comm, record->comm, sizeof(record->comm));
}

static void set_task(const struct blktrace *trace, uint32_t tid, struct io_event *event)
{
	uint32_t index = map_get(&trace->name_by_tid, tid);

	io_task_set(&event->task, tid, tid, index == MAP_MISSING ? "?" : trace->names[index].comm,
		    index == MAP_MISSING ? 1 : sizeof(struct task_name));
}

static void set_type(const struct blk_io_trace *header, struct io_event *event)
{
	static const struct {
		uint32_t category;
		char letter;
	} modifiers[] = { { BLK_TC_FUA, 'F' },
			  { BLK_TC_AHEAD, 'A' },
			  { BLK_TC_SYNC, 'S' },
			  { BLK_TC_META, 'M' } };
	char flags[IO_TYPE_SIZE];
	size_t length = 0;

	if (has_category(header, BLK_TC_FLUSH))
		flags[length++] = 'F';
	if (has_category(header, BLK_TC_DISCARD))
		flags[length++] = 'D';
	else if (has_category(header, BLK_TC_WRITE))
		flags[length++] = 'W';
	else
		flags[length++] = header->bytes ? 'R' : 'N';
	for (size_t i = 0; i < ARRAY_SIZE(modifiers); i++) {
		if (has_category(header, modifiers[i].category))
			flags[length++] = modifiers[i].letter;
	}
	blk_action_set_type(event, flags, length);
}

static bool find_kind(const struct blk_io_trace *header, enum io_event_kind *kind)
{
	/* In the order of enum blktrace_act. */
	static const char letters[] = "-QMFGSRDCPUTIXBA";
	uint32_t action = header->action & ACTION_MASK;
	bool of_request = has_category(header, BLK_TC_FS | BLK_TC_PC);

	/* Bios and requests share these two actions. */
	if (action == __BLK_TA_BACKMERGE && of_request)
		*kind = IO_EVENT_MERGE;
	else if (action == __BLK_TA_COMPLETE && !of_request)
		*kind = IO_EVENT_BIO_COMPLETE;
	else
		return action < strlen(letters) && blk_action_kind(letters[action], kind);
	return true;
}

static bool make_event(struct blktrace *trace, const struct blktrace_record *record,
		       struct io_event *event)
{
	const struct blk_io_trace *header = &record->header;
	enum io_event_kind kind;

	if (!find_kind(header, &kind))
		return false;
	trace->made_event = true;
	trace_info_learn(&trace->source.info, kind);
	io_event_init(event, kind, header->time);
	event->dev = io_dev_from_kernel(header->device);
	event->sector = header->sector;
	event->sectors = header->bytes / SECTOR_BYTES;
	event->error = (int16_t)header->error;
	if (has_category(header, BLK_TC_PC))
		blk_action_set_command(event, header->bytes);
	else
		set_type(header, event);
	if (kind == IO_EVENT_BIO_REMAP) {
		event->dev = io_dev_from_kernel(be32toh(record->remap.device_to));
		event->remap.from_dev = be32toh(record->remap.device_from);
		event->remap.from_sector = be64toh(record->remap.sector_from);
	}
	if (io_event_has_task(kind))
		set_task(trace, header->pid, event);
	trace->issues += kind == IO_EVENT_ISSUE && header->bytes;
	trace->completions += kind == IO_EVENT_COMPLETE && header->bytes;
	return true;
}

static bool is_due(const struct blktrace *trace)
{
	return trace->order.count &&
	       (trace->order.items[0].time_ns < trace->due_ns || !has_room(trace));
}

static void release_first(struct blktrace *trace, struct batch *batch, struct error *err)
{
	struct blktrace_record *record = slot_of(trace, trace->order.items[0].id);

	if (record->header.action == BLK_TN_PROCESS) {
		remember_name(trace, record, err);
	} else {
		trace->released_ns = record->header.time;
		batch->event_count += make_event(trace, record, &batch->events[batch->event_count]);
	}
	record->header.magic = 0;
	heap_pop(&trace->order);
}

static enum source_status finish(const struct blktrace *trace)
{
	const char *name = trace->set.files[0].stream.name;
	uint64_t fewer = min_u64(trace->issues, trace->completions);

	if (!trace->made_event && !stop_requested)
		note("%s holds no block events", name);
	else if ((trace->set.count > 1 || !trace->several_cpus) && fewer &&
		 trace->issues + trace->completions > 2 * fewer + fewer / 10 + 256)
		note("the issues and completions of %s do not add up; without the files of all CPUs, "
		     "latencies can be wrong",
		     name);
	return SOURCE_END;
}

static bool pauses(const struct stream *stream)
{
	return !stream->regular &&
	       !poll(&(struct pollfd){ .fd = stream->fd, .events = POLLIN }, 1, PAUSE_MS);
}

static enum source_status blktrace_read(struct source *source, struct batch *batch,
					struct error *err)
{
	struct blktrace *trace = container_of(source, struct blktrace, source);
	bool may_fill = true;

	while (batch->event_count < BATCH_SIZE && !err->failed) {
		const struct stream *stream;

		if (is_due(trace)) {
			release_first(trace, batch, err);
			may_fill = false;
			continue;
		}
		if (!trace->unread.count)
			return finish(trace);
		if (read_record(trace, err))
			continue;
		stream = &file_behind(trace)->stream;
		if (!may_fill)
			return stream->regular ? SOURCE_MORE : SOURCE_WILL_WAIT;
		may_fill = false;
		if (pauses(stream))
			trace->due_ns = sub_or_zero(trace->newest_ns, LIVE_DELAY_NS);
		if (!is_due(trace))
			fill(trace, err);
	}
	return err->failed ? SOURCE_FAILED : SOURCE_MORE;
}

static void blktrace_close(struct source *source)
{
	struct blktrace *trace = container_of(source, struct blktrace, source);

	blktrace_set_close(&trace->set);
	map_free(&trace->name_by_tid);
	free(trace->unread.items);
	free(trace->order.items);
	free(trace->held);
	free(trace->names);
	free(trace);
}

/* Reads up to the first event of each file, before which one of them notes the wall clock. */
static int read_starts(struct blktrace *trace, struct error *err)
{
	while (trace->unread.count && !trace->unread.items[0].time_ns && has_room(trace)) {
		int status = read_record(trace, err);

		if (status < 0 || (!status && fill(trace, err)))
			return -1;
	}
	/* The note is of no use where "blkparse -d" has moved the events to before it. */
	trace->source.info.has_wall_clock =
		trace->clock_note_ns && trace->clock_note_ns <= trace->newest_ns;
	return 0;
}

static uint32_t choose_capacity(const struct blktrace_set *set)
{
	const struct stream *stream = &set->files[0].stream;
	uint32_t capacity = SET_HELD_MAX;
	bool has_size = stream->regular && !stream->compressed;

	while (set->count == 1 && capacity < HELD_MAX &&
	       (!has_size || capacity <= stream->bytes_total / sizeof(struct blk_io_trace)))
		capacity *= 2;
	return capacity;
}

static int begin(struct blktrace *trace, struct error *err)
{
	uint32_t missing_cpu;

	trace->source.info.kind = "blktrace data";
	trace->source.info.features = BLK_FEATURES;
	if (blktrace_set_lacks_cpu(&trace->set, &missing_cpu)) {
		note("the set of %s has no file for CPU %" PRIu32
		     "; unless that CPU was offline, its events are missing",
		     trace->set.files[0].stream.name, missing_cpu);
		trace->source.info.features |= TRACE_MAY_LACK_CPUS;
	}
	trace->capacity = choose_capacity(&trace->set);
	trace->unread.items = alloc_zeroed(trace->set.count, sizeof(struct heap_item), err);
	trace->order.items = alloc_zeroed(trace->capacity, sizeof(struct heap_item), err);
	trace->held = alloc_zeroed(trace->capacity, sizeof(*trace->held), err);
	if (err->failed)
		return -1;
	for (uint32_t i = 0; i < trace->set.count; i++) {
		heap_push(&trace->unread, 0, i);
		trace->source.info.bytes_total += trace->set.files[i].stream.bytes_total;
	}
	return read_starts(trace, err);
}

struct source *blktrace_open(struct stream *stream, struct error *err)
{
	static const struct source_ops ops = { .read = blktrace_read, .close = blktrace_close };
	struct blktrace *trace = alloc_zeroed(1, sizeof(*trace), err);

	if (!trace) {
		stream_close(stream);
		return NULL;
	}
	trace->source.ops = &ops;
	if (blktrace_set_open(&trace->set, stream, err) || begin(trace, err)) {
		source_close(&trace->source);
		return NULL;
	}
	return &trace->source;
}
