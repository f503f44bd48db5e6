/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The constants of the capture format, which blksnoop(5) defines. None of them may ever change. */
#ifndef BLKSNOOP_CAPTURE_FORMAT_H
#define BLKSNOOP_CAPTURE_FORMAT_H

#include <string.h>

#include "model/event.h"

#define CAPTURE_MAGIC "\211BLK\r\n\032\n"
#define CAPTURE_MAGIC_SIZE 8
#define CAPTURE_HEADER_SIZE 12
/* What is written. Each earlier version is a subset of it. */
#define CAPTURE_VERSION 2
#define FIRST_VERSION_WITH_SEGMENTS 2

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
	TAG_SECTOR_SHIFT = 3,
	TAG_NAMED_KIND = 0x18, /* a kind's slot follows, and TAG_KIND's bits code the sector */
	TAG_PATTERN = 0x20,
	TAG_TASK = 0x40,
	TAG_ERROR = 0x80,
};

/* The kinds that fit in TAG_KIND, from 1 up. All others go by name. */
#define TAGGED_KINDS                                                                           \
	IO_EVENT_CREATE, IO_EVENT_INSERT, IO_EVENT_ISSUE, IO_EVENT_COMPLETE, IO_EVENT_REQUEUE, \
		IO_EVENT_MERGE, IO_EVENT_FRONT_MERGE

enum sector_coding {
	SECTOR_NEW = 0,
	SECTOR_SAME = 1,
	SECTOR_RECENT = 2,
};

/* What the events of a named kind have, beside their time and values. */
enum {
	HAS_SECTOR = 1 << 0,
	HAS_PATTERN = 1 << 1,
	HAS_TASK = 1 << 2,
	HAS_TEXT = 1 << 3,
};

#define CAPTURE_SLOTS 128
#define SLOT_DEFINED_HERE 0x80
#define RECENT_SECTORS 256
#define CAPTURE_VALUES_MAX 64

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
	RECORD_CUT = 10,
};

enum {
	INFO_HAS_START = 1 << 0,
	INFO_HAS_WALL_CLOCK = 1 << 1,
	INFO_WAS_LIVE = 1 << 2,
	INFO_CONTINUES = 1 << 3,
	INFO_LIGHT = 1 << 4,
};

enum {
	DEVICE_CHOSEN = 1 << 0,
	DEVICE_STACKED = 1 << 1,
};

enum {
	DOUBT_CUT_SHORT = 1 << 0,
};

/* The device, length and flags that many events share. It has no padding, so memcmp() works. */
struct capture_pattern {
	struct io_dev dev;
	uint32_t sectors;
	uint32_t command_bytes;
	struct io_type type;
};

struct capture_kind {
	bool known; /* to this release; else its events are skipped */
	enum io_event_kind kind;
	uint32_t parts; /* HAS_SECTOR and the like */
	uint32_t value_count;
	uint64_t values[IO_EVENT_VALUES]; /* of its last event */
};

/* What writer and reader both remember. Each block starts afresh, so that it stands alone. */
struct capture_state {
	uint64_t time_ns;
	uint64_t sector;
	uint64_t recent[RECENT_SECTORS];
	uint32_t recent_count;
	const struct capture_pattern *pattern;
	const struct io_task *task;
	struct {
		bool patterns[CAPTURE_SLOTS], tasks[CAPTURE_SLOTS], kinds[CAPTURE_SLOTS];
	} defined;
	struct capture_pattern patterns[CAPTURE_SLOTS];
	struct io_task tasks[CAPTURE_SLOTS];
	struct capture_kind kinds[CAPTURE_SLOTS];
};

static inline void capture_state_reset(struct capture_state *state, uint64_t time_ns)
{
	state->time_ns = time_ns;
	state->sector = 0;
	state->recent_count = 0;
	state->pattern = NULL;
	state->task = NULL;
	memset(&state->defined, 0, sizeof(state->defined));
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
