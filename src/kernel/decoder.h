/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns raw trace records into events, by the layouts that the traced kernel published. */
#ifndef BLKSNOOP_KERNEL_DECODER_H
#define BLKSNOOP_KERNEL_DECODER_H

#include "base/error.h"
#include "model/event.h"

struct tep_event;

struct field {
	uint16_t offset;
	uint16_t size; /* 0 if this kernel has no such field */
};

/* Stands for task_newtask where a kind of event is expected. */
#define LAYOUT_NEW_TASK 0

struct layout {
	uint32_t id;
	uint32_t kind; /* enum io_event_kind, or LAYOUT_NEW_TASK */
	uint32_t min_size;
	struct field tid, dev, sector, sectors, bytes, error, type, comm, child, clone_flags;
};

struct new_task {
	uint32_t parent, child;
	bool is_thread;
};

/* Starts out zeroed, with "swap" set if the records' byte order is not the host's. */
struct decoder {
	bool swap;
	struct field id;
	struct layout layouts[IO_EVENT_LAST_TRACED + 1];
	uint32_t layout_count;

	/* Flags and tasks repeat, so the last of each is kept ready. */
	struct io_type_cache types;
	struct io_task task;
	char raw_comm[16];

	struct new_task new_task; /* the result of DECODED_NEW_TASK */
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
	DECODED_NEW_TASK,
	DECODED_TOO_SHORT,
};

int decoder_add(struct decoder *decoder, struct tep_event *event, uint32_t kind, struct error *err);
/* The same from the text of a "format" file. */
int decoder_add_format(struct decoder *decoder, const char *format, uint32_t kind,
		       struct error *err);
/* Fills in all but the time. The task's pid is its tid. */
enum decoded decoder_decode(struct decoder *decoder, const void *record, size_t size,
			    struct io_event *event);

int page_layout_parse(struct page_layout *page, const char *header_page, struct error *err);

#endif
