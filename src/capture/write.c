/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/write.h"

#include "base/bytes.h"
#include "base/crc32.h"
#include "base/text/number.h"

/* More than the body of any record takes. */
#define RECORD_MAX 1024
/* Small blocks limit what one bad byte costs, and large ones the overhead. */
#define BLOCK_TARGET 16384
/* A run that is killed loses no more than this. */
#define FLUSH_NS (500 * NS_PER_MS)

_Static_assert(BLOCK_TARGET + ENCODED_EVENT_MAX <= BLOCK_PAYLOAD_MAX, "the last event must fit");

static struct capture_writer *writer_of(struct sink *sink)
{
	return container_of(sink, struct capture_writer, sink);
}

static void emit(struct capture_writer *writer, const void *bytes, size_t length)
{
	if (writer->out)
		outbuf_write(writer->out, bytes, length);
	else
		writer->on_bytes(writer, bytes, length);
}

static void begin_block(struct capture_writer *writer, uint64_t time_ns)
{
	writer->block_time_ns = time_ns;
	writer->events_before_block = writer->events;
	writer->next = writer->block + BLOCK_HEADER_SIZE;
	capture_state_reset(&writer->encoder.state, time_ns);
}

static NOINLINE void end_block(struct capture_writer *writer)
{
	uint8_t *header = writer->block;
	const uint8_t *payload = header + BLOCK_HEADER_SIZE;
	uint32_t length = (uint32_t)(writer->next - payload);

	if (!length)
		return;
	store_le32(header, load_le32((const uint8_t *)BLOCK_SYNC));
	store_le32(header + BLOCK_LENGTH_AT, length);
	store_le64(header + BLOCK_EVENTS_BEFORE_AT, writer->events_before_block);
	store_le64(header + BLOCK_TIME_AT, writer->block_time_ns);
	store_le32(header + BLOCK_PAYLOAD_CRC_AT, crc32_of(payload, length));
	store_le32(header + BLOCK_HEADER_CRC_AT, crc32_of(header, BLOCK_HEADER_CRC_AT));
	emit(writer, header, BLOCK_HEADER_SIZE + length);
	begin_block(writer, writer->encoder.state.time_ns);
}

static void make_room(struct capture_writer *writer)
{
	if (writer->next >= writer->block + BLOCK_TARGET)
		end_block(writer);
}

/* A record is some numbers, and then perhaps strings, in a list that ends with NULL. */
static void put_record(struct capture_writer *writer, enum record_type type,
		       const uint64_t *numbers, size_t count, const char *const *texts)
{
	uint8_t body[RECORD_MAX], *end = body, *p;

	for (size_t i = 0; i < count; i++)
		end = put_number(end, numbers[i]);
	for (; texts && *texts; texts++)
		end = put_string(end, *texts);
	make_room(writer);
	p = put_number(put_number(writer->next, 0), type);
	p = put_number(p, (uint64_t)(end - body));
	writer->next = mempcpy(p, body, (size_t)(end - body));
}

#define PUT_RECORD(writer, type, texts, ...)                        \
	put_record(writer, type, (const uint64_t[]){ __VA_ARGS__ }, \
		   sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t), texts)

static void put_device(struct capture_writer *writer, const struct device *device)
{
	const char *const texts[] = { device->name,    device->label,	    device->scheduler,
				      device->fs_type, device->mount_point, NULL };

	PUT_RECORD(writer, RECORD_DEVICE, texts, device->dev.major, device->dev.minor,
		   (device->chosen ? DEVICE_CHOSEN : 0U) | (device->stacked ? DEVICE_STACKED : 0U));
	for (uint32_t i = 0; i < device->extent_count; i++) {
		const struct io_extent *extent = &device->extents[i];

		PUT_RECORD(writer, RECORD_EXTENT, NULL, device->dev.major, device->dev.minor,
			   extent->disk.major, extent->disk.minor, extent->first, extent->end + 1);
	}
}

static COLD void put_new_devices(struct capture_writer *writer)
{
	const struct device_table *table = &writer->sink.info->devices;

	for (uint32_t i = 0; i < table->count; i++) {
		if (table->devices[i]->revision > writer->devices_revision)
			put_device(writer, table->devices[i]);
	}
	writer->devices_revision = table->revision;
}

static void begin_segment(struct capture_writer *writer, uint64_t start_ns)
{
	const struct trace_info *info = writer->sink.info;
	const char *const texts[] = { info->host_name, info->kernel_release,
				      info->cgroup[0] ? info->cgroup : NULL, NULL };
	uint8_t header[CAPTURE_HEADER_SIZE] = CAPTURE_MAGIC;

	store_le32(header + CAPTURE_MAGIC_SIZE, CAPTURE_VERSION);
	if (!writer->out)
		writer->on_segment(writer, start_ns);
	emit(writer, header, sizeof(header));
	begin_block(writer, start_ns);
	PUT_RECORD(writer, RECORD_INFO, texts,
		   (info->has_start || writer->sink.is_cut ? INFO_HAS_START : 0U) |
			   (info->has_wall_clock ? INFO_HAS_WALL_CLOCK : 0U) |
			   (info->replays_live ? INFO_WAS_LIVE : 0U) |
			   (writer->events ? INFO_CONTINUES : 0U) | (info->light ? INFO_LIGHT : 0U),
		   info->features, start_ns, info->wall_offset_ns);
	if (writer->sink.is_cut)
		PUT_RECORD(writer, RECORD_CUT, NULL,
			   min_u64(writer->sink.cut_until_ns, SCALED_MAX));
	writer->features = info->features;
	writer->devices_revision = 0;
	put_new_devices(writer);
	end_block(writer);
	writer->events_before_segment = writer->events;
}

COLD void capture_writer_split(struct capture_writer *writer, uint64_t start_ns)
{
	end_block(writer);
	begin_segment(writer, start_ns);
}

static void next_segment(struct capture_writer *writer, uint64_t start_ns)
{
	if (writer->events != writer->events_before_segment)
		capture_writer_split(writer, start_ns);
}

static void capture_start(struct sink *sink)
{
	begin_segment(writer_of(sink), sink->is_cut ? sink->start_ns : sink->info->start_ns);
}

static NOINLINE void put_mark(struct capture_writer *writer, const struct io_event *event)
{
	if (event->kind == IO_EVENT_CHECKPOINT) {
		next_segment(writer, event->time_ns);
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

void capture_writer_add(struct capture_writer *writer, const struct io_event *event)
{
	const struct sink *sink = &writer->sink;

	if (unlikely(writer->devices_revision != sink->info->devices.revision))
		put_new_devices(writer);
	if (unlikely(io_event_is(event->kind, EVENT_IS_MARK))) {
		put_mark(writer, event);
		return;
	}
	/* Another tool's file shows only by its events what kind of kernel it is from. */
	if (unlikely(sink->info->features & ~writer->features & TRACE_OLD_BLOCK_LAYER))
		next_segment(writer, writer->encoder.state.time_ns);
	/* A source without checkpoints has nothing to repeat, so any place will do. */
	if (unlikely(writer->events - writer->events_before_segment >= CHECKPOINT_EVENTS) &&
	    !sink->info->has_checkpoints)
		next_segment(writer, writer->encoder.state.time_ns);
	make_room(writer);
	writer->next = capture_encode_event(&writer->encoder, writer->next, event);
	writer->events++;
}

static FLATTEN void capture_event(struct sink *sink, const struct io_event *event)
{
	capture_writer_add(writer_of(sink), event);
}

static void capture_finish(struct sink *sink, const struct io_audit *audit)
{
	struct capture_writer *writer = writer_of(sink);
	const struct trace_info *info = sink->info;
	const struct device_table *table = &info->devices;
	/* A cut capture holds some events from after its time. */
	uint64_t end_ns =
		sink->is_cut ? max_u64(sink->now_ns, writer->encoder.state.time_ns) : sink->now_ns;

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
	PUT_RECORD(writer, info->interrupted ? RECORD_TICK : RECORD_END, NULL, end_ns);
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
	capture_encoder_init(&writer->encoder);
	writer->sink.ops = &ops;
	writer->sink.needs = TRACE_TIMES;
	writer->sink.hears = HEARS_ALL;
	writer->sink.wants = TRACE_INSERTS | TRACE_CREATIONS | TRACE_BEYOND_REQUESTS;
	writer->out = out;
}
