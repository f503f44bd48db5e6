/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "capture/block.h"

#include <string.h>

#include "base/bytes.h"
#include "base/number.h"

/* Reading past the end gives zeros and sets "bad", so that one check serves a whole record. */
struct cursor {
	const uint8_t *next, *end;
	bool bad;
};

static inline uint8_t take_byte(struct cursor *in)
{
	if (unlikely(in->next == in->end)) {
		in->bad = true;
		return 0;
	}
	return *in->next++;
}

static uint64_t take_long_number(struct cursor *in)
{
	uint64_t value = 0;

	for (uint32_t shift = 0; shift < 64; shift += 7) {
		uint8_t byte = take_byte(in);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	in->bad = true;
	return 0;
}

/* Lengths vary at random, so numbers of up to four bytes are read without branching on that. */
static inline uint64_t take_number(struct cursor *in)
{
	uint32_t word = in->end - in->next >= 4 ? load_le32(in->next) : UINT32_MAX;
	uint32_t ends = ~word & 0x80808080;

	if (unlikely(!ends)) {
		struct cursor copy = *in; /* so that the caller's can stay in registers */
		uint64_t value = take_long_number(&copy);

		*in = copy;
		return value;
	}
	in->next += __builtin_ctz(ends) / 8 + 1;
	word &= ends ^ (ends - 1);
	word = (word & 0x007f007f) | (word & 0x7f007f00) >> 1;
	return (word & 0x3fff) | (word & 0x3fff0000) >> 2;
}

static uint64_t take_at_most(struct cursor *in, uint64_t most)
{
	uint64_t value = take_number(in);

	in->bad |= value > most;
	return value > most ? 0 : value;
}

static uint32_t take_u32(struct cursor *in)
{
	return (uint32_t)take_at_most(in, UINT32_MAX);
}

static struct cursor take_span(struct cursor *in)
{
	uint64_t length = take_number(in);
	struct cursor span = { in->next, in->next, false };

	if (length > (uint64_t)(in->end - in->next))
		in->bad = span.bad = true;
	else
		span.end = in->next += length;
	return span;
}

static struct io_dev take_dev(struct cursor *in)
{
	uint32_t major = (uint32_t)take_at_most(in, IO_MAJOR_UNKNOWN - 1);

	return (struct io_dev){ major, take_u32(in) };
}

static void take_shape(struct capture_state *state, struct cursor *in)
{
	uint8_t byte = take_byte(in);
	struct capture_shape *shape = &state->shapes[byte % CAPTURE_SLOTS];

	if (byte & SLOT_DEFINED_HERE) {
		struct cursor type;

		shape->dev = take_dev(in);
		shape->sectors = take_u32(in);
		shape->command_bytes = take_u32(in);
		type = take_span(in);
		io_type_parse(&shape->type, (const char *)type.next, (size_t)(type.end - type.next),
			      !shape->sectors);
		state->shape_defined[byte % CAPTURE_SLOTS] = true;
	}
	state->shape = state->shape_defined[byte % CAPTURE_SLOTS] ? shape : NULL;
}

static void take_task(struct capture_state *state, struct cursor *in)
{
	uint8_t byte = take_byte(in);
	struct io_task *task = &state->tasks[byte % CAPTURE_SLOTS];

	if (byte & SLOT_DEFINED_HERE) {
		uint32_t tid = take_u32(in);
		uint32_t pid = take_u32(in);
		struct cursor comm = take_span(in);

		io_task_set(task, tid, pid, (const char *)comm.next,
			    (size_t)(comm.end - comm.next));
		state->task_defined[byte % CAPTURE_SLOTS] = true;
	}
	state->task = state->task_defined[byte % CAPTURE_SLOTS] ? task : NULL;
}

static inline void take_sector(struct capture_state *state, struct cursor *in, uint8_t how)
{
	if (how == TAG_SECTOR_NEW) {
		state->sector += unzigzag(take_number(in));
		state->recent[state->recent_count++ % RECENT_SECTORS] = state->sector;
	} else if (how == TAG_SECTOR_RECENT) {
		uint8_t slot = take_byte(in);

		in->bad |= slot >= state->recent_count;
		state->sector = state->recent[slot];
	} else {
		in->bad |= how != TAG_SECTOR_SAME;
	}
}

/* The parts of an event that most lack. */
static struct cursor take_changes(struct capture_state *state, struct cursor in, uint8_t tag,
				  struct io_event *event)
{
	if (tag & TAG_SHAPE)
		take_shape(state, &in);
	if (tag & TAG_TASK)
		take_task(state, &in);
	if (tag & TAG_ERROR)
		event->error = (int32_t)unzigzag(take_number(&in));
	return in;
}

static inline bool take_event(struct capture_state *state, struct cursor *in, uint8_t tag,
			      struct io_event *event)
{
	event->time_ns = state->time_ns += unzigzag(take_number(in));
	take_sector(state, in, tag & TAG_SECTOR);
	event->error = 0;
	if (tag & (TAG_SHAPE | TAG_TASK | TAG_ERROR))
		*in = take_changes(state, *in, tag, event);
	if (in->bad || !(tag & TAG_KIND) || !state->shape || state->time_ns >= SCALED_MAX)
		return false;
	event->kind = tagged_kinds[(tag & TAG_KIND) - 1];
	event->sector = state->sector;
	event->dev = state->shape->dev;
	event->sectors = state->shape->sectors;
	event->command_bytes = state->shape->command_bytes;
	event->type = state->shape->type;
	if (state->task)
		event->task = *state->task;
	return state->task || !io_event_has_task(event->kind);
}

static void take_info(struct cursor *in, struct trace_info *info)
{
	uint64_t flags = take_number(in);

	info->features = take_u32(in) | TRACE_TIMES;
	info->start_ns = take_at_most(in, SCALED_MAX);
	info->wall_offset_ns = take_number(in);
	info->has_start = flags & INFO_HAS_START;
	info->has_wall_clock = flags & INFO_HAS_WALL_CLOCK;
	info->replays_live = flags & INFO_WAS_LIVE;
	/* Live runs have always traced requeues, but the first captures do not say so. */
	if (info->replays_live)
		info->features |= TRACE_REQUEUES;
}

static void take_device(struct cursor *in, struct device_table *table, struct error *err)
{
	struct io_dev dev = take_dev(in);
	uint64_t flags = take_number(in);
	struct cursor text = take_span(in);
	char name[DEVICE_NAME_SIZE] = "";
	struct device *device;

	memcpy(name, text.next,
	       (size_t)min_u64((uint64_t)(text.end - text.next), sizeof(name) - 1));
	device = in->bad ? NULL : device_table_add(table, dev, name, err);
	if (device) {
		device->chosen = flags & DEVICE_CHOSEN;
		device->stacked = flags & DEVICE_STACKED;
	}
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

/* Returns whether the record made an event. */
static bool take_running_record(struct capture_block *block, struct cursor *body, uint64_t type,
				struct trace_info *info, struct io_event *event)
{
	struct io_loss loss = { 0 };

	switch (type) {
	case RECORD_END:
	case RECORD_TICK:
		io_event_tick(event, take_at_most(body, SCALED_MAX));
		block->saw_end = type == RECORD_END;
		return !body->bad;
	case RECORD_LOSS:
		loss.events = take_number(body);
		loss.until_ns = take_number(body);
		loss.uncounted = take_number(body);
		io_event_lost(event, 0, loss);
		return !body->bad;
	case RECORD_GAP:
		io_event_gap(event,
			     take_number(body) == IO_GAP_JOIN ? IO_GAP_JOIN : IO_GAP_UNREADABLE);
		return !body->bad;
	case RECORD_DOUBTS:
		take_doubts(body, info);
		return false;
	case RECORD_COUNTERS:
		take_counters(body, &info->devices);
		return false;
	default:
		return false;
	}
}

void capture_block_begin(struct capture_block *block, const uint8_t *payload, size_t length,
			 uint64_t time_ns)
{
	block->next = payload;
	block->end = payload + length;
	block->malformed = false;
	capture_state_reset(&block->state, time_ns);
}

int capture_block_describe(struct capture_block *block, struct trace_info *info, struct error *err)
{
	struct cursor in = { block->next, block->end, false };

	while (in.next < in.end && !take_byte(&in) && !err->failed) {
		uint64_t type = take_number(&in);
		struct cursor body = take_span(&in);

		if (type == RECORD_INFO)
			take_info(&body, info);
		else if (type == RECORD_DEVICE)
			take_device(&body, &info->devices, err);
		else if (type == RECORD_EXTENT)
			take_extent(&body, &info->devices, err);
		else if (type >= RECORD_TICK && type <= RECORD_DOUBTS)
			break;
		if (in.bad || body.bad) {
			block->malformed = true;
			break;
		}
		block->next = in.next;
	}
	return err->failed ? -1 : 0;
}

/* Takes events up to the next record of another kind. */
static void take_events(struct capture_block *block, struct batch *batch)
{
	struct io_event *first = batch->events + batch->event_count, *event = first;
	struct cursor in = { block->next, block->end, false };

	while (event < batch->events + BATCH_SIZE && in.next < in.end && *in.next) {
		uint8_t tag = *in.next++;

		if (!take_event(&block->state, &in, tag, event)) {
			block->malformed = true;
			break;
		}
		event++;
	}
	block->next = in.next;
	block->events += (uint64_t)(event - first);
	batch->event_count = (uint32_t)(event - batch->events);
}

static void take_record(struct capture_block *block, struct trace_info *info, struct batch *batch)
{
	struct cursor in = { block->next + 1, block->end, false };
	uint64_t type = take_number(&in);
	struct cursor body = take_span(&in);

	batch->event_count +=
		take_running_record(block, &body, type, info, &batch->events[batch->event_count]);
	block->next = in.next;
	block->malformed = in.bad || body.bad;
}

void capture_block_read(struct capture_block *block, struct trace_info *info, struct batch *batch)
{
	while (batch->event_count < BATCH_SIZE && block->next < block->end && !block->malformed) {
		if (*block->next)
			take_events(block, batch);
		else
			take_record(block, info, batch);
	}
}
