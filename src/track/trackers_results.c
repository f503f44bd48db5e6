/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Joins what the trackers deliver, and hands the part that is selected to its sinks. */
#include "track/bio/bio_scope.h"
#include "track/trackers_internal.h"

static struct trackers *trackers_of(struct pairer *pairer)
{
	return container_of(pairer, struct trackers, pairer);
}

/* A request is given its cause only when it has finished. */
NOINLINE bool trackers_select_cgroup(const struct trackers *trackers,
				     const struct io_request *request)
{
	const struct io_cause *cause = request->cause;

	if (!cause)
		cause = causes_of_request(&trackers->causes, request,
					  request->bios ? request->bios :
							  bios_first(&trackers->bios, request));
	return selection_has_cause(trackers->selection, cause);
}

/* The flags of the sinks that are not to hear of this unfinished request. */
static uint32_t shunned_by(const struct trackers *trackers, const struct io_request *request)
{
	return unlikely(trackers->bios.has_volumes) && bios_is_foreign(&trackers->bios, request) ?
		       SINK_OWN_IO :
		       0;
}

static FLATTEN void on_issue(struct pairer *pairer, const struct io_request *request, bool again)
{
	struct trackers *trackers = trackers_of(pairer);

	if ((trackers->dispatch.flags & SINK_IN_FLIGHT) && trackers_select(trackers, request))
		DISPATCH_EXCEPT(&trackers->dispatch, SINK_IN_FLIGHT, shunned_by(trackers, request),
				issue, request, again);
}

static void on_withdraw(struct pairer *pairer, const struct io_request *request)
{
	struct trackers *trackers = trackers_of(pairer);

	if ((trackers->dispatch.flags & SINK_IN_FLIGHT) && trackers_select(trackers, request))
		DISPATCH_EXCEPT(&trackers->dispatch, SINK_IN_FLIGHT, shunned_by(trackers, request),
				withdraw, request);
}

/* To the syncs go the flushes themselves. To the threads go the bios that asked for them. */
static NOINLINE FLATTEN void end_io_of_request(struct trackers *trackers,
					       const struct io_request *request, bool is_selected)
{
	bool to_syncs = trackers->syncs.count, is_flush = request->type.op == IO_FLUSH;
	uint32_t previous_tid = UINT32_MAX;
	struct ended_io io;

	if (is_flush || !request->bios) {
		ended_io_of_request(&io, request, NULL);
		if (to_syncs)
			syncs_io_ended(&trackers->syncs, &io);
		if (is_selected && !request->bios)
			waits_io_ended(&trackers->waits, &io);
	}
	for (const struct io_bio *bio = request->bios; bio; bio = bio->next) {
		bool is_news =
			bio->origin.submitter->tid != previous_tid || bio == request->oldest_bio;

		/* What a stack has passed down is counted when its own bio ends. */
		if (bio->from_above && bios_device_completes(&trackers->bios, bio->origin.dev))
			continue;
		previous_tid = bio->origin.submitter->tid;
		/* Unless its thread began a sync in between, a later bio adds no time. */
		if (!is_news && !syncs_has_call(&trackers->syncs, previous_tid))
			continue;
		ended_io_of_request(&io, request, bio);
		if (to_syncs && !is_flush)
			syncs_io_ended(&trackers->syncs, &io);
		if (is_selected && is_news)
			waits_io_ended(&trackers->waits, &io);
	}
}

/* Whether a thread's wait can be made of it. Most requests in a trace without sleeps are too quick.
 */
static inline bool is_for_waits(const struct trackers *trackers, const struct io_request *request,
				bool foreign)
{
	return (trackers->dispatch.flags & SINK_WAITS) && !foreign &&
	       (waits_see_sleeps(&trackers->waits) ||
		io_request_total_ns(request) >= WAIT_LEAST_NS || request->error ||
		(request->oldest_bio && request->oldest_bio->origin.held_ns));
}

/* Every finished request passes here, with its bios if they were seen. */
static inline void deliver_request(struct trackers *trackers, const struct io_request *request,
				   bool foreign)
{
	const struct selection *selection = trackers->selection;
	struct io_audit *audit = &trackers->pairer.audit;
	bool is_selected = trackers_select(trackers, request);

	files_request_ended(&trackers->files, request);
	if (unlikely(!is_selected || foreign) && cut_has_request(&trackers->cut, request))
		DISPATCH(&trackers->dispatch, is_selected ? SINK_OWN_IO : 0, other_request,
			 request);
	audit->errors += is_selected && request->error;
	if (is_selected &&
	    io_request_latency_ns(request, selection->origin) >= selection->min_latency_ns) {
		audit->requests++;
		DISPATCH_EXCEPT(&trackers->dispatch, 0, foreign ? SINK_OWN_IO : 0, request,
				request);
	}
	/* After the sinks have had the request, so that it is among the load that the wait saw. */
	is_selected &= is_for_waits(trackers, request, foreign);
	/* While detail is shed no sync is split into parts, so it needs only slow requests. */
	if ((trackers->syncs.count && !trackers->shed_since_ns) || is_selected)
		end_io_of_request(trackers, request, is_selected);
}

static NOINLINE FLATTEN void deliver_with_bios(struct trackers *trackers,
					       const struct io_request *request)
{
	struct io_request with_bios = *request;
	bool foreign = shunned_by(trackers, request);

	bios_attach(&trackers->bios, &with_bios);
	if (causes_are_traced(&trackers->causes))
		with_bios.cause = causes_of_request(&trackers->causes, request, with_bios.bios);
	deliver_request(trackers, &with_bios, foreign);
	bios_detach(&trackers->bios, &with_bios);
}

static FLATTEN void on_request(struct pairer *pairer, const struct io_request *request)
{
	struct trackers *trackers = trackers_of(pairer);

	if (unlikely(trace_clock_add_latency(&trackers->clock, request->latency_ns)))
		trackers_update_tick(trackers);
	if (trackers->bios.table.count ||
	    (causes_are_traced(&trackers->causes) && !trackers->shed_since_ns))
		deliver_with_bios(trackers, request);
	else
		deliver_request(trackers, request, false);
}

/* It comes from its submitter's buffer, whoever has dirty pages in the same file. */
static bool is_direct_write(const struct trackers *trackers, const struct io_event *queue,
			    const struct io_file *file)
{
	return queue->type.op == IO_WRITE && io_file_kind(file) == FILE_REGULAR &&
	       queue->type.sync && (trackers->info->features & TRACE_SYNCS) &&
	       !syncs_has_call(&trackers->syncs, queue->task.tid);
}

static const struct io_cause *cause_of_new_bio(struct trackers *trackers,
					       const struct io_event *queue,
					       const struct io_task *submitter,
					       const struct io_file *file)
{
	struct io_bio_origin origin = { .submitter = submitter, .file = file };
	struct io_position position = { queue->dev, queue->sector, !queue->sectors };
	bool may_serve_sync = trackers->syncs.count && causes_may_serve_sync(queue, &origin);
	const struct io_cause *own;
	const struct io_cause *cause = causes_of_bio(
		&trackers->causes, queue, &origin,
		may_serve_sync ? syncs_sole_caller(&trackers->syncs, position) : NULL);

	if (cause->pid == submitter->pid || !is_direct_write(trackers, queue, file))
		return cause;
	own = causes_of_task(&trackers->causes, submitter);
	return own->kind == CAUSE_PROCESS ? own : cause;
}

NOINLINE void trackers_share_name(struct trackers *trackers, const struct io_file *file)
{
	struct dispatch *dispatch = &trackers->dispatch;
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

NOINLINE void trackers_change_file(struct trackers *trackers, const struct io_event *event)
{
	struct io_file_change change = { .cause = causes_of_task(&trackers->causes, &event->task),
					 .dev = event->dev,
					 .inode = event->dirty.inode };

	if (event->kind == IO_EVENT_FILE_WRITE) {
		change.file = trackers->files.recent;
		change.dev = io_dev_from_kernel(event->file.filesystem);
		change.inode = event->file.inode;
		change.bytes = event->file.bytes;
	}
	if (change.cause->kind != CAUSE_PROCESS || !change.dev.major ||
	    trackers->cut.phase != CUT_WITHIN ||
	    !selection_has_cause(trackers->selection, change.cause) ||
	    !meets_chosen_device(&trackers->info->devices, change.dev))
		return;
	/* A small file may lie within its inode, and never have a bio of its own. */
	if (trackers->withholds_names && change.file && !change.file->is_selected)
		trackers_share_name(trackers, change.file);
	DISPATCH(&trackers->dispatch, SINK_FILE_CHANGES, file_change, &change);
}

static FLATTEN const struct io_task *on_new_bio(struct bio_tracker *tracker,
						const struct io_event *queue,
						struct io_bio_origin *origin)
{
	struct trackers *trackers = container_of(tracker, struct trackers, bios);
	const struct io_task *submitter = &queue->task;
	struct throttle_wait throttled;

	origin->file = files_label(&trackers->files, queue);
	if (unlikely(trackers->throttle_waits.tables) &&
	    throttle_waits_take(&trackers->throttle_waits, queue, &throttled)) {
		origin->held_ns = sub_or_zero(queue->time_ns, throttled.since_ns);
		submitter = &throttled.task;
	}
	if (causes_are_traced(&trackers->causes))
		origin->cause = cause_of_new_bio(trackers, queue, submitter, origin->file);
	if (unlikely(trackers->withholds_names) && io_file_kind(origin->file) == FILE_REGULAR &&
	    !origin->file->is_selected && !trackers->dispatch.muted &&
	    selection_has_cause(trackers->selection, origin->cause))
		trackers_share_name(trackers, origin->file);
	return task_table_get(&trackers->pairer.tasks, submitter, trackers->err);
}

static bool has_all_of(const struct trackers *trackers, struct io_dev dev)
{
	const struct device *device;

	if (!trackers->selection->extents)
		return true;
	device = device_table_find(&trackers->info->devices, dev);
	return device && scope_covers(trackers->selection, device);
}

static void on_stacked_bio(struct bio_tracker *tracker, const struct io_stacked_bio *stacked,
			   bool foreign)
{
	struct trackers *trackers = container_of(tracker, struct trackers, bios);
	struct ended_io io;

	if (has_all_of(trackers, stacked->bio->dev) &&
	    selection_has_cause(trackers->selection, stacked->bio->origin.cause))
		DISPATCH_EXCEPT(&trackers->dispatch, 0, foreign ? SINK_OWN_IO : 0, stacked_bio,
				stacked);
	if (stacked->bio->from_above)
		return;
	ended_io_of_stacked_bio(&io, stacked);
	if (trackers->syncs.count)
		syncs_io_ended(&trackers->syncs, &io);
	if ((trackers->dispatch.flags & SINK_WAITS) && !foreign)
		waits_io_ended(&trackers->waits, &io);
}

static void on_stray(struct pairer *pairer, const struct io_event *event)
{
	struct trackers *trackers = trackers_of(pairer);

	bios_stray(&trackers->bios, event);
	if (!selection_has_type(trackers->selection, &event->type) ||
	    !selection_has_cause(trackers->selection, NULL))
		return;
	pairer->audit.errors += event->error != 0;
	DISPATCH(&trackers->dispatch, 0, stray, event);
}

void trackers_issue(struct trackers *trackers, const struct io_request *request)
{
	on_issue(&trackers->pairer, request, false);
}

void trackers_reissue(struct trackers *trackers, const struct io_request *request)
{
	on_issue(&trackers->pairer, request, true);
}

void trackers_request(struct trackers *trackers, const struct io_request *request)
{
	if (request->done_ns < trackers->cut.since_ns)
		return;
	/* The sinks had not started when it was issued. */
	if (request->issued_ns < trackers->cut.since_ns)
		trackers_reissue(trackers, request);
	on_request(&trackers->pairer, request);
}

const struct pairer_ops trackers_pairer_ops = { on_issue, on_withdraw, on_request, on_stray };
const struct bio_tracker_ops trackers_bio_ops = { on_new_bio, on_stacked_bio };
