/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells a lane's sinks of the requests and bios that have been unfinished for too long. */
#include "track/request/stuck.h"
#include "track/trackers_internal.h"

#define STUCK_CHECK_NS (100 * NS_PER_MS)

/* Describes in "request" the next selected bio that is stuck before it became one. */
static struct open_bio *next_stuck_bio(struct lane *lane, struct open_bio *at,
				       struct io_request *request)
{
	/* After a cut, the events that would free them are withheld. */
	if (lane->cut.phase == CUT_AFTER)
		return NULL;
	/* Nor do the bios in a file that lacks events here and there show whether they ended. */
	if (!at && !lane->info->replays_live &&
	    (pairer_audit(&lane->pairer).lacks &
	     (IO_LACKS_SOME_COMPLETIONS | IO_LACKS_SOME_ISSUES)))
		return NULL;
	do
		at = bios_next_stuck(&lane->bios, at, lane->dispatch.now_ns, STUCK_WAITING_NS,
				     request);
	while (at && (at->foreign || !lane_selects(lane, request)));
	return at;
}

void lane_announce_stuck(struct lane *lane)
{
	struct dispatch *dispatch = &lane->dispatch;
	struct stuck_search search = stuck_search_start(&lane->pairer, dispatch->now_ns);
	struct io_request request;
	struct pending *at;
	uint64_t age_ns;

	lane->stuck_check_ns = dispatch->now_ns + STUCK_CHECK_NS;
	while ((at = stuck_search_next(&search, &age_ns))) {
		if (!at->reported_stuck && lane_selects(lane, &at->request))
			DISPATCH(dispatch, SINK_STUCK, stuck, &at->request, age_ns, false);
		at->reported_stuck = true;
	}
	for (struct open_bio *bio = NULL; (bio = next_stuck_bio(lane, bio, &request));) {
		if (!bio->reported_stuck)
			DISPATCH(dispatch, SINK_STUCK, stuck, &request, request.admission_ns,
				 false);
		bio->reported_stuck = true;
	}
}

static void tell_stuck(struct lane *lane, struct sink *sink, const struct io_request *request,
		       uint64_t age_ns)
{
	sink->ops->stuck(sink, request, age_ns, true);
	if (sink_declares(sink, SINK_WAITS))
		waits_add_stuck(&lane->waits, request, sink);
}

struct io_audit lane_take_stock(struct lane *lane, struct sink *sink)
{
	struct stuck_search search = stuck_search_start(&lane->pairer, lane->dispatch.now_ns);
	struct io_request request;
	struct pending *at;
	uint64_t age_ns;

	dispatch_update(&lane->dispatch);
	waits_begin_stock(&lane->waits);
	while (sink_declares(sink, SINK_STUCK) && (at = stuck_search_next(&search, &age_ns))) {
		if (lane_selects(lane, &at->request))
			tell_stuck(lane, sink, &at->request, age_ns);
	}
	for (struct open_bio *bio = NULL;
	     sink_declares(sink, SINK_STUCK) && (bio = next_stuck_bio(lane, bio, &request));)
		tell_stuck(lane, sink, &request, request.admission_ns);
	if (sink_declares(sink, SINK_WAITS)) {
		syncs_take_stock(&lane->syncs, sink);
		pauses_take_stock(&lane->pauses, sink);
		waits_end_stock(&lane->waits, sink);
	}
	return pairer_audit(&lane->pairer);
}
