/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/request/pending.h"

#include <stdlib.h>

#include "base/macros.h"

#define FIRST_BUCKETS 1024
/* No request that moves data is longer than this; a discard may be, and is searched in part. */
#define SEARCH_SECTORS 65536

void pending_table_init(struct pending_table *table)
{
	*table = (struct pending_table){ 0 };
	list_init(&table->waiting.by_age);
	list_init(&table->issued.by_age);
}

/* The link that points to the entry's ring, or to NULL if it has no equals. */
static inline struct pending **find_ring_of_equals(const struct pending *entry)
{
	const struct pending_key *key = &entry->key;
	struct pending **link = entry->bucket;

	while (*link && *link != entry &&
	       !((*link)->key.sector == key->sector && (*link)->key.sectors == key->sectors &&
		 pending_is_candidate(&(*link)->key, key)))
		link = &(*link)->chain;
	return link;
}

static inline void add_to_bucket(struct pending *entry)
{
	struct pending **link = find_ring_of_equals(entry);
	struct pending *first = *link;

	entry->chain = NULL;
	if (!first) {
		*link = entry->next_equal = entry->prev_equal = entry;
		return;
	}
	entry->next_equal = first;
	entry->prev_equal = first->prev_equal;
	first->prev_equal->next_equal = entry;
	first->prev_equal = entry;
}

static inline void remove_from_bucket(struct pending *entry)
{
	struct pending **link = find_ring_of_equals(entry);

	if (entry->next_equal == entry) {
		*link = entry->chain;
		return;
	}
	entry->prev_equal->next_equal = entry->next_equal;
	entry->next_equal->prev_equal = entry->prev_equal;
	if (*link == entry) {
		entry->next_equal->chain = entry->chain;
		*link = entry->next_equal;
	}
}

static void add_to_age_list(struct pending_table *table, struct pending *entry)
{
	struct pending_list *list = entry->issued ? &table->issued : &table->waiting;

	list_add_tail(&entry->by_age, &list->by_age);
	list->count++;
}

static void remove_from_age_list(struct pending_table *table, const struct pending *entry)
{
	list_del(&entry->by_age);
	if (entry->issued)
		table->issued.count--;
	else
		table->waiting.count--;
}

static uint32_t bucket_count(const struct pending_table *table)
{
	return table->buckets ? 1U << (64 - table->hash_shift) : 0;
}

static int grow_buckets(struct pending_table *table, struct error *err)
{
	struct pending **old = table->buckets;
	uint32_t old_count = bucket_count(table);
	uint32_t count = old ? 4 * old_count : FIRST_BUCKETS;
	struct pending **buckets = alloc_zeroed(count, sizeof(struct pending *), err);

	if (!buckets)
		return -1;
	table->buckets = buckets;
	table->hash_shift = 64 - log2_floor(count);
	for (uint32_t i = 0; i < old_count; i++) {
		while (old[i]) {
			struct pending *ring = old[i];
			struct pending **link =
				pending_bucket(table, ring->key.dev, ring->key.sector);

			old[i] = ring->chain;
			ring->chain = *link;
			*link = ring;
			do {
				ring->bucket = link;
				ring = ring->next_equal;
			} while (ring != *link);
		}
	}
	free(old);
	return 0;
}

COLD static int grow_table(struct pending_table *table, struct error *err)
{
	uint32_t capacity = table->waiting.count + table->issued.count + POOL_CHUNK_ENTRIES;

	if (2 * capacity > bucket_count(table) && grow_buckets(table, err))
		return -1;
	return pool_grow(&table->pool, sizeof(struct pending), err);
}

struct pending *pending_add(struct pending_table *table, const struct pending_key *key, bool issued,
			    struct error *err)
{
	struct pending *entry;

	if (!table->pool.spare && grow_table(table, err))
		return NULL;
	entry = pool_take(&table->pool);
	entry->key = *key;
	entry->bucket = pending_bucket(table, key->dev, key->sector);
	entry->issued = issued;
	entry->partial = false;
	entry->reported_stuck = false;
	entry->ambiguous = false;
	entry->emptied = entry->overtaken = entry->in_line = false;
	entry->delivered_early = false;
	add_to_bucket(entry);
	add_to_age_list(table, entry);
	return entry;
}

void pending_remove(struct pending_table *table, struct pending *entry)
{
	remove_from_bucket(entry);
	remove_from_age_list(table, entry);
	pool_put(&table->pool, &entry->by_age);
}

void pending_rekey(const struct pending_table *table, struct pending *entry,
		   enum pending_state state, uint64_t sector, uint32_t sectors)
{
	bool stays = sector == entry->key.sector && pending_is_alone(entry);

	if (!stays)
		remove_from_bucket(entry);
	entry->key.state = (uint8_t)state;
	entry->key.sector = sector;
	entry->key.sectors = sectors;
	if (stays)
		return;
	entry->bucket = pending_bucket(table, entry->key.dev, sector);
	add_to_bucket(entry);
}

void pending_mark_issued(struct pending_table *table, struct pending *entry)
{
	remove_from_age_list(table, entry);
	entry->issued = true;
	add_to_age_list(table, entry);
}

static bool is_preferred(const struct pending *a, const struct pending *b, uint32_t sectors)
{
	if ((a->key.sectors == sectors) != (b->key.sectors == sectors))
		return a->key.sectors == sectors;
	if (a->key.sectors != b->key.sectors && a->key.sectors < sectors)
		return a->key.sectors > b->key.sectors;
	if (a->key.state != b->key.state)
		return a->key.state > b->key.state;
	if (a->key.state == PENDING_ISSUED)
		return a->request.issued_ns < b->request.issued_ns;
	return a->request.created_ns < b->request.created_ns;
}

NOINLINE struct pending *pending_find_in_chain(struct pending *chain, struct pending_key key,
					       enum pending_fit fit)
{
	struct pending *best = NULL;

	for (struct pending *at = chain; at; at = at->chain) {
		if (at->key.sector != key.sector || !pending_is_candidate(&at->key, &key))
			continue;
		if (fit == FIT_SHORTER ? at->key.sectors > key.sectors :
					 at->key.sectors < key.sectors)
			continue;
		/* A command, which has no sectors, never matches a data request. */
		if (!at->key.sectors != !key.sectors)
			continue;
		if (!best || is_preferred(at, best, key.sectors))
			best = at;
	}
	return best;
}

struct pending *pending_find_inside(const struct pending_table *table,
				    const struct pending_key *key)
{
	uint64_t skew = key->sector % PENDING_BUCKET_SECTORS;
	uint64_t span = skew + min_u64(key->sectors, SEARCH_SECTORS);
	struct pending *best = NULL;

	for (uint64_t step = 0; table->waiting.count && !best && step < span;
	     step += PENDING_BUCKET_SECTORS) {
		struct pending *at = *pending_bucket(table, key->dev, key->sector + step);

		for (; at; at = at->chain) {
			uint64_t offset = at->key.sector - key->sector;

			if (!pending_is_candidate(&at->key, key) || !at->key.sectors ||
			    offset >= key->sectors || offset + at->key.sectors > key->sectors ||
			    offset + skew >= step + PENDING_BUCKET_SECTORS)
				continue;
			if (!best || at->key.sector < best->key.sector ||
			    (at->key.sector == best->key.sector && is_preferred(at, best, 0)))
				best = at;
		}
	}
	return best;
}

void pending_table_free(struct pending_table *table)
{
	while (table->issued.count)
		pending_remove(table, pending_oldest(&table->issued));
	while (table->waiting.count)
		pending_remove(table, pending_oldest(&table->waiting));
	while (table->pool.spare) {
		const struct pending *entry = pool_take(&table->pool);

		io_request_release_tasks(&entry->request);
	}
	pool_free(&table->pool);
	free(table->buckets);
	pending_table_init(table);
}
