/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Joins what a lane's trackers deliver, and hands the part that is selected to its sinks. */
#include "track/bio/bio_scope.h"
#include "track/trackers_internal.h"

static struct lane *lane_of(struct pairer *pairer)
{
	return container_of(pairer, struct lane, pairer);
}

/* A request is given its cause only when it has finished. */
NOINLINE bool lane_selects_cgroup(const struct lane *lane, const struct io_request *request)
{
	const struct io_cause *cause = request->cause;

	if (!cause)
		cause = causes_of_request(&lane->causes, request,
					  request->bios ? request->bios :
							  bios_first(&lane->bios, request));
	return selection_has_cause(lane->selection, cause);
}

/* The flags of the sinks that are not to hear of this unfinished request. */
static uint32_t shunned_by(const struct lane *lane, const struct io_request *request)
{
	return unlikely(lane->bios.has_volumes) && bios_is_foreign(&lane->bios, request) ?
		       SINK_OWN_IO :
		       0;
}

static FLATTEN void on_issue(struct pairer *pairer, const struct io_request *request, bool again)
{
	struct lane *lane = lane_of(pairer);

	if ((lane->dispatch.flags & SINK_IN_FLIGHT) && lane_selects(lane, request))
		DISPATCH_EXCEPT(&lane->dispatch, SINK_IN_FLIGHT, shunned_by(lane, request), issue,
				request, again);
}

static void on_withdraw(struct pairer *pairer, const struct io_request *request)
{
	struct lane *lane = lane_of(pairer);

	if ((lane->dispatch.flags & SINK_IN_FLIGHT) && lane_selects(lane, request))
		DISPATCH_EXCEPT(&lane->dispatch, SINK_IN_FLIGHT, shunned_by(lane, request),
				withdraw, request);
}

/* To the syncs go the flushes themselves. To the threads go the bios that asked for them. */
static NOINLINE void end_io_of_request(struct lane *lane, const struct io_request *request,
				       bool is_selected)
{
	bool to_syncs = lane->syncs.count, is_flush = request->type.op == IO_FLUSH;
	const struct io_task *previous = NULL;
	struct ended_io io;

	if (is_flush || !request->bios) {
		ended_io_of_request(&io, request, NULL);
		if (to_syncs)
			syncs_io_ended(&lane->syncs, &io);
		if (is_selected && !request->bios)
			waits_io_ended(&lane->waits, &io);
	}
	for (const struct io_bio *bio = request->bios; bio; bio = bio->next) {
		/* What a stack has passed down is counted when its own bio ends. */
		if (bio->from_above && bios_device_completes(&lane->bios, bio->origin.dev))
			continue;
		ended_io_of_request(&io, request, bio);
		if (to_syncs && !is_flush)
			syncs_io_ended(&lane->syncs, &io);
		if (is_selected && (io.submitter != previous || bio == request->oldest_bio))
			waits_io_ended(&lane->waits, &io);
		previous = io.submitter;
	}
}

/* Whether a thread's wait can be made of it. Most requests in a trace without sleeps are too quick.
 */
static inline bool is_for_waits(const struct lane *lane, const struct io_request *request,
				bool foreign)
{
	return (lane->dispatch.flags & SINK_WAITS) && !foreign &&
	       (waits_see_sleeps(&lane->waits) || io_request_total_ns(request) >= WAIT_LEAST_NS ||
		request->error || (request->oldest_bio && request->oldest_bio->origin.held_ns));
}

/* Every finished request passes here, with its bios if they were seen. */
static inline void deliver_request(struct lane *lane, const struct io_request *request,
				   bool foreign)
{
	const struct selection *selection = lane->selection;
	struct io_audit *audit = &lane->pairer.audit;
	bool is_selected = lane_selects(lane, request);

	files_request_ended(&lane->files, request);
	if (unlikely(!is_selected || foreign) && cut_has_request(&lane->cut, request))
		DISPATCH(&lane->dispatch, is_selected ? SINK_OWN_IO : 0, other_request, request);
	audit->errors += is_selected && request->error;
	if (is_selected &&
	    io_request_latency_ns(request, selection->origin) >= selection->min_latency_ns) {
		audit->requests++;
		DISPATCH_EXCEPT(&lane->dispatch, 0, foreign ? SINK_OWN_IO : 0, request, request);
	}
	/* After the sinks have had the request, so that it is among the load that the wait saw. */
	is_selected &= is_for_waits(lane, request, foreign);
	if (lane->syncs.count || is_selected)
		end_io_of_request(lane, request, is_selected);
}

static NOINLINE FLATTEN void deliver_with_bios(struct lane *lane, const struct io_request *request)
{
	struct io_request with_bios = *request;
	bool foreign = shunned_by(lane, request);

	bios_attach(&lane->bios, &with_bios);
	if (causes_are_traced(&lane->causes))
		with_bios.cause = causes_of_request(&lane->causes, request, with_bios.bios);
	deliver_request(lane, &with_bios, foreign);
	bios_detach(&lane->bios, &with_bios);
}

static FLATTEN void on_request(struct pairer *pairer, const struct io_request *request)
{
	struct lane *lane = lane_of(pairer);

	if (unlikely(trace_clock_add_latency(&lane->clock, request->latency_ns)))
		lane_update_tick(lane);
	if (lane->bios.table.count || causes_are_traced(&lane->causes))
		deliver_with_bios(lane, request);
	else
		deliver_request(lane, request, false);
}

static const struct io_cause *cause_of_new_bio(struct lane *lane, const struct io_event *queue,
					       const struct io_task *submitter,
					       const struct io_file *file)
{
	struct io_bio_origin origin = { .submitter = submitter, .file = file };
	struct io_position place = { queue->dev, queue->sector, !queue->sectors };
	bool may_serve_sync = lane->syncs.count && causes_may_serve_sync(queue, &origin);

	return causes_of_bio(&lane->causes, queue, &origin,
			     may_serve_sync ? syncs_sole_caller(&lane->syncs, place) : NULL);
}

NOINLINE void lane_share_name(struct lane *lane, const struct io_file *file)
{
	struct dispatch *dispatch = &lane->dispatch;
	struct io_event fact;

	((struct io_file *)intern_payload(file))->is_selected = true;
	if (!file->path && !file->deleted)
		return;
	io_event_init(&fact, IO_EVENT_FILE_NAME, dispatch->now_ns);
	fact.text = file->path ? file->path : "";
	fact.file.id = file->id;
	fact.file.inode = file->inode;
	fact.file.subvolume = file->subvolume;
	fact.file.filesystem = io_dev_to_kernel(file->dev);
	fact.file.flags = FILE_REGULAR | (file->deleted ? FILE_FACT_DELETED : 0);
	for (uint32_t i = 0; i < dispatch->count; i++) {
		struct sink *sink = dispatch->sinks[i];

		if (sink_hears(sink, fact.kind))
			DISPATCH_TO(dispatch, sink, event, &fact);
	}
}

NOINLINE void lane_change_file(struct lane *lane, const struct io_event *event)
{
	struct io_file_change change = { .cause = causes_of_task(&lane->causes, &event->task),
					 .dev = event->dev,
					 .inode = event->dirty.inode };

	if (event->kind == IO_EVENT_FILE_WRITE) {
		change.file = lane->files.recent;
		change.dev = io_dev_from_kernel(event->file.filesystem);
		change.inode = event->file.inode;
		change.bytes = event->file.bytes;
	}
	if (change.cause->kind != CAUSE_PROCESS || !change.dev.major ||
	    lane->cut.phase != CUT_WITHIN || !selection_has_cause(lane->selection, change.cause) ||
	    !meets_chosen_device(&lane->info->devices, change.dev))
		return;
	/* A small file may lie within its inode, and never have a bio of its own. */
	if (lane->withholds_names && change.file && !change.file->is_selected)
		lane_share_name(lane, change.file);
	DISPATCH(&lane->dispatch, SINK_FILE_CHANGES, file_change, &change);
}

static FLATTEN const struct io_task *on_new_bio(struct bio_tracker *tracker,
						const struct io_event *queue,
						struct io_bio_origin *origin)
{
	struct lane *lane = container_of(tracker, struct lane, bios);
	const struct io_task *submitter = &queue->task;
	struct throttle_wait throttled;

	origin->file = files_label(&lane->files, queue);
	if (unlikely(lane->throttle_waits.tables) &&
	    throttle_waits_take(&lane->throttle_waits, queue, &throttled)) {
		origin->held_ns = sub_or_zero(queue->time_ns, throttled.since_ns);
		submitter = &throttled.task;
	}
	if (causes_are_traced(&lane->causes))
		origin->cause = cause_of_new_bio(lane, queue, submitter, origin->file);
	if (unlikely(lane->withholds_names) && io_file_kind(origin->file) == FILE_REGULAR &&
	    !origin->file->is_selected && !lane->dispatch.muted &&
	    selection_has_cause(lane->selection, origin->cause))
		lane_share_name(lane, origin->file);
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
	struct ended_io io;

	if (has_all_of(lane, stacked->bio->dev) &&
	    selection_has_cause(lane->selection, stacked->bio->origin.cause))
		DISPATCH_EXCEPT(&lane->dispatch, 0, foreign ? SINK_OWN_IO : 0, stacked_bio,
				stacked);
	if (stacked->bio->from_above)
		return;
	ended_io_of_stacked_bio(&io, stacked);
	if (lane->syncs.count)
		syncs_io_ended(&lane->syncs, &io);
	if ((lane->dispatch.flags & SINK_WAITS) && !foreign)
		waits_io_ended(&lane->waits, &io);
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

void lane_reissue(struct lane *lane, const struct io_request *request)
{
	on_issue(&lane->pairer, request, true);
}

void lane_request(struct lane *lane, const struct io_request *request)
{
	if (request->done_ns < lane->cut.since_ns)
		return;
	/* The sinks had not started when it was issued. */
	if (request->issued_ns < lane->cut.since_ns)
		lane_reissue(lane, request);
	on_request(&lane->pairer, request);
}

const struct pairer_ops lane_pairer_ops = { on_issue, on_withdraw, on_request, on_stray };
const struct bio_tracker_ops lane_bio_ops = { on_new_bio, on_stacked_bio };
