/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/history.h"

#include <stdlib.h>
#include <string.h>

#define SLICE_FRACTION 16
/* Neighbours are joined each time that there are this many more slices. */
#define JOIN_EVERY 32

static void name_tally_clear(struct name_tally *tally)
{
	tally->requests = tally->bytes = tally->weight = 0;
	if (!tally->names.capacity)
		tally->names = HITTERS_OF(struct owner, TALLY_NAMES);
	hitters_clear(&tally->names);
}

static inline int name_tally_add(struct name_tally *tally, const struct history_entry *entry,
				 struct error *err)
{
	uint64_t bytes = entry->bytes, weight = request_weight(bytes);
	struct owner *owner = hitters_add(&tally->names, entry->name_key, weight, err);

	if (!owner)
		return -1;
	if (unlikely(!owner->requests++)) {
		memcpy(owner->comm, entry->comm, sizeof(owner->comm));
		owner->is_writeback = entry->is_writeback;
	}
	owner->bytes += bytes;
	tally->requests++;
	tally->bytes += bytes;
	tally->weight += weight;
	return 0;
}

static void combine_owners(void *into, const void *from)
{
	const struct owner *added = from;
	struct owner *owner = into;

	memcpy(owner->comm, added->comm, sizeof(owner->comm));
	owner->is_writeback = added->is_writeback;
	owner->requests += added->requests;
	owner->bytes += added->bytes;
}

static int name_tally_merge(struct name_tally *into, const struct name_tally *from,
			    struct error *err)
{
	into->requests += from->requests;
	into->bytes += from->bytes;
	into->weight += from->weight;
	return hitters_merge(&into->names, &from->names, combine_owners, err);
}

struct owner name_tally_top(const struct name_tally *tally)
{
	struct owner top = { 0 };
	double top_score = 0;

	for (uint32_t i = 0; i < tally->names.count; i++) {
		const struct owner *owner = hitters_at(&tally->names, i);
		double score =
			load_score(owner->requests, tally->requests, owner->bytes, tally->bytes);

		if (score > top_score) {
			top = *owner;
			top_score = score;
		}
	}
	return top;
}

/* Joins the neighbours that have become small beside all that came after them. */
static int join_slices(struct history *history, struct error *err)
{
	struct history_slice *slices = history->slices;
	uint64_t newer = history->latest_weight;
	uint32_t kept = 0;

	for (uint32_t i = 1; i < history->slice_count; i++)
		newer += slices[i].tally.weight;
	for (uint32_t i = 1; i < history->slice_count; i++) {
		struct history_slice slice = slices[i];
		/* At the limit, the two oldest are joined whatever they weigh. */
		bool must_join = i == 1 && history->slice_count == HISTORY_SLICES;

		newer -= slice.tally.weight;
		if (must_join ||
		    slices[kept].tally.weight + slice.tally.weight <= newer / SLICE_FRACTION) {
			slices[kept].earliest_ns =
				min_u64(slices[kept].earliest_ns, slice.earliest_ns);
			if (name_tally_merge(&slices[kept].tally, &slice.tally, err))
				return -1;
		} else {
			slices[i] = slices[++kept];
			slices[kept] = slice;
		}
	}
	history->slice_count = history->slices_joined = kept + 1;
	return 0;
}

static NOINLINE struct history_slice *begin_slice(struct history *history, struct error *err)
{
	struct history_slice *slice;

	if (history->slice_count == min_u64(history->slices_joined + JOIN_EVERY, HISTORY_SLICES) &&
	    join_slices(history, err))
		return NULL;
	if (!history->slices || history->slice_count == history->slices_allocated) {
		struct history_slice *slices =
			alloc_grow(history->slices, history->slice_count, sizeof(*slices), err);

		if (!slices)
			return NULL;
		history->slices = slices;
		slices[history->slices_allocated++] = (struct history_slice){ 0 };
	}
	slice = &history->slices[history->slice_count++];
	slice->earliest_ns = UINT64_MAX;
	name_tally_clear(&slice->tally);
	return slice;
}

/* Brings the running answer up to that many completions. */
static NOINLINE int catch_up(struct history *history, uint64_t completions, struct error *err)
{
	for (; history->since_completions < completions; history->since_completions++) {
		const struct history_entry *entry =
			&history->latest[history->since_completions % HISTORY_LATEST];

		if (entry->done_ns >= history->since_ns &&
		    name_tally_add(&history->since, entry, err))
			return -1;
	}
	return 0;
}

/* Moves the oldest entry of the full ring into the newest slice. */
static int retire_entry(struct history *history, struct error *err)
{
	const struct history_entry *entry = &history->latest[history->completions % HISTORY_LATEST];
	uint64_t weight = request_weight(entry->bytes);
	struct history_slice *slice;

	if (history->has_since && catch_up(history, history->completions - HISTORY_LATEST + 1, err))
		return -1;
	if (!history->newest || history->newest->tally.weight + weight >
					(history->latest_weight - weight) / SLICE_FRACTION)
		history->newest = begin_slice(history, err);
	slice = history->newest;
	if (!slice)
		return -1;
	history->latest_weight -= weight;
	slice->earliest_ns = min_u64(slice->earliest_ns, entry->done_ns);
	return name_tally_add(&slice->tally, entry, err);
}

static NOINLINE int grow_ring(struct history *history, struct error *err)
{
	struct history_entry *latest =
		alloc_grow(history->latest, (size_t)history->completions, sizeof(*latest), err);

	if (!latest)
		return -1;
	history->latest = latest;
	return 0;
}

int history_add(struct history *history, uint64_t done_ns, const struct owner *owner,
		uint64_t bytes, struct error *err)
{
	struct history_entry *entry;

	if (history->completions < HISTORY_LATEST ? grow_ring(history, err) :
						    retire_entry(history, err))
		return -1;
	entry = &history->latest[history->completions++ % HISTORY_LATEST];
	entry->done_ns = done_ns;
	entry->bytes = bytes;
	entry->name_key = owner->hitter.key;
	memcpy(entry->comm, owner->comm, sizeof(entry->comm));
	entry->is_writeback = owner->is_writeback;
	history->latest_weight += request_weight(bytes);
	return 0;
}

const struct name_tally *history_since(struct history *history, uint64_t since_ns,
				       struct error *err)
{
	if (!history->has_since || history->since_ns != since_ns) {
		history->has_since = true;
		history->since_ns = since_ns;
		history->since_completions = sub_or_zero(history->completions, HISTORY_LATEST);
		name_tally_clear(&history->since);
		for (uint32_t i = 0; i < history->slice_count; i++) {
			if (history->slices[i].earliest_ns >= since_ns &&
			    name_tally_merge(&history->since, &history->slices[i].tally, err))
				return NULL;
		}
	}
	return catch_up(history, history->completions, err) ? NULL : &history->since;
}

void history_free(struct history *history)
{
	for (uint32_t i = 0; i < history->slices_allocated; i++)
		hitters_free(&history->slices[i].tally.names);
	hitters_free(&history->since.names);
	free(history->slices);
	free(history->latest);
}
