/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Recognises a request that is issued again, in an input that may lack block_rq_requeue.
 *
 * An issue that equals a request in flight is either a second request or the same one again. Only
 * the completions can tell, so from such an issue on, events are held back while they are counted.
 *
 * Under a coarse clock a reissue can also follow its own completion. So a completion of a request
 * from an earlier tick is held back too, until the rest of its tick has been seen.
 */
#ifndef BLKSNOOP_TRACK_REPAIR_REISSUES_H
#define BLKSNOOP_TRACK_REPAIR_REISSUES_H

#include "track/request/pairer.h"

/* The look-ahead ends after so many events, if its time has not run out. */
#define REISSUES_EVENTS 16384

/* What the look-ahead has shown of the requests that equal the first held issue. */
struct reissue_tally {
	uint32_t scanned; /* events, the issue included; 0 if none is in question */
	uint32_t unfinished;
	uint32_t completions;
	bool lacks_creation; /* in an input that shows creations */
	bool has_one_equal;  /* in flight when it was issued */
	bool is_crowded;     /* by equals, then */
	bool resting;	     /* the last equal event was a completion */
	uint64_t oldest_issue_ns, last_equal_ns, latest_ns;
	uint64_t reach_ns;	   /* how far to look */
	uint64_t first_busy_ns;	   /* from the issue to the first completion */
	uint64_t busy_ns, rest_ns; /* from each issue, and each completion, to the next */
};

/* A zeroed struct is empty. */
struct reissues {
	struct io_event *held; /* a ring */
	uint32_t first, count;
	struct reissue_tally tally;
};

/* Returns false if the event can go straight to the pairer. Else call reissues_next(). */
bool reissues_hold(struct reissues *reissues, const struct pairer *pairer,
		   const struct io_event *event);
/*
 * The next event for the pairer, or NULL if more input is needed. Call it until then. Before it
 * returns a reissue, it tells the pairer of the requeue that the input lacks.
 */
const struct io_event *reissues_next(struct reissues *reissues, struct pairer *pairer,
				     bool input_ended);
void reissues_free(struct reissues *reissues);

#endif
