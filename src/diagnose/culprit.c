/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/culprit.h"

#include <string.h>

#define FIRST_LEVEL_NS (4 * NS_PER_MS)
#define SILENCE_NS (10 * NS_PER_MS)

/* blksnoop-report(8) states these. */
#define LEAST_REQUESTS 4
#define SLOWED_FACTOR 4
#define SINGLED_OUT_FACTOR 16
#define CULPRIT_SHARE 0.5
#define NAMESAKE_SHARE 0.9
#define CACHE_LOOKBACK_FACTOR 5
#define CACHE_LEAST_BYTES_PER_S (32 * MIB)

static void add_flush(struct activity *activity, const struct io_request *flush)
{
	activity->next_flush.span = (struct span){ flush->issued_ns, flush->done_ns };
	if (flush->latency_ns >= SILENCE_NS)
		activity->long_flush = activity->next_flush;
	activity->next_flush = (struct cache_flush){ .previous_ns = flush->issued_ns };
}

void activity_add(struct activity *activity, const struct io_request *request)
{
	struct activity_mark *now = &activity->now;
	uint64_t gap_ns = sub_or_zero(request->done_ns, now->time_ns);

	if (unlikely(gap_ns >= SILENCE_NS))
		spans_add(&activity->silent, (struct span){ now->time_ns, request->done_ns });
	if (request->type.op == IO_WRITE)
		activity->next_flush.cached_bytes += request->bytes;
	else if (request->type.op == IO_FLUSH)
		add_flush(activity, request);
	now->time_ns += gap_ns;
	now->requests++;
	now->device_ns += request->latency_ns;
	now->filled_ns += min_u64(request->latency_ns, gap_ns);
	for (uint32_t level = 0; level < ACTIVITY_LEVELS; level++) {
		struct activity_mark *marks = activity->marks[level];

		if (now->time_ns - marks[0].time_ns < FIRST_LEVEL_NS << level)
			break;
		marks[1] = marks[0];
		marks[0] = *now;
	}
}

/* The totals from the earliest mark that is not before this time. */
static struct activity_mark activity_since(const struct activity *activity, uint64_t since_ns)
{
	const struct activity_mark *now = &activity->now, *from = now;

	for (uint32_t level = 0; level < ACTIVITY_LEVELS; level++) {
		for (uint32_t age = 0; age < 2; age++) {
			const struct activity_mark *mark = &activity->marks[level][age];

			if (mark->time_ns >= since_ns && mark->time_ns < from->time_ns)
				from = mark;
		}
	}
	return (struct activity_mark){ now->time_ns - from->time_ns, now->requests - from->requests,
				       now->device_ns - from->device_ns,
				       now->filled_ns - from->filled_ns };
}

/* Whether it did far less, in requests and in bytes, than in its best second. */
static bool has_slowed(const struct profile *profile, const struct name_tally *done,
		       uint64_t length_ns)
{
	const struct work *best = &profile->backlog.throughput.most[0];
	double scale = SLOWED_FACTOR * 1e9 / (double)length_ns;

	return (double)done->requests * scale < (double)best->amount[BY_REQUESTS] &&
	       (double)done->bytes * scale < (double)best->amount[BY_BYTES];
}

static double share_of(const struct load_share *top)
{
	return load_score(top->requests.part, top->requests.whole, top->bytes.part,
			  top->bytes.whole) /
	       2;
}

/* By the names of the tasks that made the requests, which any trace has. */
static void share_by_owner(const struct name_tally *done, struct load_share *top)
{
	struct owner owner = name_tally_top(done);

	*top = (struct load_share){
		.cause.kind = owner.is_writeback ? CAUSE_WRITEBACK : CAUSE_PROCESS,
		.requests = { owner.requests, done->requests },
		.bytes = { owner.bytes, done->bytes },
		.op = IO_OTHER,
	};
	memcpy(top->cause.comm, owner.comm, sizeof(top->cause.comm));
}

static enum load_role role_of(const struct load_share *top, const struct wait *wait)
{
	const struct cause_name *cause = &top->cause;

	if (share_of(top) < CULPRIT_SHARE)
		return LOAD_UNKNOWN;
	if (cause->kind == CAUSE_WRITEBACK)
		return wait->waiter == WAITER_WRITEBACK ? LOAD_OWN : LOAD_OF_OTHER;
	if (cause->kind != CAUSE_PROCESS ||
	    waiter_kind_of(cause->comm, false) != WAITER_APPLICATION)
		return LOAD_UNKNOWN;
	if (cause->pid && cause->pid == wait->task.pid)
		return LOAD_OWN;
	/* Processes of one name are mostly the workers of one program. */
	if (!strcmp(cause->comm, wait->task.comm) &&
	    (!cause->pid || share_of(top) < NAMESAKE_SHARE))
		return LOAD_OWN;
	return LOAD_OF_OTHER;
}

static void name_load(struct profile *profile, const struct name_tally *done, uint64_t since_ns,
		      struct wait *wait, struct error *err)
{
	struct wait_load *load = &wait->load;

	load->role = LOAD_UNKNOWN;
	if (profile->causes.requests) {
		recent_load_since(&profile->recent, &profile->causes, since_ns, &load->top, err);
		load->role = role_of(&load->top, wait);
	}
	if (load->role != LOAD_UNKNOWN)
		return;
	/* No one process stands out, but many of one name may. */
	share_by_owner(done, &load->top);
	load->role = role_of(&load->top, wait);
}

/* A disk that empties its cache completes nothing, yet the load that filled it is the cause. */
static bool blame_cached_load(const struct cache_flush *flush, struct profile *profile,
			      struct wait *wait, struct error *err)
{
	uint64_t length_ns = span_length_ns(flush->span);
	uint64_t since_ns =
		max_u64(flush->previous_ns,
			sub_or_zero(flush->span.start_ns, CACHE_LOOKBACK_FACTOR * length_ns));
	const struct name_tally *done;

	if (2 * span_overlap_ns(flush->span, wait->span) <= wait_ns(wait))
		return false;
	done = history_since(&profile->stalls.history, since_ns, err);
	if (!done || (double)min_u64(done->bytes, flush->cached_bytes) * 1e9 <
			     (double)CACHE_LEAST_BYTES_PER_S * (double)length_ns)
		return false;
	name_load(profile, done, since_ns, wait, err);
	return true;
}

void culprit_find(const struct activity *activity, struct profile *profile, struct wait *wait,
		  struct error *err)
{
	struct activity_mark busy = activity_since(activity, wait->span.start_ns);
	uint64_t in_disk_ns = wait->device_ns;
	const struct name_tally *done;

	if (blame_cached_load(&activity->long_flush, profile, wait, err))
		return;
	wait->load.role = LOAD_NO_CAUSE;
	if (2 * busy.filled_ns <= busy.time_ns ||
	    2 * spans_longest_ns(&activity->silent, wait->span) > wait_ns(wait))
		return;
	done = history_since(&profile->stalls.history, wait->span.start_ns, err);
	if (!done || done->requests < LEAST_REQUESTS || has_slowed(profile, done, wait_ns(wait)))
		return;
	/* Where a load fills a disk, its own requests wait there too. */
	if (2 * in_disk_ns > wait_ns(wait) &&
	    sub_or_zero(busy.device_ns, in_disk_ns) / busy.requests <
		    in_disk_ns / SINGLED_OUT_FACTOR)
		wait->load.role = LOAD_UNKNOWN;
	else
		name_load(profile, done, wait->span.start_ns, wait, err);
}
