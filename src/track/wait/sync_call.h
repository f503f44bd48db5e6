/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The times of one fsync in progress. It is told of each thing that the call waited for, once
 * that has ended, and splits the call's time among them:
 *
 *	start                data_end_ns                                    end
 *	  |------- data ---------|  other  |-- journal --|- flush -|- j. -|  other
 *
 * Data comes first, so whatever else was noted is forgotten when more of its data is written.
 */
#ifndef BLKSNOOP_TRACK_WAIT_SYNC_CALL_H
#define BLKSNOOP_TRACK_WAIT_SYNC_CALL_H

#include "model/wait/sync.h"
#include "track/wait/ended_io.h"
#include "track/wait/interval_union.h"

/* A moment that several pieces of I/O share is counted for the first of them to end. */
struct io_time {
	struct interval_union covered;
	struct wait_segments segments;
};

struct sync_call {
	uint64_t start_ns, data_end_ns;
	struct io_time data_io, later_io;
	struct interval_union flush, journal_or_flush;
};

void sync_call_start(struct sync_call *call, uint64_t time_ns);
void sync_call_add_io(struct sync_call *call, enum sync_part part, const struct io_stages *io);
void sync_call_add_commit(struct sync_call *call, struct span commit);
/* Fills in the parts of a result whose times are set. "writing_ns" is how long any write ran. */
void sync_call_split(const struct sync_call *call, uint64_t writing_ns, struct io_sync *result);

#endif
