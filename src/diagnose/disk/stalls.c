/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/disk/stalls.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "diagnose/thresholds.h"
#include "model/sink.h"

/* A request is slow at so many times its baseline. */
#define STALL_FACTOR 10

bool stall_is_slow(uint64_t total_ns, uint64_t baseline_ns, bool alone)
{
	return total_ns >= (alone ? NOTABLE_WAIT_NS / 2 : 2 * SLOW_WAIT_NS) &&
	       total_ns >= min_u64(STALL_FACTOR * baseline_ns, STUCK_NS);
}

static void merge_stall(struct stall *into, const struct stall *from)
{
	into->start_ns = min_u64(into->start_ns, from->start_ns);
	into->end_ns = max_u64(into->end_ns, from->end_ns);
	if (from->worst_ns > into->worst_ns) {
		into->worst_ns = from->worst_ns;
		into->worst_queue_ns = from->worst_queue_ns;
		into->awaited_flush = from->awaited_flush;
	}
	into->slow_requests += from->slow_requests;
}

static void leave_out_mildest(struct stall_finder *finder)
{
	uint32_t mildest = 0;

	for (uint32_t i = 1; i < finder->count; i++) {
		if (finder->stalls[i].worst_ns < finder->stalls[mildest].worst_ns)
			mildest = i;
	}
	intern_release(finder->stalls[mildest].culprit.file);
	finder->left_out++;
	finder->left_out_ns += finder->stalls[mildest].end_ns - finder->stalls[mildest].start_ns;
	memmove(&finder->stalls[mildest], &finder->stalls[mildest + 1],
		(--finder->count - mildest) * sizeof(struct stall));
}

static struct stall *begin_stall(struct stall_finder *finder, struct error *err)
{
	struct stall *stalls;

	if (finder->count == STALLS_KEPT)
		leave_out_mildest(finder);
	stalls = alloc_grow(finder->stalls, finder->count, sizeof(*stalls), err);
	if (!stalls)
		return NULL;
	finder->stalls = stalls;
	stalls[finder->count] = (struct stall){ .start_ns = UINT64_MAX };
	return &stalls[finder->count++];
}

NOINLINE void stalls_add_slow(struct stall_finder *finder, uint64_t done_ns, uint64_t total_ns,
			      uint64_t queue_ns, bool awaited_flush, struct error *err)
{
	bool goes_on =
		finder->count &&
		done_ns - total_ns <= finder->stalls[finder->count - 1].end_ns + NOTABLE_WAIT_NS;
	struct stall *last =
		goes_on ? &finder->stalls[finder->count - 1] : begin_stall(finder, err);
	const struct name_tally *load;

	if (!last)
		return;
	merge_stall(last, &(struct stall){ .start_ns = done_ns - total_ns,
					   .end_ns = done_ns,
					   .worst_ns = total_ns,
					   .worst_queue_ns = queue_ns,
					   .awaited_flush = awaited_flush,
					   .slow_requests = 1 });
	/* A very slow request reaches back over earlier stalls. */
	for (; finder->count > 1 && last->start_ns <= last[-1].end_ns + NOTABLE_WAIT_NS; last--) {
		merge_stall(last - 1, last);
		intern_release(last->culprit.file);
		finder->count--;
	}
	if (!finder->culprit_due_ns)
		finder->culprit_due_ns = done_ns + NOTABLE_WAIT_NS;
	load = history_since(&finder->history, last->start_ns, err);
	if (!load)
		return;
	last->requests = load->requests;
	last->bytes = load->bytes;
	last->top = name_tally_top(load);
}

NOINLINE void stalls_find_culprit(struct stall_finder *finder, const struct disk_load *load)
{
	struct load_summary_of_span sum;
	struct stall *last;

	if (!finder->culprit_due_ns)
		return;
	finder->culprit_due_ns = 0;
	last = &finder->stalls[finder->count - 1];
	disk_load_sum(load, (struct span){ last->start_ns, last->end_ns }, NULL, &sum);
	if (sum.top.file)
		intern_hold(sum.top.file);
	intern_release(last->culprit.file);
	last->culprit = sum.top;
}

void stalls_summarize(const struct stall_finder *finder, uint64_t start_ns,
		      struct stalls_summary *summary, struct error *err)
{
	*summary = (struct stalls_summary){ 0 };
	if (finder->count)
		summary->list = alloc_zeroed(finder->count, sizeof(*summary->list), err);
	if (!summary->list)
		return;
	summary->listed = finder->count;
	summary->count = finder->count + finder->left_out;
	summary->total_ns = finder->left_out_ns;
	for (uint32_t i = 0; i < finder->count; i++) {
		const struct stall *stall = &finder->stalls[i];

		summary->list[i] = (struct stall_summary){
			.start_ns = stall->start_ns,
			.offset_ns = sub_or_zero(stall->start_ns, start_ns),
			.length_ns = stall->end_ns - stall->start_ns,
			.worst_ns = stall->worst_ns,
			.worst_queue_ns = stall->worst_queue_ns,
			.awaited_flush = stall->awaited_flush,
			.slow_requests = stall->slow_requests,
			.culprit = stall->culprit,
			.top = owner_summarize(&stall->top, stall->requests, stall->bytes),
		};
		if (stall->culprit.file && stall->culprit.file->path)
			snprintf(summary->list[i].path, sizeof(summary->list[i].path), "%s",
				 stall->culprit.file->path);
		summary->list[i].culprit.file = NULL;
		summary->total_ns += summary->list[i].length_ns;
		if (stall->worst_ns > summary->list[summary->worst].worst_ns)
			summary->worst = i;
	}
}

void stalls_free(struct stall_finder *finder)
{
	for (uint32_t i = 0; i < finder->count; i++)
		intern_release(finder->stalls[i].culprit.file);
	history_free(&finder->history);
	free(finder->stalls);
}
