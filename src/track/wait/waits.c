/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/wait/waits.h"

#include "track/wait/filesystems.h"
#include "track/wait/syncs.h"
#include "track/wait/throttle_waits.h"
#include "track/wait/waits_internal.h"

/* Between two sleeps of one call, a thread runs for less than this. */
#define CALL_GAP_NS (2 * NS_PER_MS)
/* For so long, recent I/O does not give way to any that was so many times as quick. */
#define SPARED_NS (100 * NS_PER_MS)
#define SPARED_FACTOR 8

static bool is_selected(const struct waits *waits, const struct io_wait *wait)
{
	const struct device_table *devices = &waits->info->devices;

	if (!selection_has_pid(waits->selection, wait->task->pid) ||
	    !selection_has_cause(waits->selection, wait->process))
		return false;
	/* The set of trackers has chosen the I/O already. */
	if (wait->kind == WAIT_IO || !any_device_is_chosen(devices))
		return true;
	for (uint32_t i = 0; i < wait->segments->count; i++) {
		if (io_dev_key(wait->segments->list[i].dev) &&
		    meets_chosen_device(devices, wait->segments->list[i].dev))
			return true;
	}
	return io_dev_key(wait->via) && meets_chosen_device(devices, wait->via);
}

static NOINLINE const struct io_cause *find_holder(const struct waits *waits,
						   const struct io_wait *wait)
{
	uint32_t pid = io_wait_main_segment(wait).behind_pid;

	return pid ? causes_find_process(waits->causes, pid) : NULL;
}

/* "thread" may be NULL. */
void waits_deliver(struct waits *waits, struct thread *thread, struct io_wait *wait,
		   struct sink *only)
{
	if (thread) {
		wait->counted_ns = min_u64(sub_or_zero(thread->counted_ns, wait->span.start_ns),
					   span_length_ns(wait->span));
		if (wait->state == WAIT_ENDED)
			thread->counted_ns = max_u64(thread->counted_ns, wait->span.end_ns);
		if (wait->state == WAIT_OPEN && thread->stock_serial == waits->stock_serial)
			wait->counted_ns = span_length_ns(wait->span);
		if (wait->state == WAIT_OPEN)
			thread->stock_serial = waits->stock_serial;
	}
	wait->process = causes_find_process(waits->causes, wait->task->pid);
	if (!is_selected(waits, wait))
		return;
	if (unlikely(wait->segments->has_holder))
		wait->holder = find_holder(waits, wait);
	wait->lacks_detail =
		sub_or_zero(wait->span.start_ns, STUCK_NS) < waits->syncs->bios_since_ns;
	if (!only)
		DISPATCH(waits->dispatch, SINK_WAITS, wait, wait);
	else if (only->ops->wait)
		only->ops->wait(only, wait);
}

struct io_wait thread_wait(const struct thread *thread, enum wait_kind kind,
			   const struct thread_stretch *stretch)
{
	return (struct io_wait){ .task = &thread->task,
				 .span = stretch->span,
				 .kind = kind,
				 .reason = thread->reason,
				 .op = thread->op,
				 .via = thread->dev,
				 .error = thread->error,
				 .is_blocked = true,
				 .segments = &stretch->segments };
}

/* For a sync whose end does not show. One whose end does is told by waits_add_sync(). */
void waits_end_call(struct waits *waits, struct thread *thread)
{
	struct io_wait wait = thread_wait(thread, WAIT_SYNC, &thread->call);

	if (thread->has_call && thread->call.segments.count)
		waits_deliver(waits, thread, &wait, NULL);
	thread->has_call = thread->is_call_untimed = false;
	thread->error = 0;
}

bool waits_is_in_call(const struct waits *waits, const struct thread *thread, uint64_t time_ns)
{
	return syncs_has_call(waits->syncs, thread->task.tid) ||
	       (thread->is_call_untimed && time_ns < thread->call.span.end_ns + CALL_GAP_NS);
}

static void add_to_call(struct thread *thread, struct span span,
			const struct wait_segments *segments)
{
	struct thread_stretch *call = &thread->call;
	uint64_t whole_ns = span_length_ns(span);

	if (!thread->has_call) {
		call->span = (struct span){ span.start_ns, span.start_ns };
		wait_segments_clear(&call->segments);
	}
	thread->has_call = true;
	wait_segments_add_share(&call->segments, segments,
				sub_or_zero(span.end_ns, max_u64(span.start_ns, call->span.end_ns)),
				whole_ns);
	call->span.end_ns = max_u64(call->span.end_ns, span.end_ns);
}

/* Nobody need be waiting for read-ahead, or for a write that is not synchronous. */
bool io_type_is_awaited(const struct io_type *type)
{
	return type->op == IO_WRITE ? type->sync : !type->readahead;
}

static bool is_limited(const struct waits *waits, struct io_dev dev)
{
	for (uint32_t i = 0; i < waits->limited_count; i++) {
		if (io_dev_equal(waits->limited[i], dev))
			return true;
	}
	return false;
}

/* A sleep is told only once its thread runs. A busy disk must not push out its I/O until then. */
static NOINLINE struct recent_io *next_recent(struct waits *waits, struct span span)
{
	for (uint32_t spared = 0;; spared++) {
		struct recent_io *next =
			&waits->recent[waits->recent_at = (waits->recent_at + 1) % RECENT_IO_MAX];

		if (spared == RECENT_IO_MAX / 2 ||
		    next->stages.span.end_ns + SPARED_NS < span.end_ns ||
		    (!next->was_throttled &&
		     span_length_ns(next->stages.span) <= SPARED_FACTOR * span_length_ns(span)))
			return next;
	}
}

static void remember_io(struct waits *waits, const struct ended_io *io)
{
	struct recent_io *recent = &waits->recent[waits->recent_at];

	if (recent->was_throttled || span_length_ns(recent->stages.span) >= WAIT_LEAST_NS)
		recent = next_recent(waits, io->stages.span);
	recent->stages = io->stages;
	recent->dev = io->position.dev;
	recent->cause_pid = io->cause ? io->cause->pid : 0;
	recent->was_throttled = waits->limited_count && is_throttle_worker(io->submitter) &&
				is_limited(waits, io->position.dev);
}

/* The wait reaches back to the submission of the first that the thread cannot go on without. */
static void add_own_io(struct thread *thread, const struct ended_io *io)
{
	struct thread_stretch *own = &thread->own;

	if (!own->segments.count) {
		own->span.start_ns = io_type_is_awaited(io->type) ?
					     min_u64(io->stages.span.start_ns, thread->asleep_ns) :
					     thread->asleep_ns;
		own->span.end_ns = own->span.start_ns;
	}
	io_stages_add_to(&io->stages, (struct span){ own->span.end_ns, io->stages.span.end_ns },
			 &own->segments);
	own->span.end_ns = max_u64(own->span.end_ns, io->stages.span.end_ns);
	thread->op = io->type->op;
	thread->is_swap = io->is_swap;
	thread->error = io->error ? io->error : thread->error;
}

void waits_io_ended(struct waits *waits, const struct ended_io *io)
{
	bool sees_sleeps = waits_see_sleeps(waits);
	struct wait_segments segments;
	struct thread *thread;
	struct io_wait wait;

	if (sees_sleeps)
		remember_io(waits, io);
	else if (span_length_ns(io->stages.span) < WAIT_LEAST_NS && !io->error)
		return;
	/* Whoever happened to dispatch it has not waited for it. */
	if (sees_sleeps && !io->is_own)
		return;
	thread = threads_get(&waits->threads, io->submitter, waits->err);
	if (!thread)
		return;
	thread->dev = io->position.dev;
	thread->submitted_ns = 0;
	if (thread->is_asleep && sees_sleeps) {
		add_own_io(thread, io);
		return;
	}
	io_stages_to_segments(&io->stages, &segments);
	if (syncs_has_call(waits->syncs, thread->task.tid)) {
		add_to_call(thread, io->stages.span, &segments);
		thread->error = io->error ? io->error : thread->error;
		return;
	}
	wait = (struct io_wait){ .task = &thread->task,
				 .span = io->stages.span,
				 .op = io->type->op,
				 .via = io->position.dev,
				 .error = io->error,
				 .is_blocked = !sees_sleeps || io_type_is_awaited(io->type),
				 .segments = &segments };
	waits_deliver(waits, wait.is_blocked ? thread : NULL, &wait, NULL);
}

void waits_bio_queued(struct waits *waits, const struct io_event *event)
{
	struct thread *thread = waits_see_sleeps(waits) ?
					threads_get(&waits->threads, &event->task, waits->err) :
					threads_find(&waits->threads, event->task.tid);

	if (!thread)
		return;
	if (unlikely(thread->is_call_untimed) && event->type.op == IO_READ)
		waits_end_call(waits, thread);
	thread->dev = event->dev;
	thread->submitted_ns = event->time_ns;
}

static void wake(struct thread *thread)
{
	thread->is_asleep = thread->told_long = thread->is_swap = thread->is_paused = false;
	thread->own.span.end_ns = 0;
	wait_segments_clear(&thread->own.segments);
}

static void end_sleep(struct waits *waits, struct thread *thread, const struct io_event *event)
{
	struct thread_stretch sleep = {
		.span = { thread->asleep_ns,
			  thread->asleep_ns + min_u64(event->sleep.asleep_ns, event->sleep.age_ns) }
	};
	bool has_own_io = thread->own.segments.count;
	struct wait_segment cpu = wait_segment_in(WHERE_CPU, (struct io_dev){ 0 }, 0);
	struct io_wait wait;

	if (thread->reason == SLEEP_UNRELATED && !thread->is_paused && !thread->error &&
	    !thread->told_long)
		return;
	if (has_own_io)
		sleep.span.start_ns = thread->own.span.start_ns;
	if (thread->is_paused)
		wait_segments_add(&sleep.segments, wait_segment_in(WHERE_DIRTY_PAGES, thread->dev,
								   span_length_ns(sleep.span)));
	else
		waits_split_sleep(waits, thread, event, sleep.span, &sleep.segments);
	if (thread->submitted_ns)
		thread->submitted_ns = event->time_ns;
	/* Nothing ties it to storage, unless its stack did, or no stack could have. */
	if (2 * sleep.segments.total_ns < span_length_ns(sleep.span) &&
	    thread->reason == SLEEP_UNKNOWN && !has_own_io && !thread->told_long &&
	    ((waits->info->features & TRACE_SLEEP_REASONS) || !io_dev_key(thread->dev)))
		return;
	if (event->sleep.state & SLEEP_RAN) {
		cpu.ns = sub_or_zero(event->time_ns, sleep.span.end_ns);
		cpu.behind_pid = (uint32_t)event->sleep.runner_pid;
		wait_segments_add(&sleep.segments, cpu);
		sleep.span.end_ns += cpu.ns;
	}
	thread_remember(thread, sleep.span, &sleep.segments);
	if (thread->is_paused)
		return;
	if (waits_is_in_call(waits, thread, thread->asleep_ns)) {
		add_to_call(thread, sleep.span, &sleep.segments);
		return;
	}
	wait = thread_wait(thread,
			   has_own_io && sleep.segments.list[0].where != WHERE_MEMORY ? WAIT_IO :
											WAIT_SLEEP,
			   &sleep);
	waits_end_call(waits, thread);
	waits_deliver(waits, thread, &wait, NULL);
}

static void on_sleep(struct waits *waits, const struct io_event *event)
{
	struct thread *thread = threads_get(&waits->threads, &event->task, waits->err);
	uint64_t reason = event->sleep.state & SLEEP_REASON_MASK;
	uint64_t since_ns = sub_or_zero(event->time_ns, event->sleep.age_ns);

	if (!thread)
		return;
	if (thread->is_asleep && thread->asleep_ns != since_ns)
		wake(thread);
	thread->is_asleep = true;
	thread->asleep_ns = since_ns;
	thread->reason = reason < SLEEP_REASONS ? (enum sleep_reason)reason : SLEEP_UNKNOWN;
	if (io_dev_key(event->dev))
		thread->dev = event->dev;
	if (!(event->sleep.state & SLEEP_ENDED))
		return;
	end_sleep(waits, thread, event);
	wake(thread);
}

static void begin_untimed_call(struct waits *waits, const struct io_event *event)
{
	struct thread *thread = threads_get(&waits->threads, &event->task, waits->err);

	if (!thread || syncs_has_call(waits->syncs, event->task.tid))
		return;
	waits_end_call(waits, thread);
	thread->has_call = thread->is_call_untimed = true;
	thread->call.span = (struct span){ event->time_ns, event->time_ns };
	wait_segments_clear(&thread->call.segments);
	if (io_dev_key(event->dev))
		thread->dev = event->dev;
}

static void on_task_event(struct waits *waits, const struct io_event *event)
{
	struct thread *thread = threads_get(&waits->threads, &event->task, waits->err);

	if (thread && event->kind == IO_EVENT_DIRTY_PAUSE)
		thread->is_paused = (int64_t)event->dirty_pause.sleep_ms > 0;
	else if (thread && event->dev.major)
		thread->dev = event->dev;
}

void waits_event(struct waits *waits, const struct io_event *event)
{
	uint64_t now_ns = waits->dispatch->now_ns;

	if (event->kind == IO_EVENT_SLEEP) {
		on_sleep(waits, event);
	} else if (event->kind == IO_EVENT_SWITCH_STORM) {
		waits->is_storm = event->storm.is_on;
		waits->sees_sleeps_since_ns = now_ns;
	} else if (event->kind == IO_EVENT_CGROUP_LIMIT) {
		if (!is_limited(waits, event->dev))
			waits->limited[waits->limited_count < LIMITED_DEVICES_MAX ?
					       waits->limited_count++ :
					       0] = event->dev;
	} else if (event->kind == IO_EVENT_LOST) {
		threads_free(&waits->threads);
		waits->sees_sleeps_since_ns = max_u64(now_ns, event->loss.until_ns);
	} else if (io_event_is(event->kind, EVENT_IS_MARK)) {
		if (now_ns >= waits->review_ns)
			waits_review(waits, now_ns);
		waits->review_ns =
			now_ns >= waits->review_ns ? now_ns + REVIEW_NS : waits->review_ns;
	} else if (!waits_see_sleeps(waits)) {
		return;
	} else if (event->kind == IO_EVENT_XFS_SYNC || event->kind == IO_EVENT_BTRFS_SYNC) {
		begin_untimed_call(waits, event);
	} else {
		on_task_event(waits, event);
	}
}

/* From the block I/O that ran during it, where its sleeps are not known. */
static void split_sync(const struct waits *waits, const struct io_sync *sync,
		       struct wait_segments *segments)
{
	struct io_dev disk = device_table_disk_of(&waits->info->devices, sync->dev);

	*segments = sync->io;
	wait_segments_add(segments, wait_segment_in(WHERE_DEVICE, disk, sync->beside_writes_ns));
	if (sync->has_parts)
		wait_segments_add(segments, wait_segment_in(WHERE_FILESYSTEM, sync->dev,
							    io_sync_without_io_ns(sync)));
}

void waits_add_sync(struct waits *waits, const struct io_sync *sync, enum wait_state state,
		    struct sink *only)
{
	struct thread *thread = threads_get(&waits->threads, &sync->task, waits->err);
	struct wait_segments segments = { 0 };
	struct io_wait wait = { .task = thread ? &thread->task : &sync->task,
				.span = { sync->start_ns, sync->end_ns },
				.kind = WAIT_SYNC,
				.state = state,
				.via = sync->dev,
				.error = thread ? thread->error : 0,
				.is_blocked = true,
				.segments = &segments };
	struct wait_segments slept = { 0 };

	if (thread && thread->has_call && thread->call.span.end_ns > sync->start_ns)
		slept = thread->call.segments;
	if (thread && thread->is_asleep && state != WAIT_ENDED)
		waits_add_open_sleep(waits, thread, &slept);
	if (!thread || !waits_see_sleeps(waits) || sync->start_ns < waits->sees_sleeps_since_ns)
		split_sync(waits, sync, &segments);
	/* Where some sleeps may be missing, the rest can still account for more than the I/O does.
	 */
	if (slept.total_ns > segments.total_ns && !(segments.total_ns && sync->has_parts)) {
		wait_segments_clear(&segments);
		/* These reach back to I/O that it submitted before the call. */
		wait_segments_add_share(&segments, &slept, io_sync_length_ns(sync), slept.total_ns);
	}
	waits_deliver(waits, thread, &wait, only);
	if (thread && state == WAIT_ENDED) {
		thread->has_call = thread->is_call_untimed = false;
		thread->error = 0;
	}
}

/* It is told late, after waits that followed it. So its thread's count is left alone. */
void waits_add_dirty_pause(struct waits *waits, const struct io_task *task, struct io_dev dev,
			   struct span span, struct sink *only)
{
	struct wait_segments segments = { 0 };
	struct io_wait wait = { .task = task,
				.span = span,
				.kind = WAIT_DIRTY_PAUSE,
				.state = only ? WAIT_OPEN : WAIT_ENDED,
				.via = dev,
				.is_blocked = true,
				.segments = &segments };

	wait_segments_add(&segments, wait_segment_in(WHERE_DIRTY_PAGES, dev, span_length_ns(span)));
	waits_deliver(waits, NULL, &wait, only);
}
