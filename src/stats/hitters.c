/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/hitters.h"

#include <stdlib.h>
#include <string.h>

static uint64_t most_weight(const struct hitter *hitter)
{
	return hitter->weight + hitter->missed;
}

static uint32_t count_above(const struct hitters *hitters, uint64_t weight)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < hitters->count; i++)
		count += most_weight(hitters_at(hitters, i)) > weight;
	return count;
}

/* The least weight that at most half of the entries exceed. Bisection needs no memory. */
static uint64_t median_weight(const struct hitters *hitters)
{
	uint64_t low = hitters->missed, high = low;

	for (uint32_t i = 0; i < hitters->count; i++)
		high = max_u64(high, most_weight(hitters_at(hitters, i)));
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (count_above(hitters, middle) > hitters->count / 2)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void empty_index(struct hitters *hitters)
{
	hitters->count = 0;
	hitters->last = NULL;
	map_clear(&hitters->index);
}

/*
 * Why the bound holds: take what each entry has above the summary's "missed". Adding raises the sum
 * of those by the weight added, and here it falls by half the capacity times the rise of "missed".
 */
static int forget_lighter_half(struct hitters *hitters, struct error *err)
{
	uint32_t count = hitters->count;
	uint64_t median = median_weight(hitters);

	empty_index(hitters);
	hitters->missed = median;
	for (uint32_t i = 0; i < count; i++) {
		struct hitter *hitter = hitters_at(hitters, i);

		if (most_weight(hitter) <= median) {
			if (hitters->forget)
				hitters->forget(hitter);
			continue;
		}
		if (map_put(&hitters->index, hitter->key, hitters->count, err))
			return -1;
		memmove(hitters_at(hitters, hitters->count++), hitter, hitters->entry_size);
	}
	return 0;
}

static int make_room(struct hitters *hitters, struct error *err)
{
	void *entries;

	if (hitters->count == hitters->capacity)
		return forget_lighter_half(hitters, err);
	if (hitters->count < hitters->allocated)
		return 0;
	entries = alloc_grow(hitters->entries, hitters->allocated, hitters->entry_size, err);
	if (!entries)
		return -1;
	hitters->entries = entries;
	hitters->last = NULL;
	hitters->allocated++;
	return 0;
}

NOINLINE struct hitter *hitters_find_or_enter(struct hitters *hitters, uint64_t key,
					      struct error *err)
{
	uint32_t index = map_get(&hitters->index, key);

	if (index == MAP_MISSING) {
		struct hitter *hitter;

		if (make_room(hitters, err) || map_put(&hitters->index, key, hitters->count, err))
			return NULL;
		index = hitters->count++;
		hitter = memset(hitters_at(hitters, index), 0, hitters->entry_size);
		hitter->key = key;
		hitter->missed = hitters->missed;
	}
	hitters->last = hitters_at(hitters, index);
	return hitters->last;
}

int hitters_merge(struct hitters *into, const struct hitters *from, hitter_combiner *combine,
		  struct error *err)
{
	/* Any key may have had from->missed there. What an entry has above that is added. */
	into->missed += from->missed;
	for (uint32_t i = 0; i < into->count; i++)
		((struct hitter *)hitters_at(into, i))->missed += from->missed;
	for (uint32_t i = 0; i < from->count; i++) {
		const struct hitter *added = hitters_at(from, i);
		struct hitter *hitter = hitters_add(into, added->key, added->weight, err);

		if (!hitter)
			return -1;
		hitter->missed -= from->missed - added->missed;
		combine(hitter, added);
	}
	return 0;
}

void hitters_clear(struct hitters *hitters)
{
	for (uint32_t i = 0; hitters->forget && i < hitters->count; i++)
		hitters->forget(hitters_at(hitters, i));
	empty_index(hitters);
	hitters->missed = 0;
}

void hitters_free(struct hitters *hitters)
{
	hitters_clear(hitters);
	free(hitters->entries);
	map_free(&hitters->index);
	*hitters = (struct hitters){ .entry_size = hitters->entry_size,
				     .capacity = hitters->capacity,
				     .forget = hitters->forget };
}
