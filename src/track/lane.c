/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/lane.h"

#include "track/bio_scope.h"
#include "track/stuck.h"
#include "track/sync_io.h"

#define STUCK_CHECK_NS (100 * NS_PER_MS)

static struct lane *lane_of(struct pairer *pairer)
{
	return container_of(pairer, struct lane, pairer);
}

/* A request is given its cause only when it has finished. */
static bool is_of_cgroup(const struct lane *lane, const struct io_request *request)
{
	const struct io_cause *cause = request->cause;

	if (!lane->selection->cgroup[0])
		return true;
	if (!cause)
		cause = causes_of_request(&lane->causes, request,
					  request->bios ? request->bios :
							  bios_first(&lane->bios, request));
	return selection_has_cause(lane->selection, cause);
}

static bool is_selected(const struct lane *lane, const struct io_request *request)
{
	return cut_has_request(&lane->cut, request) &&
	       (!lane->narrow ||
		(selection_has_request(lane->selection, request, lane->pairer.tasks_filtered) &&
		 is_of_cgroup(lane, request)));
}

static void update_tick(struct lane *lane)
{
	lane->dispatch.tick_ns = trace_clock_tick_ns(&lane->clock);
	dispatch_update(&lane->dispatch);
}

/* The flags of the sinks that are not to hear of this unfinished request. */
static uint32_t shunned_by(const struct lane *lane, const struct io_request *request)
{
	return unlikely(lane->bios.has_volumes) && bios_is_foreign(&lane->bios, request) ?
		       SINK_OWN_IO :
		       0;
}

static void on_issue(struct pairer *pairer, const struct io_request *request, bool again)
{
	struct lane *lane = lane_of(pairer);

	if ((lane->dispatch.flags & SINK_IN_FLIGHT) && is_selected(lane, request))
		DISPATCH_EXCEPT(&lane->dispatch, SINK_IN_FLIGHT, shunned_by(lane, request), issue,
				request, again);
}

static void on_withdraw(struct pairer *pairer, const struct io_request *request)
{
	struct lane *lane = lane_of(pairer);

	if ((lane->dispatch.flags & SINK_IN_FLIGHT) && is_selected(lane, request))
		DISPATCH_EXCEPT(&lane->dispatch, SINK_IN_FLIGHT, shunned_by(lane, request),
				withdraw, request);
}

/* Every finished request passes here, with its bios if they were seen. */
static inline void deliver_request(struct lane *lane, const struct io_request *request,
				   bool foreign)
{
	const struct selection *selection = lane->selection;
	struct io_audit *audit = &lane->pairer.audit;

	if (lane->syncs.count)
		syncs_request_ended(&lane->syncs, request);
	if (!is_selected(lane, request))
		return;
	audit->errors += request->error != 0;
	if (io_request_latency_ns(request, selection->origin) < selection->min_latency_ns)
		return;
	audit->requests++;
	DISPATCH_EXCEPT(&lane->dispatch, 0, foreign ? SINK_OWN_IO : 0, request, request);
}

static void on_request(struct pairer *pairer, const struct io_request *request)
{
	struct lane *lane = lane_of(pairer);
	struct io_request with_bios;
	bool foreign;

	if (unlikely(trace_clock_add_latency(&lane->clock, request->latency_ns)))
		update_tick(lane);
	if (!lane->bios.table.count && !causes_are_traced(&lane->causes)) {
		deliver_request(lane, request, false);
		return;
	}
	with_bios = *request;
	foreign = shunned_by(lane, request);
	bios_attach(&lane->bios, &with_bios);
	if (causes_are_traced(&lane->causes))
		with_bios.cause = causes_of_request(&lane->causes, request, with_bios.bios);
	deliver_request(lane, &with_bios, foreign);
	bios_detach(&lane->bios, &with_bios);
}

static const struct io_cause *cause_of_new_bio(struct lane *lane, const struct io_event *queue,
					       const struct io_task *submitter,
					       const struct io_file *file)
{
	struct io_bio_origin origin = { .submitter = submitter, .file = file };
	struct io_place place = { queue->dev, queue->sector, !queue->sectors };
	bool may_serve_sync = lane->syncs.count && causes_may_serve_sync(queue, &origin);

	return causes_of_bio(&lane->causes, queue, &origin,
			     may_serve_sync ? syncs_sole_caller(&lane->syncs, place) : NULL);
}

static const struct io_task *on_new_bio(struct bio_tracker *tracker, const struct io_event *queue,
					struct io_bio_origin *origin)
{
	struct lane *lane = container_of(tracker, struct lane, bios);
	const struct io_task *submitter = &queue->task;
	struct hold hold;

	origin->file = files_label(&lane->files, queue);
	if (unlikely(lane->holds.tables) && holds_take(&lane->holds, queue, &hold)) {
		origin->held_ns = sub_or_zero(queue->time_ns, hold.since_ns);
		submitter = &hold.task;
	}
	if (causes_are_traced(&lane->causes))
		origin->cause = cause_of_new_bio(lane, queue, submitter, origin->file);
	return task_table_get(&lane->pairer.tasks, submitter, lane->err);
}

static bool has_all_of(const struct lane *lane, struct io_dev dev)
{
	const struct device *device;

	if (!lane->selection->extents)
		return true;
	device = device_table_find(&lane->info->devices, dev);
	return device && scope_covers(lane->selection, device);
}

static void on_stacked_bio(struct bio_tracker *tracker, const struct io_stacked_bio *stacked,
			   bool foreign)
{
	struct lane *lane = container_of(tracker, struct lane, bios);

	if (lane->syncs.count)
		syncs_stacked_bio_ended(&lane->syncs, stacked);
	if (has_all_of(lane, stacked->bio->dev) &&
	    selection_has_cause(lane->selection, stacked->bio->origin.cause))
		DISPATCH_EXCEPT(&lane->dispatch, 0, foreign ? SINK_OWN_IO : 0, stacked_bio,
				stacked);
}

static void on_stray(struct pairer *pairer, const struct io_event *event)
{
	struct lane *lane = lane_of(pairer);

	bios_stray(&lane->bios, event);
	if (!selection_has_type(lane->selection, &event->type) ||
	    !selection_has_cause(lane->selection, NULL))
		return;
	pairer->audit.errors += event->error != 0;
	DISPATCH(&lane->dispatch, 0, stray, event);
}

void lane_issue(struct lane *lane, const struct io_request *request)
{
	on_issue(&lane->pairer, request, false);
}

void lane_request(struct lane *lane, const struct io_request *request)
{
	if (request->done_ns < lane->cut.since_ns)
		return;
	/* The sinks had not started when it was issued. */
	if (request->issued_ns < lane->cut.since_ns)
		on_issue(&lane->pairer, request, true);
	on_request(&lane->pairer, request);
}

/* Describes in "request" the next selected bio that is stuck before it became one. */
static struct open_bio *next_stuck_bio(struct lane *lane, struct open_bio *at,
				       struct io_request *request)
{
	/* After a cut, the events that would free them are withheld. */
	if (lane->cut.phase == CUT_AFTER)
		return NULL;
	do
		at = bios_next_stuck(&lane->bios, at, lane->dispatch.now_ns, STUCK_WAITING_NS,
				     request);
	while (at && (at->foreign || !is_selected(lane, request)));
	return at;
}

/* During a live run, sinks hear of each stuck request once. */
static void announce_stuck(struct lane *lane)
{
	struct dispatch *dispatch = &lane->dispatch;
	struct stuck_search search = stuck_search_start(&lane->pairer, dispatch->now_ns);
	struct io_request request;
	struct pending *at;
	uint64_t age_ns;

	lane->stuck_check_ns = dispatch->now_ns + STUCK_CHECK_NS;
	while ((at = stuck_search_next(&search, &age_ns))) {
		if (!at->reported_stuck && is_selected(lane, &at->request))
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

struct io_audit lane_take_stock(struct lane *lane, struct sink *sink)
{
	struct stuck_search search = stuck_search_start(&lane->pairer, lane->dispatch.now_ns);
	struct io_request request;
	struct pending *at;
	uint64_t age_ns;

	dispatch_update(&lane->dispatch);
	while (sink_declares(sink, SINK_STUCK) && (at = stuck_search_next(&search, &age_ns))) {
		if (is_selected(lane, &at->request))
			sink->ops->stuck(sink, &at->request, age_ns, true);
	}
	for (struct open_bio *bio = NULL;
	     sink_declares(sink, SINK_STUCK) && (bio = next_stuck_bio(lane, bio, &request));)
		sink->ops->stuck(sink, &request, request.admission_ns, true);
	return pairer_audit(&lane->pairer);
}

static void finish_sink(struct lane *lane, struct sink *sink)
{
	struct io_audit audit = lane_take_stock(lane, sink);

	if (sink_declares(sink, SINK_SYNCS)) {
		syncs_finish(&lane->syncs, sink);
		pauses_finish(&lane->pauses, sink);
	}
	if (sink->ops->finish && !lane->err->failed)
		sink->ops->finish(sink, &audit);
}

/*
 * Finishes the sinks that are done, since the lane goes on without them, and notes how long the
 * others can be left alone. Returns false, with nothing finished, if the lane itself is done.
 */
static bool review_sinks(struct lane *lane)
{
	struct dispatch *dispatch = &lane->dispatch;

	dispatch->quiet_until_ns = 0;
	if (lane_is_done(lane))
		return false;
	for (uint32_t i = 0; i < dispatch->count;) {
		if (dispatch->sinks[i]->done) {
			finish_sink(lane, dispatch->sinks[i]);
			dispatch_remove(dispatch, i);
		} else {
			i++;
		}
	}
	if (lane->started)
		dispatch->quiet_until_ns = min_u64(dispatch_wake_ns(dispatch),
						   min_u64(lane->end_ns, lane->cut.until_ns));
	return true;
}

static void begin_time(struct lane *lane, uint64_t start_ns)
{
	lane->started = true;
	if (lane->duration_ns)
		lane->end_ns = start_ns + lane->duration_ns;
	dispatch_begin(&lane->dispatch, start_ns);
}

static void start_sinks(struct lane *lane)
{
	for (uint32_t i = 0; i < lane->dispatch.count; i++) {
		struct sink *sink = lane->dispatch.sinks[i];

		if (sink->ops->start)
			sink->ops->start(sink);
	}
}

static void enter_cut(struct lane *lane)
{
	struct dispatch *dispatch = &lane->dispatch;
	struct cut *cut = &lane->cut;

	dispatch->muted = false;
	dispatch->joins = 0;
	for (uint32_t i = 0; i < dispatch->count; i++) {
		struct sink *sink = dispatch->sinks[i];

		sink->is_cut = true;
		sink->start_ns = cut->since_ns;
		sink->cut_until_ns = cut->until_ns == UINT64_MAX ? 0 : cut->until_ns;
	}
	start_sinks(lane);
	begin_time(lane, cut->since_ns);
	cut_enter(cut, &lane->pairer, dispatch);
	/* As reissues, these add to the depth but not to the load. */
	for (const struct pending *at = lane->pairer.table.issued.oldest; at; at = at->newer) {
		if (at->key.state == PENDING_ISSUED)
			on_issue(&lane->pairer, &at->request, true);
	}
}

bool lane_advance(struct lane *lane, uint64_t time_ns)
{
	struct cut *cut = &lane->cut;

	if (cut->phase == CUT_BEFORE) {
		if (!cut_is_reached(cut, &lane->pairer, time_ns))
			return true;
		enter_cut(lane);
	}
	if (!lane->started)
		begin_time(lane, time_ns);
	if (!review_sinks(lane))
		return false;
	/* Time stops just short, so that what ends later still falls into the last interval. */
	if (time_ns >= cut->until_ns) {
		cut->phase = CUT_AFTER;
		time_ns = cut->until_ns - 1;
	}
	lane->ended = time_ns > lane->end_ns ||
		      (cut->phase == CUT_AFTER && cut_is_settled(cut, &lane->pairer));
	dispatch_advance(&lane->dispatch, min_u64(time_ns, lane->end_ns));
	return review_sinks(lane);
}

bool lane_has_place(struct lane *lane, struct io_dev dev, uint64_t sector, bool empty,
		    enum io_op op)
{
	bool chosen = selection_has_place(lane->selection, dev, sector, empty, op);

	lane->saw_others |= !chosen;
	return chosen;
}

static void note_mark(struct lane *lane, const struct io_event *mark)
{
	struct dispatch *dispatch = &lane->dispatch;

	if (mark->kind == IO_EVENT_LOST && mark->loss.cause == IO_GAP_JOIN) {
		dispatch->joins++;
		dispatch_update(dispatch);
	}
	if ((dispatch->flags & SINK_STUCK) && lane->info->live &&
	    dispatch->now_ns >= lane->stuck_check_ns)
		announce_stuck(lane);
}

static void track_writers(struct lane *lane, const struct io_event *event, uint32_t flags)
{
	uint32_t feature = event_table[event->kind].feature;

	if ((flags & EVENT_IS_MARK) || (feature & (TRACE_SYNCS | TRACE_JOURNAL)))
		syncs_event(&lane->syncs, event);
	if ((flags & EVENT_IS_MARK) || (feature & TRACE_DIRTY_PAUSES))
		pauses_event(&lane->pauses, event);
}

/* Every tracker sees its events here. It passes its results on with DISPATCH(). */
static inline void track_event(struct lane *lane, const struct io_event *event, uint32_t flags)
{
	if (flags & (EVENT_OF_REQUEST | EVENT_IS_MARK))
		pairer_event(&lane->pairer, event);
	if (!(flags & (EVENT_OF_REQUEST | EVENT_OF_BIO)))
		track_writers(lane, event, flags);
	else if (lane->syncs.count && event->kind == IO_EVENT_BIO_QUEUE)
		syncs_bio_queued(&lane->syncs, event);
	if ((flags & EVENT_OF_BIO) || (lane->bios.table.count && event->kind == IO_EVENT_CREATE) ||
	    unlikely(event->kind == IO_EVENT_FRONT_MERGE || event->kind == IO_EVENT_LOST))
		bios_event(&lane->bios, event);
	if (unlikely(event_table[event->kind].feature == TRACE_HOLDS ||
		     event->kind == IO_EVENT_LOST))
		holds_event(&lane->holds, &lane->info->devices, event, lane->err);
	if (unlikely(event_table[event->kind].feature == TRACE_CAUSES ||
		     event->kind == IO_EVENT_LOST))
		causes_event(&lane->causes, event);
	if (!(flags & (EVENT_OF_REQUEST | EVENT_OF_BIO)))
		files_event(&lane->files, event);
}

/* A remap may give a sector within a partition, so all of them pass. */
static bool has_bio(struct lane *lane, const struct io_event *event)
{
	return event->kind == IO_EVENT_BIO_REMAP ||
	       selection_has_stack(lane->selection, event->dev) ||
	       selection_has_place(lane->selection, event->dev, event->sector, !event->sectors,
				   event->type.op);
}

/* The time of a loss is not known, so it wakes no sink. */
static bool advance_to_event(struct lane *lane, const struct io_event *event)
{
	return event->kind == IO_EVENT_LOST ? review_sinks(lane) :
					      lane_advance(lane, event->time_ns);
}

void lane_feed(struct lane *lane, const struct io_event *event, const struct io_event *end)
{
	bool picks_devices = lane->selection->extents;

	if (lane_is_done(lane))
		return;
	for (; event < end; event++) {
		struct dispatch *dispatch = &lane->dispatch;
		uint32_t flags = event_table[event->kind].flags;

		if (event->time_ns < dispatch->quiet_until_ns)
			dispatch->now_ns = max_u64(dispatch->now_ns, event->time_ns);
		else if (!advance_to_event(lane, event))
			return;
		if (unlikely(lane->cut.phase != CUT_WITHIN) &&
		    !cut_admits(&lane->cut, &lane->pairer, &lane->dispatch, event))
			continue;
		if (!(flags & EVENT_OF_REQUEST)) {
			if (unlikely(flags & EVENT_IS_MARK))
				note_mark(lane, event);
			else if (picks_devices && (flags & EVENT_OF_BIO) && !has_bio(lane, event))
				continue;
		} else if (picks_devices && !lane_has_place(lane, event->dev, event->sector,
							    !event->sectors, event->type.op)) {
			continue;
		}
		dispatch_event(dispatch, event);
		track_event(lane, event, flags);
	}
}

void lane_begin_batch(struct lane *lane, const struct batch *batch)
{
	/* Between batches, a command may have changed its sink's wake_ns, or ended it. */
	if (!review_sinks(lane))
		return;
	trace_clock_add_steps(&lane->clock, batch);
	update_tick(lane);
}

void lane_end_batch(struct lane *lane)
{
	dispatch_update(&lane->dispatch);
	review_sinks(lane);
}

void lane_init(struct lane *lane, const struct trace_info *info, struct selection *selection,
	       uint64_t duration_ns, struct error *err)
{
	static const struct pairer_ops ops = { on_issue, on_withdraw, on_request, on_stray };
	static const struct bio_tracker_ops bio_ops = { on_new_bio, on_stacked_bio };

	pairer_init(&lane->pairer, &ops, info, err);
	files_init(&lane->files, err);
	bios_init(&lane->bios, &bio_ops, info, err);
	lane->pairer.needs_no_issues = selection->origin == IO_FROM_QUEUE;
	syncs_init(&lane->syncs, &lane->dispatch, selection, info, err);
	lane->causes.info = info;
	lane->causes.err = err;
	lane->pauses.dispatch = &lane->dispatch;
	lane->pauses.selection = selection;
	lane->pauses.info = info;
	lane->syncs.causes = lane->pauses.causes = &lane->causes;
	lane->selection = selection;
	lane->info = info;
	lane->err = err;
	lane->narrow = selection_is_narrow(selection);
	lane->duration_ns = duration_ns;
	lane->end_ns = UINT64_MAX;
	for (uint32_t i = 0; i < lane->dispatch.count; i++) {
		struct sink *sink = lane->dispatch.sinks[i];

		sink->info = info;
		sink->err = err;
		sink->wake_ns = UINT64_MAX;
	}
	cut_init(&lane->cut, info, selection->cut);
	lane->dispatch.muted = lane->cut.active;
	if (lane->cut.active)
		return;
	start_sinks(lane);
	if (info->has_start)
		begin_time(lane, info->start_ns);
}

void lane_finish(struct lane *lane)
{
	/* The kernel's counters are those of every cgroup. */
	for (uint32_t i = 0; lane->selection->cgroup[0] && i < lane->info->devices.count; i++)
		lane->info->devices.devices[i]->counted = false;
	if (!cut_finish(&lane->cut, lane->err) && lane->cut.phase == CUT_BEFORE)
		enter_cut(lane);
	if (lane->cut.phase == CUT_AFTER)
		dispatch_advance(&lane->dispatch, min_u64(lane->cut.until_ns, lane->end_ns));
	for (uint32_t i = 0; i < lane->dispatch.count; i++)
		finish_sink(lane, lane->dispatch.sinks[i]);
	lane->dispatch.count = 0;
	lane->dispatch.quiet_until_ns = 0;
}

void lane_free(struct lane *lane)
{
	cut_free(&lane->cut);
	bios_free(&lane->bios);
	holds_free(&lane->holds);
	causes_free(&lane->causes);
	files_free(&lane->files);
	syncs_free(&lane->syncs);
	pairer_free(&lane->pairer);
}
