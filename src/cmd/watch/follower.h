/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows the names given with -d. A disk that returns may have another number, and a link or a
 * mount point may come to mean another disk. The kernel's filters are then wrong, so the run is
 * stopped, to be opened afresh.
 */
#ifndef BLKSNOOP_CMD_WATCH_FOLLOWER_H
#define BLKSNOOP_CMD_WATCH_FOLLOWER_H

#include <stdio.h>

#include "run/helper.h"
#include "run/run.h"

struct follower {
	struct run *run;
	struct helper helper; /* since looking a path up may block */
	struct loop_handler timer;
	FILE *mounts;
	uint64_t uevents;
	bool unsettled; /* something has changed, and udev may not have caught up */
	bool missing, moved;
	uint64_t *found; /* shared: a digest of where the names lead */
	uint64_t traced; /* the same at the start; 0 until that is known */
	uint64_t end_ns; /* of a run with a duration, by CLOCK_MONOTONIC */
};

/* Does nothing unless the run is live and names devices. follower_end() must follow. */
void follower_begin(struct follower *follower, struct run *run);
/* Returns true if it stopped the run, which is then closed and ready to start again. */
bool follower_end(struct follower *follower);

#endif
