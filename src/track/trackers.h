/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One set of trackers, such as the pairer, with the sinks that share their results. It
 * takes events in time order, and passes on what the selection admits.
 */
#ifndef BLKSNOOP_TRACK_TRACKERS_H
#define BLKSNOOP_TRACK_TRACKERS_H

#include "track/bio/bios.h"
#include "track/cut.h"
#include "track/dispatch.h"
#include "track/origin/causes.h"
#include "track/origin/files.h"
#include "track/repair/trace_clock.h"
#include "track/request/pairer.h"
#include "track/selection.h"
#include "track/wait/pauses.h"
#include "track/wait/syncs.h"
#include "track/wait/throttle_waits.h"

struct trackers {
	/* The trackers. src/README says how one is hooked in. */
	struct pairer pairer;
	struct syncs syncs;
	struct pauses pauses;
	struct bio_tracker bios;
	struct waits waits;
	struct throttle_waits throttle_waits;
	struct causes causes;
	struct files files;
	uint32_t routes[IO_EVENT_KINDS]; /* which of them see each kind of event */

	struct dispatch dispatch;
	struct cut cut;
	struct trace_clock clock;
	struct selection *selection;
	const struct io_extent *whole_disk; /* of those that are selected, the latest to be used */
	const struct trace_info *info;
	struct error *err;
	bool narrow;	      /* the selection asks for more than the device */
	bool withholds_names; /* of files, from the sinks that hear them */
	bool started;
	bool ended;	      /* the duration is over */
	bool saw_others;      /* there was I/O on devices that are not selected */
	uint64_t duration_ns; /* 0 for the whole trace */
	uint64_t end_ns;
	uint64_t stuck_check_ns;
	uint64_t shed_ns, shed_since_ns; /* before the present shedding, and its start or 0 */
};

/* The set of trackers is zeroed, but for the sinks that were added to its dispatch. This starts
 * them. */
void trackers_init(struct trackers *trackers, const struct trace_info *info,
		   struct selection *selection, uint64_t duration_ns, struct error *err);
/* Call these before and after the contents of a batch are fed. */
void trackers_begin_batch(struct trackers *trackers, const struct batch *batch);
void trackers_end_batch(struct trackers *trackers);
/* Feeds the events up to, but without, "end". */
void trackers_feed(struct trackers *trackers, const struct io_event *event,
		   const struct io_event *end);
/* Tells a sink what is stuck now, as "final", and which waits are open; returns the audit so far.
 * The run goes on. */
struct io_audit trackers_take_stock(struct trackers *trackers, struct sink *sink);
/* Calls the last operations of the sinks that remain. */
void trackers_finish(struct trackers *trackers);
void trackers_free(struct trackers *trackers);

/* For an input whose requests need no pairing. */
bool trackers_have_sector(struct trackers *trackers, struct io_dev dev, uint64_t sector, bool empty,
			  enum io_op op);
void trackers_issue(struct trackers *trackers, const struct io_request *request);
void trackers_request(struct trackers *trackers, const struct io_request *request);

/* The part of trackers_reach() that wakes and ends sinks. */
bool trackers_advance(struct trackers *trackers, uint64_t time_ns);

/* Moves time on. Returns false if the set of trackers is done before this time. */
static inline bool trackers_reach(struct trackers *trackers, uint64_t time_ns)
{
	if (unlikely(time_ns >= trackers->dispatch.quiet_until_ns))
		return trackers_advance(trackers, time_ns);
	trackers->dispatch.now_ns = max_u64(trackers->dispatch.now_ns, time_ns);
	return true;
}

static inline bool trackers_are_done(const struct trackers *trackers)
{
	/* A set of trackers whose sinks are done, or whose duration is over, is never quiet. */
	return trackers->err->failed ||
	       (unlikely(!trackers->dispatch.quiet_until_ns) &&
		(trackers->ended || dispatch_all_done(&trackers->dispatch)));
}

#endif
