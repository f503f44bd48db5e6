/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The flight recorder: the latest events, in memory, as segments of a capture. */
#ifndef BLKSNOOP_CMD_WATCH_RECORDER_H
#define BLKSNOOP_CMD_WATCH_RECORDER_H

#include <sys/uio.h>

#include "capture/write.h"

/* blksnoop-watch(8) states these. */
#define RECORDER_BYTES_MAX (24 * MIB)
#define RECORDER_SEGMENTS_MAX 4096

struct segment {
	uint8_t *bytes; /* a mapping of its own, so that dropping it gives the memory back */
	size_t length, room;
	uint64_t start_ns;
};

struct recorder {
	struct capture_writer writer;
	uint64_t most_bytes;
	uint64_t bytes;
	uint64_t split_ns;	 /* the latest segment ends by then, checkpoint or not */
	uint64_t wall_offset_ns; /* that it states */
	uint32_t count;
	struct segment segments[RECORDER_SEGMENTS_MAX]; /* the oldest first */
};

/* A whole capture, in the recorder's memory. */
struct recording {
	uint32_t count;
	struct iovec parts[RECORDER_SEGMENTS_MAX];
};

/* The caller has zeroed it. "sink" is the one that hears the events, and has been started. */
void recorder_start(struct recorder *recorder, const struct sink *sink, uint64_t most_bytes);
/* The oldest segments give way if there is no room. */
void recorder_add(struct recorder *recorder, const struct io_event *event);
/* Drops the segments that end by then. */
void recorder_forget(struct recorder *recorder, uint64_t before_ns);
/* Whether what happened at that time is among the next to give way. */
bool recorder_will_lose(const struct recorder *recorder, uint64_t time_ns);
/* Ends the capture, so that nothing can be added. It is for a helper's copy of the recorder. */
void recorder_finish(struct recorder *recorder, uint64_t end_ns, struct recording *recording);
void recorder_free(struct recorder *recorder);

#endif
