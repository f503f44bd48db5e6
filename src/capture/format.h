/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The constants of the capture format, which blksnoop(5) defines. None of them may ever change. */
#ifndef BLKSNOOP_CAPTURE_FORMAT_H
#define BLKSNOOP_CAPTURE_FORMAT_H

#include "model/event.h"

#define CAPTURE_MAGIC "\211BLK\r\n\032\n"
#define CAPTURE_MAGIC_SIZE 8
#define CAPTURE_VERSION 1
#define CAPTURE_HEADER_SIZE 12

#define BLOCK_SYNC "\261blk"
#define BLOCK_SYNC_SIZE 4
#define BLOCK_PAYLOAD_MAX 65536

/* Offsets in a block's header. */
enum {
	BLOCK_LENGTH_AT = 4,
	BLOCK_EVENTS_BEFORE_AT = 8,
	BLOCK_TIME_AT = 16,
	BLOCK_PAYLOAD_CRC_AT = 24,
	BLOCK_HEADER_CRC_AT = 28,
	BLOCK_HEADER_SIZE = 32,
};

/* The first byte of an event. A byte of zero starts any other record. */
enum {
	TAG_KIND = 0x07,
	TAG_SECTOR = 0x18,
	TAG_SECTOR_NEW = 0x00,
	TAG_SECTOR_SAME = 0x08,
	TAG_SECTOR_RECENT = 0x10,
	TAG_SHAPE = 0x20,
	TAG_TASK = 0x40,
	TAG_ERROR = 0x80,
};

/* The kinds that TAG_KIND stands for, from 1 up. */
static const enum io_event_kind tagged_kinds[] = { IO_EVENT_CREATE,	IO_EVENT_INSERT,
						   IO_EVENT_ISSUE,	IO_EVENT_COMPLETE,
						   IO_EVENT_REQUEUE,	IO_EVENT_MERGE,
						   IO_EVENT_FRONT_MERGE };

#define CAPTURE_SLOTS 128
#define SLOT_DEFINED_HERE 0x80
#define RECENT_SECTORS 256

enum record_type {
	RECORD_INFO = 1,
	RECORD_DEVICE = 2,
	RECORD_EXTENT = 3,
	RECORD_TICK = 4,
	RECORD_LOSS = 5,
	RECORD_END = 6,
	RECORD_COUNTERS = 7,
	RECORD_GAP = 8,
	RECORD_DOUBTS = 9,
};

enum {
	INFO_HAS_START = 1 << 0,
	INFO_HAS_WALL_CLOCK = 1 << 1,
	INFO_WAS_LIVE = 1 << 2,
};

enum {
	DEVICE_CHOSEN = 1 << 0,
	DEVICE_STACKED = 1 << 1,
};

enum {
	DOUBT_CUT_SHORT = 1 << 0,
};

/* What many events have in common. It has no padding, so memcmp() works. */
struct capture_shape {
	struct io_dev dev;
	uint32_t sectors;
	uint32_t command_bytes;
	struct io_type type;
};

/* What writer and reader both remember. Each block starts afresh, so that it stands alone. */
struct capture_state {
	uint64_t time_ns;
	uint64_t sector;
	uint64_t recent[RECENT_SECTORS];
	uint32_t recent_count;
	const struct capture_shape *shape;
	const struct io_task *task;
	bool shape_defined[CAPTURE_SLOTS], task_defined[CAPTURE_SLOTS];
	struct capture_shape shapes[CAPTURE_SLOTS];
	struct io_task tasks[CAPTURE_SLOTS];
};

static inline void capture_state_reset(struct capture_state *state, uint64_t time_ns)
{
	state->time_ns = time_ns;
	state->sector = 0;
	state->recent_count = 0;
	state->shape = NULL;
	state->task = NULL;
	for (uint32_t i = 0; i < CAPTURE_SLOTS; i++)
		state->shape_defined[i] = state->task_defined[i] = false;
}

/* Signed differences, modulo 2^64, so that small ones of either sign are small numbers. */
static inline uint64_t zigzag(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t value)
{
	return value >> 1 ^ -(value & 1);
}

#endif
