/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where events or finished requests come from, and what is known about the trace as a whole. */
#ifndef BLKSNOOP_MODEL_SOURCE_H
#define BLKSNOOP_MODEL_SOURCE_H

#include "model/cause.h"
#include "model/devices.h"
#include "model/event_table.h"
#include "model/request.h"

struct trace_info {
	const char *kind; /* "a capture", for messages */
	uint32_t features;
	struct device_table devices;
	char host_name[72], kernel_release[72]; /* untrusted; empty if not known */
	char cgroup[CGROUP_PATH_SIZE]; /* untrusted; that --cgroup chose when it was recorded */

	bool live;
	bool streaming;		     /* may block, so output is flushed between reads */
	bool rows;		     /* yields finished requests instead of events */
	bool omits_start, omits_end; /* an iosnoop log that lacks the column */
	bool omits_sectors;	     /* a log without directions, sectors and sizes */
	bool names_only;	     /* gives disks' names instead of numbers */
	bool replays_live;   /* a live run or its capture: times and tasks are the kernel's own */
	bool tasks_filtered; /* the kernel withheld other tasks' start events */
	bool has_checkpoints;
	bool light;		  /* the user asked for the events of requests alone */
	uint8_t latency_decimals; /* of milliseconds, where a log has more than two */

	/* Else the trace spans its first event to its last. */
	bool has_start;
	uint64_t start_ns;
	/* A capture of part of a trace. Events outside it only time the requests across its ends.
	 */
	bool is_cut;
	uint64_t cut_until_ns; /* 0 if it runs to the end */
	/* Add this to a time to get nanoseconds since 1970, modulo 2^64. */
	bool has_wall_clock;
	uint64_t wall_offset_ns;
	/* Was added to a log's times to keep starts before its zero positive; subtract to print. */
	uint64_t bias_ns;

	uint64_t unreadable_lines, first_unreadable_line;
	bool converted;	  /* those lines were in the text that this capture was made from */
	bool cut_short;	  /* the input's own end is missing */
	bool interrupted; /* a file was not read to its end */
	/* For a progress display; the total is 0 if it is not known. */
	uint64_t bytes_read, bytes_total;
};

/* Another tool's file does not say what was traced, so that is learnt from its events. */
static inline void trace_info_learn(struct trace_info *info, enum io_event_kind kind)
{
	/* Merges, remaps and the starts of calls alone give no time. */
	if (kind == IO_EVENT_BIO_QUEUE || kind == IO_EVENT_BIO_COMPLETE ||
	    kind == IO_EVENT_FSYNC_EXIT || kind == IO_EVENT_FDATASYNC_EXIT ||
	    kind == IO_EVENT_EXT4_SYNC_EXIT || kind == IO_EVENT_COMMIT_END ||
	    kind == IO_EVENT_DIRTY_PAUSE)
		info->features |= event_table[kind].feature;
}

/* While there are events, a checkpoint comes after about this many, or this long. */
#define CHECKPOINT_EVENTS 262144
#define CHECKPOINT_NS (5 * NS_PER_S)

#define BATCH_SIZE 128

/* In time order as far as the source can tell. Requests, if any, come before events. */
struct batch {
	uint32_t request_count;
	uint32_t event_count;
	struct io_request requests[BATCH_SIZE];
	struct io_event events[BATCH_SIZE];
	char texts[BATCH_SIZE][IO_TEXT_SIZE]; /* of those events that have one */
	size_t texts_used;
};

/*
 * Where the text of the next event goes. Texts are packed, so that few pages come into use. They
 * never need more than a row for each event, which also frees them when the batch is emptied.
 */
static inline char *batch_next_text(struct batch *batch)
{
	if (batch->texts_used > (size_t)batch->event_count * IO_TEXT_SIZE)
		batch->texts_used = (size_t)batch->event_count * IO_TEXT_SIZE;
	return (char *)batch->texts + batch->texts_used;
}

/* Adds the next event, and keeps its text if that was put there. */
static inline void batch_add_event(struct batch *batch)
{
	const char *text = batch_next_text(batch);

	if (batch->events[batch->event_count++].text == text)
		batch->texts_used += strnlen(text, IO_TEXT_SIZE - 1) + 1;
}

enum source_status {
	SOURCE_FAILED = -1,
	SOURCE_MORE,
	SOURCE_WILL_WAIT, /* the next read may block */
	SOURCE_END,
};

/* When a source is to be read next: once a descriptor is readable, within two limits from now. */
struct source_wait {
	const int *fds;
	uint32_t fd_count;
	uint64_t least_ns, most_ns;
	bool busy; /* they will soon be readable, so do not watch them during least_ns */
};

struct source;

struct source_ops {
	/* Adds to an empty batch, which is valid whatever the status. */
	enum source_status (*read)(struct source *source, struct batch *batch, struct error *err);
	void (*close)(struct source *source);
	/* Asked before the first read, and after SOURCE_WILL_WAIT. Without it, read() blocks. */
	int (*plan_wait)(struct source *source, struct source_wait *wait, struct error *err);
};

struct source {
	const struct source_ops *ops;
	struct trace_info info;
	uint64_t alert_ns; /* when a sink last had use for all the detail that can be traced */
	/* Set by the reader: a live source should not be left unread past this time. */
	uint64_t wake_ns;
};

static inline void source_close(struct source *source)
{
	struct device_table devices;

	if (!source)
		return;
	devices = source->info.devices;
	source->ops->close(source);
	device_table_free(&devices);
}

#endif
