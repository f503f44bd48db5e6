/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/block.h"

#include "base/text/number.h"

/* Earlier releases end their records sooner, which leaves the text as it is. */
static void take_text(struct cursor *in, char *to, size_t size)
{
	struct cursor text;
	size_t length;

	if (in->next == in->end)
		return;
	text = take_span(in);
	length = (size_t)min_u64(span_length(text), size - 1);
	*(char *)mempcpy(to, text.next, length) = '\0';
}

/* Returns the time at which the segment starts. */
static uint64_t take_info(struct capture_block *block, struct cursor *in, struct trace_info *info)
{
	uint64_t flags = take_number(in);
	uint32_t features = take_u32(in);
	uint64_t start_ns = take_at_most(in, SCALED_MAX);

	info->features = features | TRACE_TIMES;
	info->wall_offset_ns = take_number(in);
	take_text(in, info->host_name, sizeof(info->host_name));
	take_text(in, info->kernel_release, sizeof(info->kernel_release));
	if (!block->running && !block->saw_info)
		take_text(in, info->cgroup, sizeof(info->cgroup));
	info->has_wall_clock = flags & INFO_HAS_WALL_CLOCK;
	if (!block->running && !block->saw_info) {
		info->start_ns = start_ns;
		info->has_start = flags & INFO_HAS_START;
		info->replays_live = flags & INFO_WAS_LIVE;
		info->light = flags & INFO_LIGHT;
		block->lacks_start = flags & INFO_CONTINUES;
	}
	/* Live runs have always traced requeues, but the first captures do not say so. */
	if (info->replays_live)
		info->features |= TRACE_REQUEUES;
	block->saw_info = true;
	return start_ns;
}

static void take_device(const struct capture_block *block, struct cursor *in,
			struct device_table *table, struct error *err)
{
	struct io_dev dev = take_dev(in);
	uint64_t flags = take_number(in);
	char name[DEVICE_NAME_SIZE] = "";
	struct device *device;

	take_text(in, name, sizeof(name));
	device = in->bad ? NULL : device_table_update(table, dev, name, err);
	if (!device)
		return;
	take_text(in, device->label, sizeof(device->label));
	take_text(in, device->scheduler, sizeof(device->scheduler));
	take_text(in, device->fs_type, sizeof(device->fs_type));
	take_text(in, device->mount_point, sizeof(device->mount_point));
	device->stacked = flags & DEVICE_STACKED;
	/* By now the user may have chosen others. */
	if (!block->running)
		device->chosen = flags & DEVICE_CHOSEN;
	/* Its extents follow, and may have changed. */
	else if (!device->chosen)
		device->extent_count = 0;
}

static void take_extent(struct cursor *in, const struct device_table *table, struct error *err)
{
	struct device *device = device_table_find(table, take_dev(in));
	struct io_extent extent = { .disk = take_dev(in) };

	extent.first = take_number(in);
	extent.end = take_number(in) - 1;
	if (device && !in->bad && device->extent_count < ACTIVE_DEVICES_MAX)
		device_add_extent(device, extent, err);
}

static void take_counters(struct cursor *in, const struct device_table *table)
{
	struct device *device = device_table_find(table, take_dev(in));

	if (!device)
		return;
	device->least.read_sectors = take_number(in);
	device->least.written_sectors = take_number(in);
	device->most.read_sectors = take_number(in);
	device->most.written_sectors = take_number(in);
	device->hung = take_number(in);
	device->counted = !in->bad;
}

static void take_doubts(struct cursor *in, struct trace_info *info)
{
	info->cut_short = take_number(in) & DOUBT_CUT_SHORT;
	info->unreadable_lines = take_number(in);
	info->first_unreadable_line = take_number(in);
	info->converted = true;
}

static void take_loss(struct cursor *in, struct io_event *event)
{
	struct io_loss loss = { .events = take_number(in) };

	loss.until_ns = take_number(in);
	loss.uncounted = take_number(in);
	io_event_lost(event, 0, loss);
}

/* Returns whether the record made an event. */
static bool take_body(struct capture_block *block, uint64_t type, struct cursor *body,
		      struct trace_info *info, struct io_event *event, struct error *err)
{
	switch (type) {
	case RECORD_INFO:
		io_event_init(event, IO_EVENT_CHECKPOINT, take_info(block, body, info));
		return true;
	case RECORD_DEVICE:
		take_device(block, body, &info->devices, err);
		return false;
	case RECORD_EXTENT:
		take_extent(body, &info->devices, err);
		return false;
	case RECORD_END:
	case RECORD_TICK:
		io_event_tick(event, take_at_most(body, SCALED_MAX));
		block->saw_end = type == RECORD_END;
		return true;
	case RECORD_LOSS:
		take_loss(body, event);
		return true;
	case RECORD_GAP:
		io_event_gap(event,
			     take_number(body) == IO_GAP_JOIN ? IO_GAP_JOIN : IO_GAP_UNREADABLE);
		return true;
	case RECORD_DOUBTS:
		take_doubts(body, info);
		return false;
	case RECORD_CUT:
		info->is_cut = true;
		info->cut_until_ns = take_at_most(body, SCALED_MAX);
		return false;
	case RECORD_COUNTERS:
		/* They count from the start of the whole run. */
		if (!block->lacks_start)
			take_counters(body, &info->devices);
		return false;
	default:
		return false;
	}
}

/* Returns whether the record made an event. */
static bool take_record(struct capture_block *block, struct trace_info *info,
			struct io_event *event, struct error *err)
{
	struct cursor *in = &block->payload, body;
	bool made_event;
	uint64_t type;

	take_byte(in);
	type = take_number(in);
	body = take_span(in);
	made_event = take_body(block, type, &body, info, event, err);
	in->bad |= body.bad;
	return made_event && !in->bad;
}

void capture_block_begin(struct capture_block *block, const uint8_t *payload, size_t length,
			 uint64_t time_ns)
{
	block->payload = (struct cursor){ payload, payload + length, false };
	capture_state_reset(&block->state, time_ns);
}

static bool description_goes_on(struct cursor in)
{
	uint64_t type = take_byte(&in) ? RECORD_TICK : take_number(&in);

	return type < RECORD_TICK || type > RECORD_DOUBTS;
}

int capture_block_describe(struct capture_block *block, struct trace_info *info, struct error *err)
{
	struct io_event unused;

	while (!capture_block_is_used_up(block) && description_goes_on(block->payload) &&
	       !err->failed)
		take_record(block, info, &unused, err);
	return err->failed ? -1 : 0;
}

int capture_block_read(struct capture_block *block, struct trace_info *info, struct batch *batch,
		       struct error *err)
{
	block->running = true;
	while (batch->event_count < BATCH_SIZE && !capture_block_is_used_up(block) &&
	       !err->failed) {
		if (*block->payload.next)
			block->events +=
				capture_decode_events(&block->state, &block->payload, batch);
		else if (take_record(block, info, &batch->events[batch->event_count], err))
			batch->event_count++;
	}
	return err->failed ? -1 : 0;
}
