/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns raw trace records into events, by the layouts that the traced kernel published. */
#ifndef BLKSNOOP_KERNEL_TRACEFS_DECODER_H
#define BLKSNOOP_KERNEL_TRACEFS_DECODER_H

#include "base/error.h"
#include "model/event_table.h"

struct tep_event;

struct field {
	uint16_t offset;
	uint16_t size; /* 0 if this kernel has no such field */
	bool is_signed;
	bool is_dynamic; /* it holds the offset and length of a text further on */
};

/* Where one tracepoint's records keep each field. */
struct layout {
	uint32_t id;
	enum io_event_kind kind;
	uint32_t min_size;
	uint32_t value_count;
	bool has_task;
	bool has_place; /* beyond a device */
	struct field tid;
	struct field fields[FIELD_ROLES];
};

#define DECODER_IDS 256
#define DECODER_TYPES 16
#define DECODER_TASKS 16

/* Starts out zeroed, with "swap" set if the records' byte order is not the host's. It must not
 * move. */
struct decoder {
	bool swap;
	struct field id;
	struct layout layouts[IO_EVENT_KINDS];
	uint32_t layout_count;
	uint32_t hides; /* enum trace_feature: what the layouts show to be hidden */
	/* By the lowest bits of the ID. The first are for decoder_decode_block(); the rest guesses.
	 */
	const struct layout *block_layouts[DECODER_IDS], *latest_layouts[DECODER_IDS];

	/* Flags and tasks repeat, so some of each are kept ready. */
	struct known_type {
		uint64_t letters, mask;
		bool is_valid[2]; /* for an event with sectors, and for one without */
		struct io_type type;
	} types[DECODER_TYPES];
	const struct known_type *last_type;
	uint32_t next_type;
	struct known_comm {
		char raw[16];
		struct io_task task;
	} tasks[DECODER_TASKS];
};

/* Where a ring-buffer page keeps its length, as events/header_page tells. */
struct page_layout {
	uint32_t size;
	uint32_t commit_offset, commit_size;
	uint32_t data_offset;
};

enum decoded {
	DECODED_NOTHING, /* some other event */
	DECODED_EVENT,
	DECODED_TOO_SHORT,
};

int decoder_add(struct decoder *decoder, struct tep_event *event, enum io_event_kind kind,
		struct error *err);
/* The same from the text of a "format" file. */
int decoder_add_format(struct decoder *decoder, const char *format, enum io_event_kind kind,
		       struct error *err);
/* Fills in all but the time. The task's pid is its tid. Any text of the event goes into "text". */
enum decoded decoder_decode(struct decoder *decoder, const void *record, size_t size,
			    struct io_event *event, char text[IO_TEXT_SIZE]);
/*
 * The same for nearly all records, in a few instructions: those of requests and bios, with no
 * values of their own and the sizes of today's kernels. Returns false for any other.
 */
bool decoder_decode_block(struct decoder *decoder, const void *record, size_t size,
			  struct io_event *event);

int page_layout_parse(struct page_layout *page, const char *header_page, struct error *err);

#endif
