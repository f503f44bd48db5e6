/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/write.h"

#include "base/bytes.h"
#include "base/crc32.h"

/* More than any one record takes. */
#define RECORD_MAX 256
/* Small blocks limit what one bad byte costs, and large ones the overhead. */
#define BLOCK_TARGET 16384
/* A run that is killed loses no more than this. */
#define FLUSH_NS (500 * NS_PER_MS)

static uint8_t *put_number(uint8_t *p, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*p++ = (uint8_t)(value | 0x80);
	*p++ = (uint8_t)value;
	return p;
}

static uint8_t *put_string(uint8_t *p, const char *text)
{
	size_t length = strlen(text);

	return mempcpy(put_number(p, length), text, length);
}

static void begin_block(struct capture_writer *writer)
{
	writer->block_time_ns = writer->state.time_ns;
	writer->events_before = writer->events;
	writer->next = writer->block + BLOCK_HEADER_SIZE;
	capture_state_reset(&writer->state, writer->block_time_ns);
}

static void end_block(struct capture_writer *writer)
{
	uint8_t *header = writer->block;
	const uint8_t *payload = header + BLOCK_HEADER_SIZE;
	uint32_t length = (uint32_t)(writer->next - payload);

	store_le32(header, load_le32((const uint8_t *)BLOCK_SYNC));
	store_le32(header + BLOCK_LENGTH_AT, length);
	store_le64(header + BLOCK_EVENTS_BEFORE_AT, writer->events_before);
	store_le64(header + BLOCK_TIME_AT, writer->block_time_ns);
	store_le32(header + BLOCK_PAYLOAD_CRC_AT, crc32_of(payload, length));
	store_le32(header + BLOCK_HEADER_CRC_AT, crc32_of(header, BLOCK_HEADER_CRC_AT));
	outbuf_write(writer->out, header, BLOCK_HEADER_SIZE + length);
	begin_block(writer);
}

static void make_room(struct capture_writer *writer)
{
	if (writer->next + RECORD_MAX > writer->block + BLOCK_TARGET)
		end_block(writer);
}

/* A record is some numbers, and then perhaps a string. */
static void put_record(struct capture_writer *writer, enum record_type type,
		       const uint64_t *numbers, size_t count, const char *text)
{
	uint8_t body[RECORD_MAX - 8], *end = body, *p;

	for (size_t i = 0; i < count; i++)
		end = put_number(end, numbers[i]);
	if (text)
		end = put_string(end, text);
	make_room(writer);
	p = put_number(put_number(writer->next, 0), type);
	p = put_number(p, (uint64_t)(end - body));
	writer->next = mempcpy(p, body, (size_t)(end - body));
}

#define PUT_RECORD(writer, type, text, ...)                         \
	put_record(writer, type, (const uint64_t[]){ __VA_ARGS__ }, \
		   sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t), text)

static void put_device(struct capture_writer *writer, const struct device *device)
{
	PUT_RECORD(writer, RECORD_DEVICE, device->name, device->dev.major, device->dev.minor,
		   (device->chosen ? DEVICE_CHOSEN : 0U) | (device->stacked ? DEVICE_STACKED : 0U));
	for (uint32_t i = 0; i < device->extent_count; i++) {
		const struct io_extent *extent = &device->extents[i];

		PUT_RECORD(writer, RECORD_EXTENT, NULL, device->dev.major, device->dev.minor,
			   extent->disk.major, extent->disk.minor, extent->first, extent->end + 1);
	}
}

static void capture_start(struct sink *sink)
{
	struct capture_writer *writer = container_of(sink, struct capture_writer, sink);
	const struct trace_info *info = sink->info;
	uint8_t header[CAPTURE_HEADER_SIZE] = CAPTURE_MAGIC;

	store_le32(header + CAPTURE_MAGIC_SIZE, CAPTURE_VERSION);
	outbuf_write(writer->out, header, sizeof(header));
	writer->state.time_ns = info->start_ns;
	begin_block(writer);
	PUT_RECORD(writer, RECORD_INFO, NULL,
		   (info->has_start ? INFO_HAS_START : 0U) |
			   (info->has_wall_clock ? INFO_HAS_WALL_CLOCK : 0U) |
			   (info->replays_live ? INFO_WAS_LIVE : 0U),
		   info->features, info->start_ns, info->wall_offset_ns);
	for (uint32_t i = 0; i < info->devices.count; i++)
		put_device(writer, info->devices.devices[i]);
	end_block(writer);
}

static uint8_t *put_sector(struct capture_writer *writer, uint8_t *tag, uint8_t *p, uint64_t sector)
{
	struct capture_state *state = &writer->state;
	uint8_t *slot = &writer->recent_by_hash[hash_u64(sector) % sizeof(writer->recent_by_hash)];

	if (sector == state->sector) {
		*tag |= TAG_SECTOR_SAME;
	} else if (*slot < state->recent_count && state->recent[*slot] == sector) {
		*tag |= TAG_SECTOR_RECENT;
		*p++ = *slot;
	} else {
		p = put_number(p, zigzag(sector - state->sector));
		*slot = (uint8_t)(state->recent_count++ % RECENT_SECTORS);
		state->recent[*slot] = sector;
	}
	state->sector = sector;
	return p;
}

static uint8_t *put_shape(struct capture_state *state, uint8_t *p,
			  const struct capture_shape *shape)
{
	uint32_t slot = hash_u64(hash_bytes(0, shape, sizeof(*shape))) % CAPTURE_SLOTS;

	state->shape = &state->shapes[slot];
	if (state->shape_defined[slot] && !memcmp(state->shape, shape, sizeof(*shape)))
		return put_number(p, slot);
	state->shapes[slot] = *shape;
	state->shape_defined[slot] = true;
	*p++ = (uint8_t)(slot | SLOT_DEFINED_HERE);
	p = put_number(put_number(p, shape->dev.major), shape->dev.minor);
	p = put_number(put_number(p, shape->sectors), shape->command_bytes);
	return put_string(p, shape->type.text);
}

static uint8_t *put_task(struct capture_state *state, uint8_t *p, const struct io_task *task)
{
	uint32_t slot = task->tid % CAPTURE_SLOTS;

	state->task = &state->tasks[slot];
	if (state->task_defined[slot] && !memcmp(state->task, task, sizeof(*task)))
		return put_number(p, slot);
	state->tasks[slot] = *task;
	state->task_defined[slot] = true;
	*p++ = (uint8_t)(slot | SLOT_DEFINED_HERE);
	return put_string(put_number(put_number(p, task->tid), task->pid), task->comm);
}

static void put_event(struct capture_writer *writer, const struct io_event *event)
{
	struct capture_shape shape = { event->dev, event->sectors, event->command_bytes,
				       event->type };
	struct capture_state *state = &writer->state;
	uint8_t *tag, *p;

	make_room(writer);
	tag = writer->next;
	for (*tag = 1; tagged_kinds[*tag - 1] != event->kind;)
		++*tag;
	p = put_number(tag + 1, zigzag(event->time_ns - state->time_ns));
	state->time_ns = event->time_ns;
	p = put_sector(writer, tag, p, event->sector);
	if (!state->shape || memcmp(state->shape, &shape, sizeof(shape)) != 0) {
		*tag |= TAG_SHAPE;
		p = put_shape(state, p, &shape);
	}
	if (io_event_has_task(event->kind) &&
	    (!state->task || memcmp(state->task, &event->task, sizeof(event->task)) != 0)) {
		*tag |= TAG_TASK;
		p = put_task(state, p, &event->task);
	}
	if (event->error) {
		*tag |= TAG_ERROR;
		p = put_number(p, zigzag((uint64_t)(int64_t)event->error));
	}
	writer->next = p;
	writer->events++;
}

static void capture_event(struct sink *sink, const struct io_event *event)
{
	struct capture_writer *writer = container_of(sink, struct capture_writer, sink);

	if (io_event_is(event->kind, EVENT_OF_REQUEST)) {
		put_event(writer, event);
	} else if (event->kind == IO_EVENT_LOST && event->loss.cause != IO_GAP_LOSS) {
		PUT_RECORD(writer, RECORD_GAP, NULL, event->loss.cause);
	} else if (event->kind == IO_EVENT_LOST) {
		PUT_RECORD(writer, RECORD_LOSS, NULL, event->loss.events, event->loss.until_ns,
			   event->loss.uncounted);
	} else if (event->time_ns >= writer->flush_ns) {
		writer->flush_ns = event->time_ns + FLUSH_NS;
		PUT_RECORD(writer, RECORD_TICK, NULL, event->time_ns);
		end_block(writer);
	}
}

static void capture_finish(struct sink *sink, const struct io_audit *audit)
{
	struct capture_writer *writer = container_of(sink, struct capture_writer, sink);
	const struct trace_info *info = sink->info;
	const struct device_table *table = &info->devices;

	(void)audit;
	for (uint32_t i = 0; i < table->count; i++) {
		const struct device *device = table->devices[i];

		if (device->counted &&
		    (device->most.read_sectors || device->most.written_sectors || device->hung))
			PUT_RECORD(writer, RECORD_COUNTERS, NULL, device->dev.major,
				   device->dev.minor, device->least.read_sectors,
				   device->least.written_sectors, device->most.read_sectors,
				   device->most.written_sectors, device->hung);
	}
	if (info->cut_short || info->unreadable_lines)
		PUT_RECORD(writer, RECORD_DOUBTS, NULL, info->cut_short ? DOUBT_CUT_SHORT : 0U,
			   info->unreadable_lines, info->first_unreadable_line);
	PUT_RECORD(writer, info->interrupted ? RECORD_TICK : RECORD_END, NULL, sink->now_ns);
	end_block(writer);
}

void capture_writer_init(struct capture_writer *writer, struct outbuf *out)
{
	static const struct sink_ops ops = {
		.start = capture_start,
		.event = capture_event,
		.finish = capture_finish,
	};

	memset(writer, 0, sizeof(*writer));
	writer->sink.ops = &ops;
	writer->sink.needs = TRACE_TIMES;
	writer->sink.wants = TRACE_INSERTS | TRACE_CREATIONS;
	writer->out = out;
}
