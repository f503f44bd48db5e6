/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/disk/backlog.h"

#include <stdlib.h>
#include <string.h>

#include "diagnose/thresholds.h"
#include "model/sink.h"

/* A hindered request waited if it took so many times its baseline. */
#define WAIT_FACTOR 3
/* An interval counts if its requests averaged so many times, or if most waited for a second. */
#define LONG_WAIT_FACTOR 10
/* An interval needs so many completions, as well as WINDOW_NS. */
#define INTERVAL_REQUESTS 16

static struct work busier_work(struct work a, struct work b)
{
	return a.amount[BY_REQUESTS] > b.amount[BY_REQUESTS] ? a : b;
}

static bool was_held(const struct backlog *backlog, enum measure measure)
{
	return 2 * backlog->bypassed.amount[measure] < backlog->open.interval.work.amount[measure];
}

static bool allocate_intervals(struct backlog *backlog)
{
	if (!backlog->kept)
		backlog->kept = calloc(BACKLOG_INTERVALS, sizeof(*backlog->kept));
	backlog->out_of_memory |= !backlog->kept;
	return backlog->kept;
}

/* An interval that is dropped leaves its "before" to the next, so that no step down is lost. */
static void keep_open_interval(struct backlog *backlog)
{
	struct backlog_interval *kept = backlog->kept, *next = &kept[backlog->count];
	const struct tally *open = &backlog->open;

	backlog->least_bytes = backlog->seen ? min_u64(backlog->least_bytes, open->least_bytes) :
					       open->least_bytes;
	backlog->most_bytes = max_u64(backlog->most_bytes, open->most_bytes);
	next->interval = open->interval;
	next->total_ns = open->total_ns;
	next->held[BY_REQUESTS] = was_held(backlog, BY_REQUESTS);
	next->held[BY_BYTES] = was_held(backlog, BY_BYTES);
	next->before = busier_work(next->before, backlog->open_before);
	if (++backlog->seen % (UINT64_C(1) << backlog->thinning))
		return;
	if (++backlog->count == BACKLOG_INTERVALS) {
		backlog->count /= 2;
		backlog->thinning++;
		for (size_t i = 0; i < backlog->count; i++) {
			struct work before =
				busier_work(kept[2 * i].before, kept[2 * i + 1].before);

			kept[i] = kept[2 * i + 1];
			kept[i].before = before;
		}
	}
	kept[backlog->count].before = (struct work){ 0 };
}

void backlog_break(struct backlog *backlog)
{
	backlog->active = false;
}

void backlog_keep_latest(struct backlog *backlog, uint32_t count)
{
	if (backlog->count <= count)
		return;
	/* The one after the last may already have its "before". */
	memmove(backlog->kept, backlog->kept + (backlog->count - count),
		(count + 1) * sizeof(*backlog->kept));
	backlog->count = count;
	backlog->thinning = 0;
}

void backlog_free(struct backlog *backlog)
{
	free(backlog->kept);
}

static void tally_add(struct tally *sum, const struct tally *tally)
{
	sum->least_bytes = sum->interval.work.amount[BY_REQUESTS] ?
				   min_u64(sum->least_bytes, tally->least_bytes) :
				   tally->least_bytes;
	sum->most_bytes = max_u64(sum->most_bytes, tally->most_bytes);
	sum->total_ns += tally->total_ns;
	sum->baseline_ns += tally->baseline_ns;
	interval_add(&sum->interval, &tally->interval);
}

/* Among mixed sizes, one large request more or less must not decide the rate of bytes. */
static bool is_long_enough(const struct tally *tally)
{
	const struct interval *interval = &tally->interval;

	return interval->length_ns >= WINDOW_NS &&
	       interval->work.amount[BY_REQUESTS] >= INTERVAL_REQUESTS &&
	       (interval->work.amount[BY_BYTES] >= INTERVAL_REQUESTS * tally->most_bytes ||
		interval->length_ns >= STUCK_NS);
}

/* A device with a long tail always has some slow request, without holding the load back. */
static bool held_load_back(const struct backlog *backlog)
{
	if (!was_held(backlog, BY_REQUESTS) && !was_held(backlog, BY_BYTES))
		return false;
	return backlog->open.total_ns >= LONG_WAIT_FACTOR * backlog->open.baseline_ns ||
	       (backlog->last_wait_ns >= backlog->start_ns + STUCK_NS &&
		4 * backlog->waits >= 3 * backlog->open.interval.work.amount[BY_REQUESTS]);
}

static void open_interval(struct backlog *backlog)
{
	backlog->open = (struct tally){ 0 };
	backlog->open_before = backlog->throughput.recent;
	backlog->waits = 0;
	backlog->bypassed = (struct work){ 0 };
}

static void continue_backlog(struct backlog *backlog, const struct tally *waited)
{
	const struct tally *others = &backlog->since_wait;

	/*
	 * A throttle that refills in steps lets many requests through just after a wait, and then
	 * none. Only those that are spread over the time until the next have bypassed it.
	 */
	if (backlog->since_wait_ns >
	    others->interval.work.amount[BY_REQUESTS] * (waited->interval.length_ns / 3))
		work_add(&backlog->bypassed, others->interval.work);
	if (others->interval.work.amount[BY_REQUESTS])
		tally_add(&backlog->open, others);
	tally_add(&backlog->open, waited);
	backlog->waits++;
	if (!is_long_enough(&backlog->open))
		return;
	if (held_load_back(backlog) && allocate_intervals(backlog))
		keep_open_interval(backlog);
	open_interval(backlog);
}

static void start_backlog(struct backlog *backlog, const struct tally *waited)
{
	interval_add(&backlog->quiet, &backlog->since_wait.interval);
	interval_add(&backlog->quiet, &waited->interval);
	backlog->active = true;
	backlog->start_ns = backlog->last_wait_ns;
	open_interval(backlog);
}

/* The baseline of a size that never ran alone may include a wait, so its neighbours tell better. */
static bool shared_a_wait(const struct backlog *backlog, uint64_t done_ns, uint64_t total_ns)
{
	return done_ns < backlog->sure_wait_end_ns + total_ns &&
	       total_ns >= backlog->sure_wait_ns - backlog->sure_wait_ns / 4;
}

void backlog_add(struct backlog *backlog, uint64_t done_ns, uint64_t total_ns, uint64_t bytes,
		 uint64_t baseline_ns, bool hindered)
{
	struct tally request = {
		.interval.work.amount = { [BY_REQUESTS] = 1, [BY_BYTES] = bytes },
		.total_ns = total_ns,
		.baseline_ns = baseline_ns,
		.least_bytes = bytes,
		.most_bytes = bytes,
	};
	uint64_t gap_ns;

	throughput_add(&backlog->throughput, done_ns, request.interval.work);
	if (unlikely(!backlog->last_wait_ns))
		backlog->last_wait_ns = done_ns;
	gap_ns = sub_or_zero(done_ns, backlog->last_wait_ns);
	if (hindered && total_ns >= WAIT_FACTOR * baseline_ns) {
		backlog->sure_wait_ns = total_ns;
		backlog->sure_wait_end_ns = done_ns;
	} else if (!hindered || !backlog->active || !shared_a_wait(backlog, done_ns, total_ns)) {
		tally_add(&backlog->since_wait, &request);
		backlog->since_wait_ns += gap_ns;
		return;
	}
	request.interval.length_ns = gap_ns;
	backlog->last_wait_ns = done_ns;
	if (backlog->active && gap_ns <= total_ns + total_ns / 4)
		continue_backlog(backlog, &request);
	else
		start_backlog(backlog, &request);
	backlog->since_wait = (struct tally){ 0 };
	backlog->since_wait_ns = 0;
}
