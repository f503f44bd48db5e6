/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns events into requests. They carry no request ID, so they pair by device, operation and
 * sector. Equal lengths are preferred, and equals pair first in, first out, unless the oldest
 * seems to hang: the next was issued 100 ms later, and would have taken a hundredth of that.
 *
 *    getrq            insert             issue            complete
 *   ------> CREATED --------> INSERTED --------> ISSUED ------------> a request
 *              |                                 ^ ^  |  (a partial one leaves it ISSUED)
 *              +------------- issue -------------+ |  | requeue
 *                                            issue |  v
 *                                                REQUEUED
 *
 * A request starts in the state of the first event that is seen of it. While CREATED or INSERTED it
 * can grow, be absorbed by another, or be requeued unissued. Lost events empty every state.
 *
 * A "gap" is a place where events are missing. A clock is "coarse" if it moves in ticks so long
 * that events of one request share a time, and can be read in the wrong order. A request is
 * "suspect" if it may have ended unseen, and "dropped" once the pairer has given up on it.
 */
#ifndef BLKSNOOP_TRACK_REQUEST_PAIRER_H
#define BLKSNOOP_TRACK_REQUEST_PAIRER_H

#include "model/source.h"
#include "track/request/coverage.h"
#include "track/request/early.h"
#include "track/request/flushes.h"
#include "track/request/pending.h"

#define PAIRER_LIMIT 262144
#define LATEST_LATENCIES 16

struct pairer;

/* These mean what they do in struct sink_ops. */
struct pairer_ops {
	void (*issue)(struct pairer *pairer, const struct io_request *request, bool again);
	void (*withdraw)(struct pairer *pairer, const struct io_request *request);
	void (*request)(struct pairer *pairer, const struct io_request *request);
	void (*stray)(struct pairer *pairer, const struct io_event *event);
};

struct pairer {
	const struct pairer_ops *ops;
	struct error *err;
	uint32_t features; /* enum trace_feature */
	bool tasks_filtered;
	bool replays_live;    /* else a full table is an error, and events may be lacking */
	bool needs_no_issues; /* set by a caller that times requests from their inserts */
	uint32_t limit;

	/* The caller counts requests and errors, since it selects them. */
	struct io_audit audit;
	uint64_t evicted;

	struct pending_table table;
	struct task_table tasks;
	struct flushes flushes;
	struct coverage coverage;
	bool flushes_complete;	       /* before Linux 3.18 they do not */
	bool commands_complete;	       /* nor do those without data */
	bool names_discards;	       /* an event has shown that this is Linux 4.8 or later */
	uint64_t flush_done_ns;	       /* of the latest, on any device */
	uint64_t gap_until_ns;	       /* requests that start before this are ignored */
	bool at_gap;		       /* no event has come since the last gap */
	uint64_t no_partials_until_ns; /* after a gap, a short completion may be another's */
	bool has_unmarked_gaps;	       /* events may be missing at places that are not marked */
	bool has_suspects;	       /* some issued request has been marked as suspect */
	bool issues_traced, creations_seen;
	bool clock_is_coarse;	  /* a completion was read before an issue of the same time */
	uint64_t direct_issue_ns; /* of the latest issue that found no waiting request */

	struct latest_latency {
		struct io_dev dev;
		uint64_t ns;
	} latest[LATEST_LATENCIES]; /* by a hash of the device */

	struct early_completions early;
	struct io_event last_early_issue; /* the latest that was read after its completion */
};

void pairer_init(struct pairer *pairer, const struct pairer_ops *ops, const struct trace_info *info,
		 struct error *err);
void pairer_event(struct pairer *pairer, const struct io_event *event);
/* Takes the request that this event names out of the device, as its requeue would have. */
void pairer_assume_requeue(struct pairer *pairer, const struct io_event *event);
/* False for a flush or a command without data, on a kernel that may never report its end. */
bool pairer_expects_completion(const struct pairer *pairer, const struct pending *entry);
struct io_audit pairer_audit(const struct pairer *pairer);
void pairer_free(struct pairer *pairer);

/* Whether a reissue can be read after its own completion, with no requeue to announce it. */
static inline bool pairer_hides_reissues(const struct pairer *pairer)
{
	return pairer->clock_is_coarse && pairer->creations_seen &&
	       !(pairer->features & TRACE_REQUEUES);
}

#endif
