/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Makes another tool's file fit for a set of trackers. It marks where traces were joined, finds the
 * requeues that were not traced, and puts the starts of a log's rows in time order.
 */
#ifndef BLKSNOOP_TRACK_REPAIR_REPAIR_H
#define BLKSNOOP_TRACK_REPAIR_REPAIR_H

#include "track/repair/reissues.h"
#include "track/repair/unpair.h"
#include "track/trackers.h"

/* Set the first two members, and zero the rest. */
struct repair {
	struct trackers *trackers;
	bool *noted_shift; /* the user is told once, however many sets of trackers there are */
	struct reissues reissues;
	struct unpair unpair;
	uint64_t late_starts; /* rows of a log that began before what was already passed on */
};

void repair_feed(struct repair *repair, const struct batch *batch);
/* Passes on what is still held back. */
void repair_finish(struct repair *repair);
void repair_free(struct repair *repair);

#endif
