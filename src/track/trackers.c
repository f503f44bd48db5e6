/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Feeds events to the trackers, moves its time on, and starts and ends its sinks. */
#include "track/bio/bio_scope.h"
#include "track/trackers_internal.h"

static void finish_sink(struct trackers *trackers, struct sink *sink)
{
	struct io_audit audit = trackers_take_stock(trackers, sink);

	if (sink_declares(sink, SINK_WAITS))
		syncs_finish(&trackers->syncs, sink);
	if (sink->ops->finish && !trackers->err->failed)
		sink->ops->finish(sink, &audit);
}

/*
 * Finishes the sinks that are done, since the set of trackers goes on without them, and notes how
 * long the others can be left alone. Returns false, with nothing finished, if the set of trackers
 * itself is done.
 */
static bool review_sinks(struct trackers *trackers)
{
	struct dispatch *dispatch = &trackers->dispatch;

	dispatch->quiet_until_ns = 0;
	if (trackers_are_done(trackers))
		return false;
	for (uint32_t i = 0; i < dispatch->count;) {
		if (dispatch->sinks[i]->done) {
			finish_sink(trackers, dispatch->sinks[i]);
			dispatch_remove(dispatch, i);
		} else {
			i++;
		}
	}
	if (trackers->started)
		dispatch->quiet_until_ns =
			min_u64(dispatch_wake_ns(dispatch),
				min_u64(trackers->end_ns, trackers->cut.until_ns));
	return true;
}

static void begin_time(struct trackers *trackers, uint64_t start_ns)
{
	trackers->started = true;
	if (trackers->duration_ns)
		trackers->end_ns = start_ns + trackers->duration_ns;
	dispatch_begin(&trackers->dispatch, start_ns);
}

static void start_sinks(struct trackers *trackers)
{
	for (uint32_t i = 0; i < trackers->dispatch.count; i++) {
		struct sink *sink = trackers->dispatch.sinks[i];

		if (sink->ops->start)
			sink->ops->start(sink);
	}
}

static void enter_cut(struct trackers *trackers)
{
	struct dispatch *dispatch = &trackers->dispatch;
	struct cut *cut = &trackers->cut;

	dispatch->muted = false;
	dispatch->joins = 0;
	for (uint32_t i = 0; i < dispatch->count; i++) {
		struct sink *sink = dispatch->sinks[i];

		sink->is_cut = true;
		sink->start_ns = cut->since_ns;
		sink->cut_until_ns = cut->until_ns == UINT64_MAX ? 0 : cut->until_ns;
	}
	start_sinks(trackers);
	begin_time(trackers, cut->since_ns);
	cut_enter(cut, &trackers->pairer, dispatch);
	for (const struct pending *at = pending_oldest(&trackers->pairer.table.issued); at;
	     at = pending_newer(&trackers->pairer.table.issued, at)) {
		if (at->key.state == PENDING_ISSUED)
			trackers_reissue(trackers, &at->request);
	}
}

NOINLINE bool trackers_advance(struct trackers *trackers, uint64_t time_ns)
{
	struct cut *cut = &trackers->cut;

	if (cut->phase == CUT_BEFORE) {
		if (!cut_is_reached(cut, &trackers->pairer, time_ns))
			return true;
		enter_cut(trackers);
	}
	if (!trackers->started)
		begin_time(trackers, time_ns);
	if (!review_sinks(trackers))
		return false;
	/* Time stops just short, so that what ends later still falls into the last interval. */
	if (time_ns >= cut->until_ns) {
		cut->phase = CUT_AFTER;
		time_ns = cut->until_ns - 1;
	}
	trackers->ended = time_ns > trackers->end_ns ||
			  (cut->phase == CUT_AFTER && cut_is_settled(cut, &trackers->pairer));
	dispatch_advance(&trackers->dispatch, min_u64(time_ns, trackers->end_ns));
	return review_sinks(trackers);
}

bool trackers_have_sector(struct trackers *trackers, struct io_dev dev, uint64_t sector, bool empty,
			  enum io_op op)
{
	const struct io_extent *extent =
		selection_find_extent(trackers->selection, dev, sector, empty, op);
	bool chosen = extent || !trackers->selection->extents;

	if (extent && extent->end == UINT64_MAX)
		trackers->whole_disk = extent;
	trackers->saw_others |= !chosen;
	return chosen;
}

static COLD void note_mark(struct trackers *trackers, const struct io_event *mark)
{
	struct dispatch *dispatch = &trackers->dispatch;

	if (mark->kind == IO_EVENT_LOST && mark->loss.cause == IO_GAP_JOIN) {
		dispatch->joins++;
		dispatch_update(dispatch);
	}
	if ((dispatch->flags & SINK_STUCK) && trackers->info->live &&
	    dispatch->now_ns >= trackers->stuck_check_ns)
		trackers_announce_stuck(trackers);
}

/* Who sees a kind of event, as a bit set. */
enum route {
	TO_PAIRER = 1 << 0,
	TO_SYNCS = 1 << 1,
	TO_PAUSES = 1 << 2,
	TO_SUBMITTERS = 1 << 3,
	TO_BIOS = 1 << 4,
	TO_THROTTLE_WAITS = 1 << 5,
	TO_CAUSES = 1 << 6,
	TO_FILES = 1 << 7,
	TO_TRACKERS = 1 << 8, /* marks, which the set of trackers itself notes */
	TO_SINKS = 1 << 9,
	TO_DEVICES = 1 << 10,
	TO_WAITS = 1 << 11,
	TO_SHEDDING = 1 << 12,
};

static uint32_t route_of(enum io_event_kind kind)
{
	uint32_t feature = event_table[kind].feature;
	uint32_t route = 0;

	if (io_event_is(kind, EVENT_IS_MARK))
		route |= TO_TRACKERS | TO_PAIRER | TO_SYNCS | TO_PAUSES;
	if (io_event_is(kind, EVENT_OF_REQUEST))
		route |= TO_PAIRER;
	if (feature & (TRACE_SYNCS | TRACE_JOURNAL))
		route |= TO_SYNCS;
	if (feature & TRACE_DIRTY_PAUSES)
		route |= TO_PAUSES;
	if (io_event_is(kind, EVENT_IS_MARK) || (feature & (TRACE_SLEEPS | TRACE_LIMITS)) ||
	    kind == IO_EVENT_DIRTY_PAUSE || kind == IO_EVENT_XFS_SYNC ||
	    kind == IO_EVENT_BTRFS_SYNC || kind == IO_EVENT_INODE_DIRTIED ||
	    kind == IO_EVENT_EXT4_CREATE || kind == IO_EVENT_XFS_CREATE)
		route |= TO_WAITS;
	if (kind == IO_EVENT_BIO_QUEUE)
		route |= TO_SUBMITTERS;
	if (io_event_is(kind, EVENT_OF_BIO) || kind == IO_EVENT_FRONT_MERGE ||
	    kind == IO_EVENT_LOST)
		route |= TO_BIOS;
	if (feature == TRACE_THROTTLE_WAITS || kind == IO_EVENT_LOST)
		route |= TO_THROTTLE_WAITS;
	if (feature == TRACE_CAUSES || kind == IO_EVENT_COMMIT_START || kind == IO_EVENT_LOST ||
	    kind == IO_EVENT_CHECKPOINT)
		route |= TO_CAUSES;
	if (!io_event_is(kind, EVENT_OF_REQUEST | EVENT_OF_BIO))
		route |= TO_FILES;
	if (kind == IO_EVENT_DISK_HUNG)
		route |= TO_DEVICES;
	if (kind == IO_EVENT_SHEDDING)
		route |= TO_SHEDDING | TO_PAIRER | TO_SYNCS;
	return route;
}

static COLD void note_hang(struct trackers *trackers, const struct io_event *event)
{
	struct device *disk = device_table_find(&trackers->info->devices, event->dev);

	if (!disk)
		return;
	disk->hung = event->hang.in_flight;
	disk->hung_since_ns = sub_or_zero(event->time_ns, event->hang.length_ns);
}

/* To the trackers that live on detail, it is a gap. */
static COLD void note_shedding(struct trackers *trackers, const struct io_event *event)
{
	struct io_event gap;

	trackers->shed_ns = trackers_shed_ns(trackers);
	trackers->shed_since_ns = event->shedding.is_on ? max_u64(event->time_ns, 1) : 0;
	if (!event->shedding.is_on)
		return;
	io_event_lost(&gap, event->time_ns, (struct io_loss){ .until_ns = event->time_ns });
	trackers->bios.has_shed = true;
	bios_event(&trackers->bios, &gap);
	throttle_waits_event(&trackers->throttle_waits, &trackers->info->devices, &gap,
			     trackers->err);
	files_event(&trackers->files, &gap);
}

static NOINLINE void announce_event(struct trackers *trackers, const struct io_event *event,
				    uint32_t route)
{
	if (route & TO_TRACKERS)
		note_mark(trackers, event);
	dispatch_event(&trackers->dispatch, event);
	if (route & TO_DEVICES)
		note_hang(trackers, event);
	if (route & TO_SHEDDING)
		note_shedding(trackers, event);
}

static NOINLINE void track_waits(struct trackers *trackers, const struct io_event *event,
				 uint32_t route)
{
	if (route & TO_SYNCS)
		syncs_event(&trackers->syncs, event);
	if (route & TO_PAUSES)
		pauses_event(&trackers->pauses, event);
	if ((route & TO_WAITS) && (trackers->dispatch.flags & SINK_WAITS))
		waits_event(&trackers->waits, event);
}

static NOINLINE void track_origins(struct trackers *trackers, const struct io_event *event,
				   uint32_t route)
{
	if (route & TO_THROTTLE_WAITS)
		throttle_waits_event(&trackers->throttle_waits, &trackers->info->devices, event,
				     trackers->err);
	if (route & TO_CAUSES)
		causes_event(&trackers->causes, event);
	if (route & TO_FILES)
		files_event(&trackers->files, event);
	if (event->kind == IO_EVENT_FILE_WRITE || (event->kind == IO_EVENT_INODE_DIRTIED &&
						   (trackers->dispatch.flags & SINK_FILE_CHANGES)))
		trackers_change_file(trackers, event);
	if (event->kind == IO_EVENT_FILE_NAME && trackers->withholds_names &&
	    trackers->files.recent && trackers->files.recent->is_selected)
		trackers_share_name(trackers, trackers->files.recent);
}

/* Every tracker sees its events here. It passes its results on with DISPATCH(). */
static inline void track_event(struct trackers *trackers, const struct io_event *event,
			       uint32_t route)
{
	if (route & TO_PAIRER)
		pairer_event(&trackers->pairer, event);
	if (route == TO_PAIRER)
		return;
	if ((route & TO_SUBMITTERS) && trackers->syncs.count)
		syncs_bio_queued(&trackers->syncs, event);
	if ((route & TO_SUBMITTERS) && trackers->waits.threads.count)
		waits_bio_queued(&trackers->waits, event);
	if (route & (TO_SYNCS | TO_PAUSES | TO_WAITS))
		track_waits(trackers, event, route);
	if (route & TO_BIOS) {
		bios_event(&trackers->bios, event);
		/* Creations admit bios, so that tracker needs none until it has had a bio. */
		if (trackers->bios.table.count)
			trackers->routes[IO_EVENT_CREATE] |= TO_BIOS;
	}
	if (route & (TO_THROTTLE_WAITS | TO_CAUSES | TO_FILES))
		track_origins(trackers, event, route);
}

static bool is_on_chosen_device(struct trackers *trackers, const struct io_event *event)
{
	if (trackers->whole_disk && io_dev_equal(trackers->whole_disk->disk, event->dev))
		return true;
	if (io_event_is(event->kind, EVENT_OF_REQUEST))
		return trackers_have_sector(trackers, event->dev, event->sector, !event->sectors,
					    event->type.op);
	if (unlikely(event->kind == IO_EVENT_DISK_HUNG))
		return selection_has_sector(trackers->selection, event->dev, 0, true, IO_FLUSH);
	/* A remap may give a sector within a partition, so all of them pass. */
	return !io_event_is(event->kind, EVENT_OF_BIO) || event->kind == IO_EVENT_BIO_REMAP ||
	       selection_has_stack(trackers->selection, event->dev) ||
	       selection_has_sector(trackers->selection, event->dev, event->sector, !event->sectors,
				    event->type.op);
}

/* The time of a loss is not known, so it wakes no sink. */
static COLD bool advance_to_event(struct trackers *trackers, const struct io_event *event)
{
	return event->kind == IO_EVENT_LOST ? review_sinks(trackers) :
					      trackers_advance(trackers, event->time_ns);
}

FLATTEN void trackers_feed(struct trackers *trackers, const struct io_event *event,
			   const struct io_event *end)
{
	bool picks_devices = trackers->selection->extents;

	if (trackers_are_done(trackers))
		return;
	for (; event < end; event++) {
		struct dispatch *dispatch = &trackers->dispatch;
		uint32_t route = trackers->routes[event->kind];

		if (event->time_ns < dispatch->quiet_until_ns)
			dispatch->now_ns = max_u64(dispatch->now_ns, event->time_ns);
		else if (!advance_to_event(trackers, event))
			return;
		if (unlikely(trackers->cut.phase != CUT_WITHIN) &&
		    !cut_admits(&trackers->cut, &trackers->pairer, &trackers->dispatch, event))
			continue;
		if (picks_devices && !is_on_chosen_device(trackers, event))
			continue;
		if (unlikely(route & (TO_TRACKERS | TO_SINKS | TO_DEVICES | TO_SHEDDING)))
			announce_event(trackers, event, route);
		track_event(trackers, event, route);
	}
}

void trackers_begin_batch(struct trackers *trackers, const struct batch *batch)
{
	/* Between batches, a command may have changed its sink's wake_ns, or ended it. */
	if (!review_sinks(trackers))
		return;
	trace_clock_add_steps(&trackers->clock, batch);
	trackers_update_tick(trackers);
}

void trackers_end_batch(struct trackers *trackers)
{
	dispatch_update(&trackers->dispatch);
	review_sinks(trackers);
}

void trackers_init(struct trackers *trackers, const struct trace_info *info,
		   struct selection *selection, uint64_t duration_ns, struct error *err)
{
	pairer_init(&trackers->pairer, &trackers_pairer_ops, info, err);
	files_init(&trackers->files, err);
	bios_init(&trackers->bios, &trackers_bio_ops, info, err);
	trackers->pairer.needs_no_issues = selection->origin == IO_FROM_QUEUE;
	syncs_init(&trackers->syncs, &trackers->dispatch, selection, info, err);
	trackers->causes.info = info;
	trackers->causes.err = err;
	trackers->pauses.dispatch = &trackers->dispatch;
	trackers->pauses.selection = selection;
	trackers->pauses.info = info;
	trackers->syncs.causes = trackers->pauses.causes = &trackers->causes;
	trackers->syncs.waits = trackers->pauses.waits = &trackers->waits;
	trackers->waits = (struct waits){ .dispatch = &trackers->dispatch,
					  .selection = selection,
					  .causes = &trackers->causes,
					  .syncs = &trackers->syncs,
					  .info = info,
					  .err = err };
	trackers->selection = selection;
	trackers->info = info;
	trackers->err = err;
	trackers->narrow = selection_is_narrow(selection);
	trackers->duration_ns = duration_ns;
	trackers->end_ns = UINT64_MAX;
	trackers->withholds_names = trackers->dispatch.heard[IO_EVENT_FILE_NAME] &&
				    (selection->extents || selection->cgroup[0]);
	if (trackers->withholds_names)
		trackers->dispatch.heard[IO_EVENT_FILE_NAME] = false;
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++)
		trackers->routes[kind] =
			route_of(kind) | (trackers->dispatch.heard[kind] ? TO_SINKS : 0);
	for (uint32_t i = 0; i < trackers->dispatch.count; i++) {
		struct sink *sink = trackers->dispatch.sinks[i];

		sink->info = info;
		sink->err = err;
		sink->wake_ns = UINT64_MAX;
	}
	cut_init(&trackers->cut, info, selection->cut);
	trackers->dispatch.muted = trackers->cut.active;
	if (trackers->cut.active)
		return;
	start_sinks(trackers);
	if (info->has_start)
		begin_time(trackers, info->start_ns);
}

void trackers_finish(struct trackers *trackers)
{
	/* The kernel's counters are those of every cgroup. */
	for (uint32_t i = 0; trackers->selection->cgroup[0] && i < trackers->info->devices.count;
	     i++)
		trackers->info->devices.devices[i]->counted = false;
	if (!cut_finish(&trackers->cut, trackers->err) && trackers->cut.phase == CUT_BEFORE)
		enter_cut(trackers);
	if (trackers->cut.phase == CUT_AFTER)
		dispatch_advance(&trackers->dispatch,
				 min_u64(trackers->cut.until_ns, trackers->end_ns));
	for (uint32_t i = 0; i < trackers->dispatch.count; i++)
		finish_sink(trackers, trackers->dispatch.sinks[i]);
	trackers->dispatch.count = 0;
	trackers->dispatch.quiet_until_ns = 0;
}

void trackers_free(struct trackers *trackers)
{
	cut_free(&trackers->cut);
	bios_free(&trackers->bios);
	throttle_waits_free(&trackers->throttle_waits);
	causes_free(&trackers->causes);
	files_free(&trackers->files);
	syncs_free(&trackers->syncs);
	threads_free(&trackers->waits.threads);
	pairer_free(&trackers->pairer);
}
