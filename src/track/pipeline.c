/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/pipeline.h"

#include "base/number.h"
#include "track/stuck.h"

#define STUCK_CHECK_NS (100 * NS_PER_MS)

static struct pipeline *pipeline_of(struct pairer *pairer)
{
	return container_of(pairer, struct pipeline, pairer);
}

static bool is_selected(const struct pipeline *pipeline, const struct io_request *request)
{
	return !pipeline->narrow ||
	       selection_has_request(pipeline->selection, request, pipeline->pairer.tasks_filtered);
}

static void on_issue(struct pairer *pairer, const struct io_request *request, bool again)
{
	const struct pipeline *pipeline = pipeline_of(pairer);

	if (pipeline->sink->ops->issue && is_selected(pipeline, request))
		pipeline->sink->ops->issue(pipeline->sink, request, again);
}

static void on_withdraw(struct pairer *pairer, const struct io_request *request)
{
	const struct pipeline *pipeline = pipeline_of(pairer);

	if (pipeline->sink->ops->withdraw && is_selected(pipeline, request))
		pipeline->sink->ops->withdraw(pipeline->sink, request);
}

static void on_request(struct pairer *pairer, const struct io_request *request)
{
	struct pipeline *pipeline = pipeline_of(pairer);
	const struct selection *selection = pipeline->selection;

	if (unlikely(trace_clock_add_latency(&pipeline->clock, request->latency_ns)))
		pipeline->sink->tick_ns = trace_clock_tick_ns(&pipeline->clock);
	if (!is_selected(pipeline, request))
		return;
	pairer->audit.errors += request->error != 0;
	if (io_request_latency_ns(request, selection->origin) < selection->min_latency_ns)
		return;
	pairer->audit.requests++;
	if (pipeline->sink->ops->request)
		pipeline->sink->ops->request(pipeline->sink, request);
}

static void on_stray(struct pairer *pairer, const struct io_event *event)
{
	const struct pipeline *pipeline = pipeline_of(pairer);

	if (!selection_has_type(pipeline->selection, &event->type))
		return;
	pairer->audit.errors += event->error != 0;
	if (pipeline->sink->ops->stray)
		pipeline->sink->ops->stray(pipeline->sink, event);
}

static void begin_time(struct pipeline *pipeline, uint64_t start_ns)
{
	struct sink *sink = pipeline->sink;

	pipeline->started = true;
	sink->start_ns = sink->now_ns = start_ns;
	if (pipeline->duration_ns)
		pipeline->end_ns = start_ns + pipeline->duration_ns;
	if (sink->ops->advance)
		sink->ops->advance(sink, start_ns);
}

void pipeline_start(struct pipeline *pipeline, const struct trace_info *info,
		    struct selection *selection, struct sink *sink, struct error *err)
{
	static const struct pairer_ops ops = { on_issue, on_withdraw, on_request, on_stray };

	pairer_init(&pipeline->pairer, &ops, info, err);
	pipeline->selection = selection;
	pipeline->narrow = selection_is_narrow(selection);
	pipeline->sink = sink;
	pipeline->end_ns = UINT64_MAX;
	sink->info = info;
	sink->err = err;
	sink->wake_ns = UINT64_MAX;
	if (sink->ops->start)
		sink->ops->start(sink);
	if (info->has_start)
		begin_time(pipeline, info->start_ns);
}

/* Returns false if the run ends before this time. */
static inline bool reach(struct pipeline *pipeline, uint64_t time_ns)
{
	struct sink *sink = pipeline->sink;

	if (unlikely(!pipeline->started))
		begin_time(pipeline, time_ns);
	if (unlikely(time_ns > pipeline->end_ns)) {
		pipeline->ended = true;
		time_ns = pipeline->end_ns;
	}
	sink->now_ns = max_u64(sink->now_ns, time_ns);
	if (unlikely(sink->now_ns >= sink->wake_ns) && sink->ops->advance)
		sink->ops->advance(sink, sink->now_ns);
	return !pipeline_is_done(pipeline);
}

static void report_stuck(struct pipeline *pipeline, bool final)
{
	struct sink *sink = pipeline->sink;
	struct stuck_search search = stuck_search_start(&pipeline->pairer, sink->now_ns);
	struct pending *at;
	uint64_t age_ns;

	pipeline->stuck_check_ns = sink->now_ns + STUCK_CHECK_NS;
	while ((at = stuck_search_next(&search, &age_ns))) {
		if ((final || !at->reported_stuck) && is_selected(pipeline, &at->request))
			sink->ops->stuck(sink, &at->request, age_ns, final);
		at->reported_stuck = true;
	}
}

static void check_stuck(struct pipeline *pipeline)
{
	const struct sink *sink = pipeline->sink;

	if (sink->ops->stuck && sink->info->live && sink->now_ns >= pipeline->stuck_check_ns)
		report_stuck(pipeline, false);
}

/* The time up to which reach() would have nothing to do but note it. */
static uint64_t quiet_until_ns(const struct pipeline *pipeline)
{
	return pipeline->started ? min_u64(pipeline->sink->wake_ns, pipeline->end_ns) : 0;
}

static bool is_on_chosen(struct pipeline *pipeline, struct io_dev dev, uint64_t sector, bool empty,
			 enum io_op op)
{
	bool chosen = selection_has_place(pipeline->selection, dev, sector, empty, op);

	pipeline->saw_others |= !chosen;
	return chosen;
}

static void feed_events(struct pipeline *pipeline, const struct io_event *event,
			const struct io_event *end)
{
	bool picks_devices = pipeline->selection->extents;
	struct sink *sink = pipeline->sink;
	uint64_t quiet_ns = quiet_until_ns(pipeline);
	bool wants_events = sink->ops->event;

	if (pipeline_is_done(pipeline))
		return;
	for (; event < end; event++) {
		if (event->time_ns < quiet_ns) {
			sink->now_ns = max_u64(sink->now_ns, event->time_ns);
		} else if (event->kind != IO_EVENT_LOST) { /* whose time is not known */
			if (!reach(pipeline, event->time_ns))
				return;
			quiet_ns = quiet_until_ns(pipeline);
		}
		if (unlikely(!io_event_is(event->kind, EVENT_OF_REQUEST))) {
			sink->joins +=
				event->kind == IO_EVENT_LOST && event->loss.cause == IO_GAP_JOIN;
			check_stuck(pipeline);
		} else if (picks_devices && !is_on_chosen(pipeline, event->dev, event->sector,
							  !event->sectors, event->type.op)) {
			continue;
		}
		if (wants_events)
			sink->ops->event(sink, event);
		pairer_event(&pipeline->pairer, event);
	}
}

static void release_events(struct pipeline *pipeline, bool input_ended)
{
	const struct io_event *event;

	while ((event = reissues_next(&pipeline->reissues, &pipeline->pairer, input_ended)))
		feed_events(pipeline, event, event + 1);
}

/* Like feed_events(), for an input that may lack its requeues. */
static void feed_with_look_ahead(struct pipeline *pipeline, const struct io_event *event,
				 const struct io_event *end)
{
	for (; event < end && !(pipeline->pairer.features & TRACE_REQUEUES); event++) {
		if (reissues_hold(&pipeline->reissues, &pipeline->pairer, event))
			release_events(pipeline, false);
		else
			feed_events(pipeline, event, event + 1);
	}
	feed_events(pipeline, event, end);
}

/* Passes on starts and ends until only "keep" rows are held. */
static void release_rows(struct pipeline *pipeline, uint32_t keep)
{
	while (pipeline->unpair.count > keep && !pipeline_is_done(pipeline)) {
		bool is_start;
		const struct io_request *row = unpair_next(&pipeline->unpair, &is_start);

		if (!reach(pipeline, is_start ? row->issued_ns : row->done_ns))
			return;
		if (is_start) {
			pipeline->late_starts +=
				row->issued_ns + NS_PER_MS < pipeline->sink->now_ns;
			on_issue(&pipeline->pairer, row, false);
		} else {
			on_request(&pipeline->pairer, row);
		}
	}
}

static void feed_row(struct pipeline *pipeline, const struct io_request *row)
{
	struct sink *sink = pipeline->sink;

	if (pipeline->selection->extents &&
	    !is_on_chosen(pipeline, row->dev, row->sector, !row->bytes, row->type.op))
		return;
	if (sink->ops->issue) {
		if (!unpair_add(&pipeline->unpair, row, sink->err))
			release_rows(pipeline, UNPAIR_ROWS - 1);
	} else if (reach(pipeline, row->issued_ns) && reach(pipeline, row->done_ns)) {
		on_request(&pipeline->pairer, row);
	}
}

static void feed_join(struct pipeline *pipeline)
{
	struct io_event gap;

	io_event_gap(&gap, IO_GAP_JOIN);
	feed_with_look_ahead(pipeline, &gap, &gap + 1);
}

/* Rates and windows over joined runs would be nonsense. Rows keep their own times. */
static inline uint64_t shift_of(struct pipeline *pipeline)
{
	const struct sink_ops *ops = pipeline->sink->ops;

	if (!pipeline->clock.shift_ns || (!ops->advance && !ops->issue))
		return 0;
	if (!pipeline->noted_shift)
		note("time runs backwards in the input, as if runs were joined; "
		     "taking them to follow one another");
	pipeline->noted_shift = true;
	return pipeline->clock.shift_ns;
}

static void feed_saved_rows(struct pipeline *pipeline, struct batch *batch)
{
	for (uint32_t i = 0; i < batch->request_count && !pipeline_is_done(pipeline); i++) {
		struct io_request *row = &batch->requests[i];
		uint64_t shift_ns;

		if (unlikely(trace_clock_restarts(&pipeline->clock, row->done_ns)))
			feed_join(pipeline);
		shift_ns = shift_of(pipeline);
		row->created_ns += shift_ns;
		row->queued_ns += shift_ns;
		row->issued_ns += shift_ns;
		row->done_ns += shift_ns;
		feed_row(pipeline, row);
	}
}

/* Puts a gap wherever time restarts. */
static void feed_saved_events(struct pipeline *pipeline, struct batch *batch)
{
	struct io_event *first = batch->events, *end = first + batch->event_count;

	for (struct io_event *event = first; event < end; event++) {
		if (unlikely(event->kind == IO_EVENT_LOST)) {
			pipeline->clock.at_join |= event->loss.cause == IO_GAP_JOIN;
			continue;
		}
		if (unlikely(trace_clock_restarts(&pipeline->clock, event->time_ns))) {
			feed_with_look_ahead(pipeline, first, event);
			feed_join(pipeline);
			first = event;
		}
		event->time_ns += shift_of(pipeline);
	}
	feed_with_look_ahead(pipeline, first, end);
}

void pipeline_feed(struct pipeline *pipeline, struct batch *batch)
{
	trace_clock_add_steps(&pipeline->clock, batch);
	pipeline->sink->tick_ns = trace_clock_tick_ns(&pipeline->clock);
	if (pipeline->sink->info->replays_live) {
		feed_events(pipeline, batch->events, batch->events + batch->event_count);
	} else {
		feed_saved_rows(pipeline, batch);
		feed_saved_events(pipeline, batch);
	}
}

struct io_audit pipeline_finish(struct pipeline *pipeline)
{
	struct sink *sink = pipeline->sink;
	struct io_audit audit;

	release_events(pipeline, true);
	release_rows(pipeline, 0);
	audit = pairer_audit(&pipeline->pairer);
	if (sink->ops->stuck)
		report_stuck(pipeline, true);
	if (sink->ops->finish && !sink->err->failed)
		sink->ops->finish(sink, &audit);
	return audit;
}

void pipeline_free(struct pipeline *pipeline)
{
	pairer_free(&pipeline->pairer);
	reissues_free(&pipeline->reissues);
	unpair_free(&pipeline->unpair);
}
