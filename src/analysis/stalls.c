/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/stalls.h"

#include <string.h>

#include "analysis/owners.h"

/* blksnoop-report(8) states and explains these. */
#define SLOW_FACTOR 10
#define SLOW_NS (20 * NS_PER_MS)
#define SLOW_ALONE_NS (50 * NS_PER_MS)
#define ALWAYS_SLOW_NS NS_PER_S
#define GAP_NS (100 * NS_PER_MS)

bool stall_is_slow(uint64_t total_ns, uint64_t baseline_ns, bool alone)
{
	return total_ns >= (alone ? SLOW_ALONE_NS : SLOW_NS) &&
	       total_ns >= min_u64(SLOW_FACTOR * baseline_ns, ALWAYS_SLOW_NS);
}

static double score(const struct stall *stall, const struct stall_share *share)
{
	return load_score(share->requests, stall->requests, share->bytes, stall->bytes);
}

/* With more owners than places, the smallest gives way, so a share is never overstated. */
static void add_share(struct stall *stall, struct stall_share added)
{
	struct stall_share *smallest = stall->shares;

	for (uint32_t i = 0; i < STALL_SHARES; i++) {
		struct stall_share *share = &stall->shares[i];

		if (share->owner == added.owner || !share->requests) {
			added.requests += share->requests;
			added.bytes += share->bytes;
			*share = added;
			return;
		}
		if (score(stall, share) < score(stall, smallest))
			smallest = share;
	}
	*smallest = added;
}

static void absorb(struct stall *into, const struct stall *from)
{
	into->start_ns = min_u64(into->start_ns, from->start_ns);
	into->end_ns = max_u64(into->end_ns, from->end_ns);
	if (from->worst_ns > into->worst_ns) {
		into->worst_ns = from->worst_ns;
		into->worst_queue_ns = from->worst_queue_ns;
	}
	into->slow_requests += from->slow_requests;
	into->requests += from->requests;
	into->bytes += from->bytes;
	for (uint32_t i = 0; i < STALL_SHARES && from->shares[i].requests; i++)
		add_share(into, from->shares[i]);
}

static void leave_out_mildest(struct stall_finder *finder)
{
	uint32_t mildest = 0;

	for (uint32_t i = 1; i < finder->count; i++) {
		if (finder->stalls[i].worst_ns < finder->stalls[mildest].worst_ns)
			mildest = i;
	}
	finder->left_out++;
	finder->left_out_ns += finder->stalls[mildest].end_ns - finder->stalls[mildest].start_ns;
	memmove(&finder->stalls[mildest], &finder->stalls[mildest + 1],
		(--finder->count - mildest) * sizeof(struct stall));
}

static void tally(struct stall_finder *finder, struct stall *stall)
{
	uint64_t next = max_u64(finder->tallied, sub_or_zero(finder->completions, STALL_HISTORY));

	for (; next < finder->completions; next++) {
		uint32_t slot = (uint32_t)(next % STALL_HISTORY);
		uint64_t bytes = (uint64_t)finder->history[slot].sectors * SECTOR_BYTES;

		if (finder->history[slot].done_ns < stall->start_ns)
			continue;
		stall->requests++;
		stall->bytes += bytes;
		add_share(stall, (struct stall_share){ finder->history[slot].owner, 1, bytes });
	}
	finder->tallied = next;
}

void stalls_add_slow(struct stall_finder *finder, uint64_t done_ns, uint64_t total_ns,
		     uint64_t queue_ns)
{
	struct stall *last;

	if (finder->count == STALLS_KEPT &&
	    done_ns - total_ns > finder->stalls[finder->count - 1].end_ns + GAP_NS)
		leave_out_mildest(finder);
	last = &finder->stalls[finder->count ? finder->count - 1 : 0];
	if (!finder->count || done_ns - total_ns > last->end_ns + GAP_NS) {
		last = &finder->stalls[finder->count++];
		*last = (struct stall){ .start_ns = UINT64_MAX };
	}
	absorb(last, &(struct stall){ .start_ns = done_ns - total_ns,
				      .end_ns = done_ns,
				      .worst_ns = total_ns,
				      .worst_queue_ns = queue_ns,
				      .slow_requests = 1 });
	/* A very slow request reaches back over earlier stalls. */
	for (; finder->count > 1 && last->start_ns <= last[-1].end_ns + GAP_NS; last--) {
		absorb(last - 1, last);
		finder->count--;
	}
	tally(finder, last);
}

const struct stall_share *stall_top_share(const struct stall *stall)
{
	const struct stall_share *top = stall->shares;

	for (uint32_t i = 1; i < STALL_SHARES; i++) {
		if (score(stall, &stall->shares[i]) > score(stall, top))
			top = &stall->shares[i];
	}
	return top;
}

const struct stall *stalls_worst(const struct stall_finder *finder)
{
	const struct stall *worst = NULL;

	for (uint32_t i = 0; i < finder->count; i++) {
		if (!worst || finder->stalls[i].worst_ns > worst->worst_ns)
			worst = &finder->stalls[i];
	}
	return worst;
}

uint64_t stalls_total_ns(const struct stall_finder *finder)
{
	uint64_t total_ns = finder->left_out_ns;

	for (uint32_t i = 0; i < finder->count; i++)
		total_ns += finder->stalls[i].end_ns - finder->stalls[i].start_ns;
	return total_ns;
}
