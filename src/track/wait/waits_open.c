/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells of the waits that still go on. */
#include "track/wait/syncs.h"
#include "track/wait/waits_internal.h"

/* Nobody is known to hold a lock until it is let go, unless only one other is in I/O there. */
static uint32_t guess_holder(const struct waits *waits, const struct thread *thread)
{
	uint32_t pid = 0;

	for (uint32_t i = 0; thread->reason == SLEEP_INODE_LOCK && i < waits->threads.count; i++) {
		const struct thread *other = waits->threads.all[i];
		const struct io_cause *process =
			causes_find_process(waits->causes, other->task.pid);

		if (!other->is_asleep || other->reason == SLEEP_INODE_LOCK ||
		    other->reason == SLEEP_UNRELATED || !io_dev_equal(other->dev, thread->dev) ||
		    !process || process->is_kernel_thread)
			continue;
		if (pid && pid != other->task.pid)
			return 0;
		pid = other->task.pid;
	}
	return pid;
}

/* Adds the sleep so far. */
void waits_add_open_sleep(const struct waits *waits, const struct thread *thread,
			  struct wait_segments *segments)
{
	struct span span = { thread->own.segments.count ? thread->own.span.start_ns :
							  thread->asleep_ns,
			     waits->dispatch->now_ns };
	uint32_t holder_pid = guess_holder(waits, thread);
	struct wait_segments sleep;

	waits_split_sleep(waits, thread, NULL, span, &sleep);
	for (uint32_t i = 0; thread->reason == SLEEP_INODE_LOCK && i < sleep.count; i++) {
		if (sleep.list[i].where != WHERE_FILESYSTEM)
			continue;
		sleep.list[i].where = WHERE_LOCK;
		sleep.list[i].behind_pid = holder_pid;
	}
	wait_segments_add_share(segments, &sleep, 1, 1);
}

static void tell_open_sleep(struct waits *waits, struct thread *thread, enum wait_state state,
			    struct sink *only)
{
	struct thread_stretch sleep = { .span = { thread->asleep_ns, waits->dispatch->now_ns } };
	struct io_wait wait;

	if (thread->own.segments.count)
		sleep.span.start_ns = thread->own.span.start_ns;
	waits_add_open_sleep(waits, thread, &sleep.segments);
	wait = thread_wait(thread, WAIT_SLEEP, &sleep);
	wait.state = state;
	waits_deliver(waits, thread, &wait, only);
}

static bool is_in_long_sleep(const struct waits *waits, const struct thread *thread)
{
	return thread->is_asleep && waits->dispatch->now_ns > thread->asleep_ns + STUCK_NS &&
	       !thread->is_paused && thread->reason != SLEEP_UNRELATED &&
	       (thread->reason != SLEEP_UNKNOWN || io_dev_key(thread->dev)) &&
	       !syncs_has_call(waits->syncs, thread->task.tid);
}

void waits_review(struct waits *waits, uint64_t now_ns)
{
	for (uint32_t i = 0; i < waits->threads.count; i++) {
		struct thread *thread = waits->threads.all[i];

		if (!thread->told_long && is_in_long_sleep(waits, thread)) {
			thread->told_long = true;
			tell_open_sleep(waits, thread, WAIT_LONG, NULL);
		}
		if (thread->has_call && !thread->is_asleep &&
		    !waits_is_in_call(waits, thread, sub_or_zero(now_ns, REVIEW_NS)))
			waits_end_call(waits, thread);
	}
}

void waits_begin_stock(struct waits *waits)
{
	waits->stock_serial++;
	waits_review(waits, waits->dispatch->now_ns + REVIEW_NS);
}

void waits_add_stuck(struct waits *waits, const struct io_request *request, struct sink *only)
{
	const struct io_bio *bio = request->oldest_bio;
	const struct device *device = device_table_find(&waits->info->devices, request->dev);
	uint64_t now_ns = waits->dispatch->now_ns;
	struct io_request so_far = *request;
	struct wait_segments segments = { 0 };
	struct ended_io io;
	struct io_wait wait;

	so_far.latency_ns = sub_or_zero(now_ns, request->issued_ns);
	so_far.error = 0;
	ended_io_of_request(&io, &so_far, bio);
	if (device && device->stacked && request->created_ns == now_ns)
		io.stages.list[io.stages.count - 1].where = WHERE_STACK;
	io_stages_add_to(&io.stages, io.stages.span, &segments);
	wait = (struct io_wait){ .task = io.submitter,
				 .span = io.stages.span,
				 .state = WAIT_OPEN,
				 .op = request->type.op,
				 .via = request->dev,
				 .is_blocked =
					 io_type_is_awaited(io.type) || !waits_see_sleeps(waits),
				 .was_issued = request->issued_ns < now_ns,
				 .segments = &segments };
	waits_deliver(waits, threads_get(&waits->threads, io.submitter, waits->err), &wait, only);
}

void waits_end_stock(struct waits *waits, struct sink *only)
{
	for (uint32_t i = 0; i < waits->threads.count; i++) {
		struct thread *thread = waits->threads.all[i];

		if (thread->stock_serial != waits->stock_serial && is_in_long_sleep(waits, thread))
			tell_open_sleep(waits, thread, WAIT_OPEN, only);
	}
}
