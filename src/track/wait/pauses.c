/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/wait/pauses.h"

#include "track/wait/filesystems.h"

/* A thread that has not slept again this long after it was due to wake has gone on. */
#define WOKEN_NS (250 * NS_PER_MS)
/* Within a write(), the copying between two sleeps takes less than this. */
#define COPYING_NS (50 * NS_PER_MS)
/* Longer than the kernel ever sleeps at once. */
#define SLEEP_MS_MAX 10000

/* A signal, or a change of the limits, may cut a sleep short. */
static void tell(const struct pauses *pauses, const struct paused_thread *thread, struct sink *only)
{
	struct span span = thread->span;

	span.end_ns = max_u64(min_u64(span.end_ns, pauses->dispatch->now_ns), span.start_ns);
	waits_add_dirty_pause(pauses->waits, &thread->task, thread->dev, span, only);
}

static void end_wait(struct pauses *pauses, struct paused_thread *thread)
{
	tell(pauses, thread, NULL);
	*thread = pauses->threads[--pauses->count];
}

static struct paused_thread *find_thread(struct pauses *pauses, uint32_t tid)
{
	for (uint32_t i = 0; i < pauses->count; i++) {
		if (pauses->threads[i].task.tid == tid)
			return &pauses->threads[i];
	}
	return NULL;
}

/* The event names a backing device: a disk's number, NFS's "0:45", or "btrfs-1". */
static bool find_disk(const struct io_event *event, struct io_dev *dev)
{
	*dev = event->dev;
	return dev->major || (io_dev_scan(event->text, dev) && dev->major);
}

static bool continues_wait(const struct paused_thread *thread, const struct io_event *event,
			   uint64_t held_ns)
{
	/* The kernel counts in jiffies, so a new visit may claim one, and an old one lack one. */
	if (held_ns > sub_or_zero(event->time_ns, thread->sleep_ns) / 2)
		return true;
	return event->dirty_pause.same_write &&
	       sub_or_zero(event->time_ns, thread->span.end_ns) < COPYING_NS;
}

static void on_sleep(struct pauses *pauses, const struct io_event *event)
{
	struct paused_thread *thread = find_thread(pauses, event->task.tid);
	uint64_t now_ns = event->time_ns;
	uint64_t held_ns = min_u64(event->dirty_pause.held_ms, now_ns / NS_PER_MS) * NS_PER_MS;
	struct io_dev dev;

	/* A negative length is credit for time that the task spent elsewhere. */
	if (!event->dirty_pause.sleep_ms || event->dirty_pause.sleep_ms > SLEEP_MS_MAX ||
	    !find_disk(event, &dev) || !selection_has_pid(pauses->selection, event->task.pid) ||
	    !selection_has_cause(pauses->selection, causes_of_task(pauses->causes, &event->task)) ||
	    !meets_chosen_device(&pauses->info->devices, dev))
		return;
	if (!thread || !continues_wait(thread, event, held_ns) || !io_dev_equal(dev, thread->dev)) {
		if (thread || pauses->count == PAUSED_THREADS_MAX)
			end_wait(pauses, thread ? thread : &pauses->threads[0]);
		thread = &pauses->threads[pauses->count++];
		*thread = (struct paused_thread){ .task = event->task,
						  .dev = dev,
						  .span.start_ns = now_ns - held_ns };
	}
	thread->sleep_ns = now_ns;
	thread->span.end_ns = now_ns + event->dirty_pause.sleep_ms * NS_PER_MS;
}

void pauses_event(struct pauses *pauses, const struct io_event *event)
{
	if (event->kind == IO_EVENT_DIRTY_PAUSE)
		on_sleep(pauses, event);
	for (uint32_t i = pauses->count; io_event_is(event->kind, EVENT_IS_MARK) && i--;) {
		if (event->kind == IO_EVENT_LOST ||
		    pauses->dispatch->now_ns > pauses->threads[i].span.end_ns + WOKEN_NS)
			end_wait(pauses, &pauses->threads[i]);
	}
}

void pauses_take_stock(struct pauses *pauses, struct sink *sink)
{
	for (uint32_t i = pauses->count; i--;) {
		if (pauses->dispatch->now_ns >= pauses->threads[i].span.end_ns + COPYING_NS)
			end_wait(pauses, &pauses->threads[i]);
		else
			tell(pauses, &pauses->threads[i], sink);
	}
}
