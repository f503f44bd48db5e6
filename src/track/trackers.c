/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Feeds events to a lane's trackers, moves its time on, and starts and ends its sinks. */
#include "track/bio/bio_scope.h"
#include "track/trackers_internal.h"

static void finish_sink(struct lane *lane, struct sink *sink)
{
	struct io_audit audit = lane_take_stock(lane, sink);

	if (sink_declares(sink, SINK_WAITS))
		syncs_finish(&lane->syncs, sink);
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
	for (const struct pending *at = pending_oldest(&lane->pairer.table.issued); at;
	     at = pending_newer(&lane->pairer.table.issued, at)) {
		if (at->key.state == PENDING_ISSUED)
			lane_reissue(lane, &at->request);
	}
}

NOINLINE bool lane_advance(struct lane *lane, uint64_t time_ns)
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

static COLD void note_mark(struct lane *lane, const struct io_event *mark)
{
	struct dispatch *dispatch = &lane->dispatch;

	if (mark->kind == IO_EVENT_LOST && mark->loss.cause == IO_GAP_JOIN) {
		dispatch->joins++;
		dispatch_update(dispatch);
	}
	if ((dispatch->flags & SINK_STUCK) && lane->info->live &&
	    dispatch->now_ns >= lane->stuck_check_ns)
		lane_announce_stuck(lane);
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
	TO_LANE = 1 << 8, /* marks, which the lane itself notes */
	TO_SINKS = 1 << 9,
	TO_DEVICES = 1 << 10,
	TO_WAITS = 1 << 11,
};

static uint32_t route_of(enum io_event_kind kind)
{
	uint32_t feature = event_table[kind].feature;
	uint32_t route = 0;

	if (io_event_is(kind, EVENT_IS_MARK))
		route |= TO_LANE | TO_PAIRER | TO_SYNCS | TO_PAUSES;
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
	if (feature == TRACE_CAUSES || kind == IO_EVENT_COMMIT_START || kind == IO_EVENT_LOST)
		route |= TO_CAUSES;
	if (!io_event_is(kind, EVENT_OF_REQUEST | EVENT_OF_BIO))
		route |= TO_FILES;
	if (kind == IO_EVENT_DISK_HUNG)
		route |= TO_DEVICES;
	return route;
}

static COLD void note_hang(struct lane *lane, const struct io_event *event)
{
	struct device *disk = device_table_find(&lane->info->devices, event->dev);

	if (!disk)
		return;
	disk->hung = event->hang.in_flight;
	disk->hung_since_ns = sub_or_zero(event->time_ns, event->hang.length_ns);
}

static NOINLINE void announce_event(struct lane *lane, const struct io_event *event, uint32_t route)
{
	if (route & TO_LANE)
		note_mark(lane, event);
	dispatch_event(&lane->dispatch, event);
	if (route & TO_DEVICES)
		note_hang(lane, event);
}

static NOINLINE void track_waits(struct lane *lane, const struct io_event *event, uint32_t route)
{
	if (route & TO_SYNCS)
		syncs_event(&lane->syncs, event);
	if (route & TO_PAUSES)
		pauses_event(&lane->pauses, event);
	if ((route & TO_WAITS) && (lane->dispatch.flags & SINK_WAITS))
		waits_event(&lane->waits, event);
}

static NOINLINE void track_origins(struct lane *lane, const struct io_event *event, uint32_t route)
{
	if (route & TO_THROTTLE_WAITS)
		throttle_waits_event(&lane->throttle_waits, &lane->info->devices, event, lane->err);
	if (route & TO_CAUSES)
		causes_event(&lane->causes, event);
	if (route & TO_FILES)
		files_event(&lane->files, event);
	if (event->kind == IO_EVENT_FILE_WRITE ||
	    (event->kind == IO_EVENT_INODE_DIRTIED && (lane->dispatch.flags & SINK_FILE_CHANGES)))
		lane_change_file(lane, event);
	if (event->kind == IO_EVENT_FILE_NAME && lane->withholds_names && lane->files.recent &&
	    lane->files.recent->is_selected)
		lane_share_name(lane, lane->files.recent);
}

/* Every tracker sees its events here. It passes its results on with DISPATCH(). */
static inline void track_event(struct lane *lane, const struct io_event *event, uint32_t route)
{
	if (route & TO_PAIRER)
		pairer_event(&lane->pairer, event);
	if (route == TO_PAIRER)
		return;
	if ((route & TO_SUBMITTERS) && lane->syncs.count)
		syncs_bio_queued(&lane->syncs, event);
	if ((route & TO_SUBMITTERS) && lane->waits.threads.count)
		waits_bio_queued(&lane->waits, event);
	if (route & (TO_SYNCS | TO_PAUSES | TO_WAITS))
		track_waits(lane, event, route);
	if (route & TO_BIOS) {
		bios_event(&lane->bios, event);
		/* Creations admit bios, so that tracker needs none until it has had a bio. */
		if (lane->bios.table.count)
			lane->routes[IO_EVENT_CREATE] |= TO_BIOS;
	}
	if (route & (TO_THROTTLE_WAITS | TO_CAUSES | TO_FILES))
		track_origins(lane, event, route);
}

static bool is_on_chosen_device(struct lane *lane, const struct io_event *event)
{
	if (io_event_is(event->kind, EVENT_OF_REQUEST))
		return lane_has_place(lane, event->dev, event->sector, !event->sectors,
				      event->type.op);
	if (unlikely(event->kind == IO_EVENT_DISK_HUNG))
		return selection_has_place(lane->selection, event->dev, 0, true, IO_FLUSH);
	/* A remap may give a sector within a partition, so all of them pass. */
	return !io_event_is(event->kind, EVENT_OF_BIO) || event->kind == IO_EVENT_BIO_REMAP ||
	       selection_has_stack(lane->selection, event->dev) ||
	       selection_has_place(lane->selection, event->dev, event->sector, !event->sectors,
				   event->type.op);
}

/* The time of a loss is not known, so it wakes no sink. */
static COLD bool advance_to_event(struct lane *lane, const struct io_event *event)
{
	return event->kind == IO_EVENT_LOST ? review_sinks(lane) :
					      lane_advance(lane, event->time_ns);
}

FLATTEN void lane_feed(struct lane *lane, const struct io_event *event, const struct io_event *end)
{
	bool picks_devices = lane->selection->extents;

	if (lane_is_done(lane))
		return;
	for (; event < end; event++) {
		struct dispatch *dispatch = &lane->dispatch;
		uint32_t route = lane->routes[event->kind];

		if (event->time_ns < dispatch->quiet_until_ns)
			dispatch->now_ns = max_u64(dispatch->now_ns, event->time_ns);
		else if (!advance_to_event(lane, event))
			return;
		if (unlikely(lane->cut.phase != CUT_WITHIN) &&
		    !cut_admits(&lane->cut, &lane->pairer, &lane->dispatch, event))
			continue;
		if (picks_devices && !is_on_chosen_device(lane, event))
			continue;
		if (unlikely(route & (TO_LANE | TO_SINKS | TO_DEVICES)))
			announce_event(lane, event, route);
		track_event(lane, event, route);
	}
}

void lane_begin_batch(struct lane *lane, const struct batch *batch)
{
	/* Between batches, a command may have changed its sink's wake_ns, or ended it. */
	if (!review_sinks(lane))
		return;
	trace_clock_add_steps(&lane->clock, batch);
	lane_update_tick(lane);
}

void lane_end_batch(struct lane *lane)
{
	dispatch_update(&lane->dispatch);
	review_sinks(lane);
}

void lane_init(struct lane *lane, const struct trace_info *info, struct selection *selection,
	       uint64_t duration_ns, struct error *err)
{
	pairer_init(&lane->pairer, &lane_pairer_ops, info, err);
	files_init(&lane->files, err);
	bios_init(&lane->bios, &lane_bio_ops, info, err);
	lane->pairer.needs_no_issues = selection->origin == IO_FROM_QUEUE;
	syncs_init(&lane->syncs, &lane->dispatch, selection, info, err);
	lane->causes.info = info;
	lane->causes.err = err;
	lane->pauses.dispatch = &lane->dispatch;
	lane->pauses.selection = selection;
	lane->pauses.info = info;
	lane->syncs.causes = lane->pauses.causes = &lane->causes;
	lane->syncs.waits = lane->pauses.waits = &lane->waits;
	lane->waits = (struct waits){ .dispatch = &lane->dispatch,
				      .selection = selection,
				      .causes = &lane->causes,
				      .syncs = &lane->syncs,
				      .info = info,
				      .err = err };
	lane->selection = selection;
	lane->info = info;
	lane->err = err;
	lane->narrow = selection_is_narrow(selection);
	lane->duration_ns = duration_ns;
	lane->end_ns = UINT64_MAX;
	lane->withholds_names = lane->dispatch.heard[IO_EVENT_FILE_NAME] &&
				(selection->extents || selection->cgroup[0]);
	if (lane->withholds_names)
		lane->dispatch.heard[IO_EVENT_FILE_NAME] = false;
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++)
		lane->routes[kind] = route_of(kind) | (lane->dispatch.heard[kind] ? TO_SINKS : 0);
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
	throttle_waits_free(&lane->throttle_waits);
	causes_free(&lane->causes);
	files_free(&lane->files);
	syncs_free(&lane->syncs);
	threads_free(&lane->waits.threads);
	pairer_free(&lane->pairer);
}
