/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Judges whether the load on a disk explains a wait, and whose load that was. */
#ifndef BLKSNOOP_DIAGNOSE_CULPRIT_H
#define BLKSNOOP_DIAGNOSE_CULPRIT_H

#include "diagnose/profile.h"
#include "diagnose/wait.h"

/* Marks are 4 ms apart at the first level, and twice as far at each of the others. */
#define ACTIVITY_LEVELS 16

/* Totals over a disk's completions, up to the one at "time_ns". */
struct activity_mark {
	uint64_t time_ns, requests;
	uint64_t device_ns;
	uint64_t filled_ns; /* of each request's time, the part since the completion before it */
};

struct cache_flush {
	struct span span;      /* in the disk */
	uint64_t previous_ns;  /* when the one before it was issued */
	uint64_t cached_bytes; /* written since that one */
};

/* How busy a disk has lately been. A zeroed struct is ready. */
struct activity {
	struct activity_mark now;
	struct activity_mark marks[ACTIVITY_LEVELS][2]; /* the latest, and the one before */
	struct spans silent;				/* the long gaps between completions */
	struct cache_flush next_flush, long_flush; /* the one to come, and the latest long one */
};

void activity_add(struct activity *activity, const struct io_request *request);

/* Sets the load of a wait that has just ended. */
void culprit_find(const struct activity *activity, struct profile *profile, struct wait *wait,
		  struct error *err);

#endif
