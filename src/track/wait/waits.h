/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Makes the waits that threads felt (model/wait/wait.h), of their sleeps, their syncs and their
 * I/O.
 *
 * A sleep goes, in this order, to the thread's own I/O that ended during it; to what its waker
 * waited for meanwhile, which is a lock if that is another process; to other I/O that ended just
 * before it; and to the layer that its stack shows. See sleep_segments.c.
 *
 * I/O that ends while its thread is awake is a wait by itself, as with libaio. So is all I/O, in a
 * trace that has no sleeps.
 */
#ifndef BLKSNOOP_TRACK_WAIT_WAITS_H
#define BLKSNOOP_TRACK_WAIT_WAITS_H

#include "model/wait/sync.h"
#include "track/dispatch.h"
#include "track/origin/causes.h"
#include "track/selection.h"
#include "track/wait/ended_io.h"
#include "track/wait/threads.h"

#define RECENT_IO_MAX 32
#define LIMITED_DEVICES_MAX 64

struct recent_io {
	struct io_stages stages;
	struct io_dev dev; /* that it was submitted to */
	uint32_t cause_pid;
	bool was_throttled; /* a cgroup's limit let it go just before its first stage */
};

struct syncs;

/* The caller sets the first six members of a zeroed struct. */
struct waits {
	struct dispatch *dispatch;
	const struct selection *selection;
	const struct causes *causes;
	const struct syncs *syncs;
	const struct trace_info *info;
	struct error *err;

	struct threads threads;
	struct recent_io recent[RECENT_IO_MAX]; /* a ring; a quick one gives way to the next */
	uint32_t recent_at;
	struct io_dev limited[LIMITED_DEVICES_MAX]; /* on which some cgroup has a limit */
	uint32_t limited_count;
	bool is_storm;
	uint64_t sees_sleeps_since_ns; /* all of them, as far as sleeps are traced */
	uint64_t review_ns, stock_serial;
};

/* Takes marks, the events of TRACE_SLEEPS and TRACE_LIMITS, and the starts of syncs and pauses. */
void waits_event(struct waits *waits, const struct io_event *event);
void waits_bio_queued(struct waits *waits, const struct io_event *event);
void waits_io_ended(struct waits *waits, const struct ended_io *io);
/* "only" is the sink that an open one is for; else NULL. */
void waits_add_sync(struct waits *waits, const struct io_sync *sync, enum wait_state state,
		    struct sink *only);
void waits_add_dirty_pause(struct waits *waits, const struct io_task *task, struct io_dev dev,
			   struct span span, struct sink *only);

/* To tell a sink what is open: the first, then its stuck requests and syncs, then the last. */
void waits_begin_stock(struct waits *waits);
void waits_add_stuck(struct waits *waits, const struct io_request *request, struct sink *only);
void waits_end_stock(struct waits *waits, struct sink *only);

/* In sleep_segments.c. Splits the thread's sleep, which began at span.start_ns, up to its waking.
 */
void waits_split_sleep(const struct waits *waits, const struct thread *thread,
		       const struct io_event *end, struct span span,
		       struct wait_segments *segments);

static inline bool waits_see_sleeps(const struct waits *waits)
{
	return (waits->info->features & TRACE_SLEEPS) && !waits->is_storm;
}

#endif
