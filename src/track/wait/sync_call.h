/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The account of one fsync in progress. It is told of each thing that the call waited for, once
 * that has ended, and splits the call's time among them:
 *
 *	start                data_end_ns                                    end
 *	  |------- data ---------|  other  |-- journal --|- flush -|- j. -|  other
 *
 * Data comes first, so whatever else was noted is forgotten when more of its data is written.
 */
#ifndef BLKSNOOP_TRACK_SYNC_CALL_H
#define BLKSNOOP_TRACK_SYNC_CALL_H

#include "model/sync.h"
#include "track/wait/cover.h"

#define IO_STAGES_MAX 5

/* A piece of block I/O from its submission to its end. Each stage starts where the last ended. */
struct staged_io {
	struct span span;
	uint32_t stage_count;
	struct {
		enum sync_layer layer;
		struct io_dev dev;
		uint64_t end_ns;
	} stages[IO_STAGES_MAX];
};

/* A moment that several pieces of I/O share is counted for the first of them to end. */
struct io_account {
	struct cover cover;
	struct sync_io_time times[SYNC_IO_TIMES_MAX];
	uint32_t count;
};

struct sync_call {
	uint64_t start_ns, data_end_ns;
	struct io_account data_io, later_io;
	struct cover flush, journal_or_flush;
};

/* Adds a stage, unless it would be empty. The span ends with the last one. */
void staged_io_extend(struct staged_io *io, enum sync_layer layer, struct io_dev dev,
		      uint64_t end_ns);

void sync_call_start(struct sync_call *call, uint64_t time_ns);
void sync_call_add_io(struct sync_call *call, enum sync_part part, const struct staged_io *io);
void sync_call_add_commit(struct sync_call *call, struct span commit);
/* Fills in the parts of a result whose times are set. "writing_ns" is how long any write ran. */
void sync_call_split(const struct sync_call *call, uint64_t writing_ns, struct io_sync *result);

#endif
