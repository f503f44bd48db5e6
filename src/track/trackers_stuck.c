/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the trackers' sinks of the requests and bios that have been unfinished for too long. */
#include "track/request/stuck.h"
#include "track/trackers_internal.h"

#define STUCK_CHECK_NS (100 * NS_PER_MS)

/* Describes in "request" the next selected bio that is stuck before it became one. */
static struct open_bio *next_stuck_bio(struct trackers *trackers, struct open_bio *at,
				       struct io_request *request)
{
	/* After a cut, the events that would free them are withheld. */
	if (trackers->cut.phase == CUT_AFTER)
		return NULL;
	/* Nor do the bios in a file that lacks events here and there show whether they ended. */
	if (!at && !trackers->info->replays_live &&
	    (pairer_audit(&trackers->pairer).lacks &
	     (IO_LACKS_SOME_COMPLETIONS | IO_LACKS_SOME_ISSUES)))
		return NULL;
	do
		at = bios_next_stuck(&trackers->bios, at, trackers->dispatch.now_ns,
				     STUCK_WAITING_NS, request);
	while (at && (at->foreign || !trackers_select(trackers, request)));
	return at;
}

void trackers_announce_stuck(struct trackers *trackers)
{
	struct dispatch *dispatch = &trackers->dispatch;
	struct stuck_search search = stuck_search_start(&trackers->pairer, dispatch->now_ns);
	struct io_request request;
	struct pending *at;
	uint64_t age_ns;

	trackers->stuck_check_ns = dispatch->now_ns + STUCK_CHECK_NS;
	while ((at = stuck_search_next(&search, &age_ns))) {
		if (!at->reported_stuck && trackers_select(trackers, &at->request))
			DISPATCH(dispatch, SINK_STUCK, stuck, &at->request, age_ns, false);
		at->reported_stuck = true;
	}
	for (struct open_bio *bio = NULL; (bio = next_stuck_bio(trackers, bio, &request));) {
		if (!bio->reported_stuck)
			DISPATCH(dispatch, SINK_STUCK, stuck, &request, request.admission_ns,
				 false);
		bio->reported_stuck = true;
	}
}

static void tell_stuck(struct trackers *trackers, struct sink *sink,
		       const struct io_request *request, uint64_t age_ns)
{
	sink->ops->stuck(sink, request, age_ns, true);
	if (sink_declares(sink, SINK_WAITS))
		waits_add_stuck(&trackers->waits, request, sink);
}

struct io_audit trackers_take_stock(struct trackers *trackers, struct sink *sink)
{
	struct stuck_search search =
		stuck_search_start(&trackers->pairer, trackers->dispatch.now_ns);
	struct io_request request;
	struct pending *at;
	struct io_audit audit;
	uint64_t age_ns;

	dispatch_update(&trackers->dispatch);
	waits_begin_stock(&trackers->waits);
	while (sink_declares(sink, SINK_STUCK) && (at = stuck_search_next(&search, &age_ns))) {
		if (trackers_select(trackers, &at->request))
			tell_stuck(trackers, sink, &at->request, age_ns);
	}
	for (struct open_bio *bio = NULL;
	     sink_declares(sink, SINK_STUCK) && (bio = next_stuck_bio(trackers, bio, &request));)
		tell_stuck(trackers, sink, &request, request.admission_ns);
	if (sink_declares(sink, SINK_WAITS)) {
		syncs_take_stock(&trackers->syncs, sink);
		pauses_take_stock(&trackers->pauses, sink);
		waits_end_stock(&trackers->waits, sink);
	}
	audit = pairer_audit(&trackers->pairer);
	audit.shed_ns = trackers_shed_ns(trackers);
	return audit;
}
