/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The part of a saved trace that a set of trackers shows to its sinks, as CUTTING in blksnoop(8)
 * defines it.
 *
 *                      since                    until
 *      CUT_BEFORE        |       CUT_WITHIN       |       CUT_AFTER
 *   ---------------------+------------------------+--------------------------------->
 *    the trackers run,   |                        |  the sinks' time stands still, and
 *    the sinks do not    |                        |  only what was issued is followed
 */
#ifndef BLKSNOOP_TRACK_CUT_H
#define BLKSNOOP_TRACK_CUT_H

#include "track/dispatch.h"
#include "track/request/pairer.h"
#include "track/selection.h"

/* Of the facts before a cut, this many of the latest are kept, and at most twice as many. */
#define CUT_FACTS 32768

enum cut_phase {
	CUT_WITHIN,
	CUT_BEFORE,
	CUT_AFTER,
};

struct held_event {
	struct io_event event;
	char *text;	/* the event's, which it owns */
	uint32_t place; /* in the order of arrival */
};

struct held_events {
	struct held_event *list;
	uint32_t count;
};

struct cut {
	enum cut_phase phase;
	bool active; /* else it is within throughout */
	const struct trace_info *info;
	struct cut_bounds asked;
	bool placed;		     /* the trace's start is known, and so are the next two */
	uint64_t since_ns, until_ns; /* the latter is UINT64_MAX for none */
	uint64_t start_ns, latest_ns;
	struct held_events older_facts, newer_facts;
};

void cut_init(struct cut *cut, const struct trace_info *info, struct cut_bounds asked);
/* Before the cut, takes each time. Returns whether it reaches the cut. */
bool cut_is_reached(struct cut *cut, struct pairer *pairer, uint64_t time_ns);
/* Takes an event from outside the cut. Returns whether the trackers are to see it. */
bool cut_admits(struct cut *cut, const struct pairer *pairer, const struct dispatch *dispatch,
		const struct io_event *event);
/*
 * Enters the cut. The sinks, which have just started, hear of the facts so far, and of the events
 * that started each unfinished request.
 */
void cut_enter(struct cut *cut, struct pairer *pairer, struct dispatch *dispatch);
/* After the cut: whether the rest of the input can change nothing. */
bool cut_is_settled(const struct cut *cut, const struct pairer *pairer);
/* The input has ended. Fails if that was before the cut. */
int cut_finish(const struct cut *cut, struct error *err);
void cut_free(struct cut *cut);

static inline bool cut_has_request(const struct cut *cut, const struct io_request *request)
{
	return cut->phase != CUT_AFTER ||
	       (cut->info->rows ? request->issued_ns : request->created_ns) < cut->until_ns;
}

#endif
