/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds what a thread slept for, by the order that waits.h gives. */
#include "track/wait/filesystems.h"
#include "track/wait/waits.h"

/* A worker passes a completion on within this time, or an eighth of the sleep. */
#define RELAY_NS (2 * NS_PER_MS)
#define RELAY_SHARE 8

static bool is_application(const struct waits *waits, uint32_t pid)
{
	const struct io_cause *process = causes_find_process(waits->causes, pid);

	return process && !process->is_kernel_thread;
}

/* In these, whoever runs at the waking merely happened to free a tag, a page or the like. */
static bool can_be_behind_waker(enum sleep_reason reason)
{
	enum where where = sleep_table[reason].where;

	return where == WHERE_UNKNOWN ||
	       (where == WHERE_FILESYSTEM && reason != SLEEP_FROZEN && reason != SLEEP_NETWORK);
}

/* What a fellow victim passes on stays behind the process that held that one up. */
static void add_behind(struct wait_segments *segments, struct wait_segment segment,
		       const struct thread *thread, uint32_t holder_pid)
{
	if (segment.where == WHERE_CPU || !segment.behind_pid)
		segment.behind_pid = holder_pid;
	if (segment.where == WHERE_MEMORY || segment.where == WHERE_CPU)
		segment.root = segment.where;
	if (segment.behind_pid == thread->task.pid && segment.root != WHERE_UNKNOWN)
		segment.behind_pid = 0;
	segment.where = segment.behind_pid ? WHERE_LOCK : segment.root;
	if (segment.behind_pid && thread->reason != SLEEP_UNKNOWN && segment.reason != SLEEP_FROZEN)
		segment.reason = thread->reason;
	wait_segments_add(segments, segment);
}

/* Returns whether the waker accounts for all of the span, as the holder of a lock does. */
static bool add_waker(const struct waits *waits, const struct thread *thread,
		      const struct io_event *end, struct span span, struct wait_segments *segments)
{
	const struct thread *waker = threads_find(&waits->threads, (uint32_t)end->sleep.waker_tid);
	uint32_t pid = (uint32_t)end->sleep.waker_pid;
	uint32_t holder_pid = is_application(waits, pid) ? pid : 0;
	struct wait_segments its;
	struct wait_segment rest;

	wait_segments_clear(&its);
	if (waker)
		thread_recall(waker, span, &its);
	wait_segments_add(
		&its, wait_segment_in(WHERE_CPU, thread->dev,
				      min_u64(holder_pid && thread->reason != SLEEP_UNKNOWN ?
						      end->sleep.waker_cpu_ns :
						      0,
					      sub_or_zero(span_length_ns(span), its.total_ns))));
	/* Without a stack, only the holder's own I/O ties a lock to storage. */
	if (holder_pid && thread->reason == SLEEP_UNKNOWN &&
	    2 * its.total_ns < span_length_ns(span))
		return false;
	for (uint32_t i = 0; i < its.count; i++)
		add_behind(segments, its.list[i], thread, holder_pid);
	segments->in_disk_ns = max_u64(segments->in_disk_ns, its.in_disk_ns);
	rest = wait_segment_in(WHERE_UNKNOWN, thread->dev,
			       sub_or_zero(span_length_ns(span), its.total_ns));
	if (holder_pid && io_dev_key(thread->dev))
		add_behind(segments, rest, thread, holder_pid);
	return holder_pid;
}

/* Of the I/O that ended just before the waking, on that device if one is given, that which began
 * first. */
static const struct recent_io *find_recent(const struct waits *waits, struct io_dev dev,
					   struct span span)
{
	uint64_t since_ns =
		sub_or_zero(span.end_ns, max_u64(RELAY_NS, span_length_ns(span) / RELAY_SHARE));
	const struct recent_io *best = NULL;

	for (const struct recent_io *io = waits->recent; io < waits->recent + RECENT_IO_MAX; io++) {
		if (io->stages.span.end_ns <= max_u64(since_ns, span.start_ns) ||
		    io->stages.span.end_ns > span.end_ns ||
		    (io_dev_key(dev) && !device_table_meet(&waits->info->devices, dev, io->dev)))
			continue;
		/* The throttle's worker hides for how long, so it may be the whole sleep. */
		if (!best ||
		    (io->was_throttled != best->was_throttled ?
			     io->was_throttled && io->stages.span.end_ns + RELAY_NS >= span.end_ns :
			     io->stages.span.start_ns < best->stages.span.start_ns))
			best = io;
	}
	return best;
}

/* Adds at most "most_ns". Returns the device of that I/O, or 0,0. */
static struct io_dev add_recent(const struct waits *waits, const struct thread *thread,
				struct span span, uint64_t most_ns, struct wait_segments *segments)
{
	const struct recent_io *io = find_recent(waits,
						 sleep_table[thread->reason].where == WHERE_MEMORY ?
							 (struct io_dev){ 0 } :
							 thread->dev,
						 span);
	struct wait_segment held;

	/* A thread of no known device has likely used one that is not traced. */
	if (!io || (!io_dev_key(thread->dev) && !io->was_throttled &&
		    any_device_is_chosen(&waits->info->devices)))
		return (struct io_dev){ 0 };
	span.start_ns = span.end_ns - most_ns;
	if (io->was_throttled) {
		held = wait_segment_in(WHERE_CGROUP, io->dev,
				       sub_or_zero(io->stages.span.start_ns, span.start_ns));
		add_behind(segments, held, thread, io->cause_pid);
	}
	io_stages_add_to(&io->stages, span, segments);
	return io->dev;
}

/* A thread that wakes before any of its bio has ended was waiting to get that into the queue. */
static bool waited_for_admission(const struct waits *waits, const struct thread *thread,
				 struct span span)
{
	const struct device *device = device_table_find(&waits->info->devices, thread->dev);

	if (thread->reason != SLEEP_UNKNOWN)
		return thread->reason == SLEEP_TAG;
	return thread->submitted_ns && span.start_ns < thread->submitted_ns + RELAY_NS && device &&
	       !device->stacked;
}

static bool is_short_of_memory(const struct thread *thread)
{
	bool reads = !thread->own.segments.count || thread->op == IO_READ;

	if (thread->reason == SLEEP_SWAP || thread->reason == SLEEP_REFAULT)
		return reads;
	return sleep_table[thread->reason].where == WHERE_MEMORY || (thread->is_swap && reads);
}

/* All of it is then the shortage's, whichever device brought the page back. */
static void give_to_memory(const struct thread *thread, uint64_t length_ns,
			   struct wait_segments *segments)
{
	struct wait_segment memory = wait_segment_in(WHERE_MEMORY, (struct io_dev){ 0 }, 0);

	for (uint32_t i = 0; i < segments->count; i++) {
		if (segments->list[i].ns > memory.ns && segments->list[i].root <= WHERE_CGROUP)
			memory = segments->list[i];
	}
	memory.ns = length_ns;
	memory.where = WHERE_MEMORY;
	memory.behind_pid = 0;
	memory.reason =
		sleep_table[thread->reason].where == WHERE_MEMORY ? thread->reason : SLEEP_SWAP;
	segments->count = 0;
	segments->total_ns = 0;
	wait_segments_add(segments, memory);
}

void waits_split_sleep(const struct waits *waits, const struct thread *thread,
		       const struct io_event *end, struct span span, struct wait_segments *segments)
{
	struct span rest = { max_u64(span.start_ns, thread->own.span.end_ns), span.end_ns };
	enum where where = sleep_table[thread->reason].where;
	struct io_dev dev = thread->dev;
	struct wait_segment last;

	/* Some of its I/O may have ended only after the waking, while it waited for a CPU. */
	wait_segments_clear(segments);
	wait_segments_add_share(segments, &thread->own.segments, span_length_ns(span),
				thread->own.segments.total_ns);
	if (!segments->count && waited_for_admission(waits, thread, span)) {
		where = WHERE_ADMISSION;
		dev = device_table_disk_of(&waits->info->devices, dev);
	} else if (can_be_behind_waker(thread->reason) || where == WHERE_MEMORY) {
		bool is_held = end && end->sleep.waker_tid &&
			       add_waker(waits, thread, end, rest, segments);
		uint64_t left_ns = min_u64(sub_or_zero(span_length_ns(span), segments->total_ns),
					   span_length_ns(rest));
		/* Its own I/O woke it, if that ended last. */
		bool is_done = is_held || !end ||
			       (thread->own.segments.count &&
				left_ns < span_length_ns(span) / RELAY_SHARE);
		struct io_dev recent = is_done ? (struct io_dev){ 0 } :
						 add_recent(waits, thread, rest, left_ns, segments);

		if (!io_dev_key(dev))
			dev = recent;
	} else if (end && !io_dev_key(dev)) {
		/* Whoever thaws a file system writes its superblock. */
		const struct thread *waker =
			threads_find(&waits->threads, (uint32_t)end->sleep.waker_tid);

		dev = waker && thread->reason == SLEEP_FROZEN ? waker->dev : dev;
	}
	if (is_short_of_memory(thread)) {
		give_to_memory(thread, span_length_ns(span), segments);
		return;
	}
	if (where == WHERE_MEMORY || (where == WHERE_UNKNOWN && !io_dev_key(dev)))
		return;
	last = wait_segment_in(where, thread->reason == SLEEP_NETWORK ? (struct io_dev){ 0 } : dev,
			       sub_or_zero(span_length_ns(span), segments->total_ns));
	last.reason = thread->reason;
	if (where != WHERE_UNKNOWN)
		wait_segments_add(segments, last);
}
