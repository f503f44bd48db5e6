/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Heavy hitters: the keys with the most weight in a stream, in bounded memory.
 *
 * Up to "capacity" keys are counted exactly. When one more comes, the lighter half is forgotten,
 * and "missed" rises to the most that any of those can have had. This is the summary of Misra and
 * Gries, with its decrements done in batches. At any time:
 *
 * - a key's true weight is from its "weight" to that plus its "missed";
 * - a key that is absent has had at most the summary's "missed";
 * - no "missed" exceeds 2 / capacity of all the weight that was added.
 *
 * So a key with more than that share is always present, however late it came.
 */
#ifndef BLKSNOOP_STATS_HITTERS_H
#define BLKSNOOP_STATS_HITTERS_H

#include "base/containers/map.h"

/* The first member of the caller's own struct, the rest of which is its payload. */
struct hitter {
	uint64_t key;
	uint64_t weight; /* since it last entered */
	uint64_t missed; /* the most that it can have had before */
};

/* Memory grows with the number of keys. A full summary allocates nothing. */
struct hitters {
	uint32_t entry_size, capacity;
	uint32_t count, allocated;
	struct hitter *last; /* keys come in runs */
	uint64_t missed;
	void *entries;
	void (*forget)(void *entry); /* optional; for what an entry's payload holds */
	struct map index;
};

/* An empty summary of at most "most" entries of that type; at least 2. */
#define HITTERS_OF(type, most) ((struct hitters){ .entry_size = sizeof(type), .capacity = (most) })

/* Entries are in no order, and move when a key is added. */
static inline void *hitters_at(const struct hitters *hitters, uint32_t index)
{
	return (char *)hitters->entries + (size_t)index * hitters->entry_size;
}

/* For hitters_add(). */
struct hitter *hitters_find_or_enter(struct hitters *hitters, uint64_t key, struct error *err);

/* Returns the key's entry, whose payload is zeroed if it has just entered; or NULL with err set. */
static inline void *hitters_add(struct hitters *hitters, uint64_t key, uint64_t weight,
				struct error *err)
{
	struct hitter *hitter = hitters->last;

	if (!hitter || hitter->key != key)
		hitter = hitters_find_or_enter(hitters, key, err);
	if (hitter)
		hitter->weight += weight;
	return hitter;
}

/* Adds the payload of one entry to that of another, which may be zeroed. */
typedef void hitter_combiner(void *into, const void *from);

/* Afterwards the bounds hold for both streams as one. The capacities must be equal. */
int hitters_merge(struct hitters *into, const struct hitters *from, hitter_combiner *combine,
		  struct error *err);

/* Both leave it empty and ready. The first keeps its memory for the next use. */
void hitters_clear(struct hitters *hitters);
void hitters_free(struct hitters *hitters);

#endif
