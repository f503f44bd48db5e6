/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/repair/repair.h"

static void release_events(struct repair *repair, bool input_ended)
{
	const struct io_event *event;

	while (!trackers_are_done(repair->trackers) &&
	       (event = reissues_next(&repair->reissues, &repair->trackers->pairer, input_ended)))
		trackers_feed(repair->trackers, event, event + 1);
}

/* Like trackers_feed(), for an input that may lack its requeues. */
static void feed_with_look_ahead(struct repair *repair, const struct io_event *event,
				 const struct io_event *end)
{
	struct trackers *trackers = repair->trackers;

	for (; event < end && !(trackers->pairer.features & TRACE_REQUEUES); event++) {
		if (trackers_are_done(trackers))
			return;
		if (reissues_hold(&repair->reissues, &trackers->pairer, event))
			release_events(repair, false);
		else
			trackers_feed(trackers, event, event + 1);
	}
	trackers_feed(trackers, event, end);
}

/* Passes on starts and ends until only "keep" rows are held. */
static void release_rows(struct repair *repair, uint32_t keep)
{
	struct trackers *trackers = repair->trackers;

	while (repair->unpair.count > keep && !trackers_are_done(trackers)) {
		bool is_start;
		const struct io_request *row = unpair_next(&repair->unpair, &is_start);

		if (!trackers_reach(trackers, is_start ? row->issued_ns : row->done_ns))
			return;
		if (is_start) {
			repair->late_starts +=
				row->issued_ns + NS_PER_MS < trackers->dispatch.now_ns;
			trackers_issue(trackers, row);
		} else {
			trackers_request(trackers, row);
		}
	}
}

static void feed_row(struct repair *repair, const struct io_request *row)
{
	struct trackers *trackers = repair->trackers;

	if (trackers->selection->extents &&
	    !trackers_have_sector(trackers, row->dev, row->sector, !row->bytes, row->type.op))
		return;
	if (trackers->dispatch.flags & SINK_IN_FLIGHT) {
		if (!unpair_add(&repair->unpair, row, trackers->err))
			release_rows(repair, UNPAIR_ROWS - 1);
	} else if (trackers_reach(trackers, row->issued_ns) &&
		   trackers_reach(trackers, row->done_ns)) {
		trackers_request(trackers, row);
	}
}

static void feed_join(struct repair *repair)
{
	struct io_event gap;

	io_event_gap(&gap, IO_GAP_JOIN);
	feed_with_look_ahead(repair, &gap, &gap + 1);
}

/* What to add to each time. Rates over joined runs would be nonsense, but rows keep their times. */
static inline uint64_t time_shift_ns(struct repair *repair)
{
	const struct trackers *trackers = repair->trackers;

	if (!trackers->clock.shift_ns ||
	    !((trackers->dispatch.flags & SINK_STEADY_TIME) || trackers->cut.active))
		return 0;
	if (!*repair->noted_shift)
		note("time runs backwards in the input, as if runs were joined; "
		     "taking them to follow one another");
	*repair->noted_shift = true;
	return trackers->clock.shift_ns;
}

static void feed_rows(struct repair *repair, const struct batch *batch)
{
	for (uint32_t i = 0; i < batch->request_count && !trackers_are_done(repair->trackers);
	     i++) {
		const struct io_request *row = &batch->requests[i];
		struct io_request shifted;
		uint64_t shift_ns;

		if (unlikely(trace_clock_restarts(&repair->trackers->clock, row->done_ns)))
			feed_join(repair);
		shift_ns = time_shift_ns(repair);
		if (unlikely(shift_ns)) {
			shifted = *row;
			shifted.created_ns += shift_ns;
			shifted.queued_ns += shift_ns;
			shifted.issued_ns += shift_ns;
			shifted.done_ns += shift_ns;
			row = &shifted;
		}
		feed_row(repair, row);
	}
}

/* Puts a gap wherever time restarts. Other sets of trackers read the batch too, so it shifts only
 * copies. */
static void feed_events(struct repair *repair, const struct batch *batch)
{
	const struct io_event *unfed = batch->events, *end = unfed + batch->event_count;
	struct trace_clock *clock = &repair->trackers->clock;

	for (const struct io_event *event = unfed; event < end; event++) {
		uint64_t shift_ns;

		if (unlikely(event->kind == IO_EVENT_LOST)) {
			clock->at_join |= event->loss.cause == IO_GAP_JOIN;
			continue;
		}
		if (unlikely(trace_clock_restarts(clock, event->time_ns))) {
			feed_with_look_ahead(repair, unfed, event);
			feed_join(repair);
			unfed = event;
		}
		shift_ns = time_shift_ns(repair);
		if (unlikely(shift_ns)) {
			struct io_event shifted = *event;

			shifted.time_ns += shift_ns;
			feed_with_look_ahead(repair, unfed, event);
			feed_with_look_ahead(repair, &shifted, &shifted + 1);
			unfed = event + 1;
		}
	}
	feed_with_look_ahead(repair, unfed, end);
}

void repair_feed(struct repair *repair, const struct batch *batch)
{
	feed_rows(repair, batch);
	feed_events(repair, batch);
}

void repair_finish(struct repair *repair)
{
	release_events(repair, true);
	release_rows(repair, 0);
}

void repair_free(struct repair *repair)
{
	reissues_free(&repair->reissues);
	unpair_free(&repair->unpair);
}
