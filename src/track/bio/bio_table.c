/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/bio/bio_table.h"

#include <stdlib.h>

#include "base/macros.h"
#include "model/cause.h"

/* The buckets grow with the table, so that those of a few bios stay in the CPU's cache. */
#define BUCKETS_PER_ENTRY 4
#define MOST_BUCKET_BITS 14
/* Bounds the work for each event, whatever has piled up at one sector. */
#define CHAIN_SEARCH 1024

void bio_table_init(struct bio_table *table)
{
	*table = (struct bio_table){ 0 };
	list_init(&table->watched);
	list_init(&table->others);
}

/* Cells hold 4 KiB in the first class, and sixteen times as much in each next one. */
static inline uint32_t cell_shift(uint32_t size_class)
{
	return 3 + 4 * size_class;
}

static inline struct open_bio **bucket_of(const struct bio_table *table, struct io_dev dev,
					  uint32_t size_class, uint64_t cell)
{
	uint64_t key = cell + ((uint64_t)size_class << 56) + io_dev_key(dev) * 40503;

	/* Fibonacci hashing. */
	return &table->buckets[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - table->bucket_bits)];
}

static inline void link_to_bucket(const struct bio_table *table, struct open_bio *entry)
{
	entry->link = bucket_of(table, entry->bio.dev, entry->size_class,
				entry->bio.sector >> cell_shift(entry->size_class));
	entry->chain = *entry->link;
	if (entry->chain)
		entry->chain->link = &entry->chain;
	*entry->link = entry;
}

static inline void add_to_bucket(struct bio_table *table, struct open_bio *entry)
{
	uint8_t size_class = 0;

	while (entry->bio.sectors > UINT64_C(1) << cell_shift(size_class))
		size_class++;
	entry->size_class = size_class;
	table->class_counts[size_class]++;
	table->classes |= 1U << size_class;
	link_to_bucket(table, entry);
}

static inline void remove_from_bucket(struct bio_table *table, const struct open_bio *entry)
{
	*entry->link = entry->chain;
	if (entry->chain)
		entry->chain->link = entry->link;
	if (!--table->class_counts[entry->size_class])
		table->classes &= ~(1U << entry->size_class);
}

/* Bios that share a cell keep their order. */
static int grow_buckets(struct bio_table *table, uint32_t bits, struct error *err)
{
	struct open_bio **old = table->buckets;
	struct open_bio **buckets = alloc_zeroed(1U << bits, sizeof(struct open_bio *), err);
	uint32_t old_count = old ? 1U << table->bucket_bits : 0;

	if (!buckets)
		return -1;
	table->buckets = buckets;
	table->bucket_bits = bits;
	for (uint32_t i = 0; i < old_count; i++) {
		struct open_bio *reversed = NULL, *next;

		for (struct open_bio *at = old[i]; at; reversed = at, at = next) {
			next = at->chain;
			at->chain = reversed;
		}
		for (struct open_bio *at = reversed; at; at = next) {
			next = at->chain;
			link_to_bucket(table, at);
		}
	}
	free(old);
	return 0;
}

COLD static int grow_table(struct bio_table *table, struct error *err)
{
	uint64_t wanted = (uint64_t)(table->count + POOL_CHUNK_ENTRIES) * BUCKETS_PER_ENTRY;
	uint32_t bits = (uint32_t)min_u64(log2_floor(wanted), MOST_BUCKET_BITS);

	if (bits > table->bucket_bits && grow_buckets(table, bits, err))
		return -1;
	return pool_grow(&table->pool, sizeof(struct open_bio), err);
}

struct open_bio *bio_table_add(struct bio_table *table, const struct io_bio *bio, struct error *err)
{
	struct open_bio *entry;

	if (!table->pool.spare && grow_table(table, err))
		return NULL;
	entry = pool_take(&table->pool);
	entry->bio = *bio;
	entry->serial = ++table->last_serial;
	entry->parent.entry = NULL;
	entry->watched = true;
	entry->reported_stuck = entry->passed_on = entry->went_beneath = false;
	entry->awaits_flush = entry->handed_on = false;
	entry->child_error = 0;
	entry->children = 0;
	entry->flush_link = NULL;
	intern_hold(bio->origin.submitter);
	io_cause_hold(bio->origin.cause);
	if (bio->origin.file)
		intern_hold(bio->origin.file);
	table->count++;
	add_to_bucket(table, entry);
	list_add_tail(&entry->by_age, &table->watched);
	return entry;
}

void bio_table_remove(struct bio_table *table, struct open_bio *entry)
{
	remove_from_bucket(table, entry);
	list_del(&entry->by_age);
	intern_release(entry->bio.origin.submitter);
	io_cause_release(entry->bio.origin.cause);
	intern_release(entry->bio.origin.file);
	table->count--;
	entry->serial = 0;
	pool_put(&table->pool, &entry->by_age);
}

void bio_table_move(struct bio_table *table, struct open_bio *entry, struct io_dev dev,
		    uint64_t sector, uint32_t sectors)
{
	remove_from_bucket(table, entry);
	entry->bio.dev = dev;
	entry->bio.sector = sector;
	entry->bio.sectors = sectors;
	add_to_bucket(table, entry);
}

void bio_table_unwatch(struct bio_table *table, struct open_bio *entry)
{
	if (!entry->watched)
		return;
	list_del(&entry->by_age);
	entry->watched = false;
	list_add_tail(&entry->by_age, &table->others);
}

struct open_bio *bio_table_next_watched(const struct bio_table *table,
					const struct open_bio *previous)
{
	return (struct open_bio *)list_next(previous ? &previous->by_age : &table->watched,
					    &table->watched);
}

struct open_bio *bio_table_oldest(const struct bio_table *table)
{
	struct open_bio *watched = bio_table_next_watched(table, NULL);
	struct open_bio *other = (struct open_bio *)list_next(&table->others, &table->others);

	return !other || (watched && watched->serial < other->serial) ? watched : other;
}

static inline bool is_candidate(const struct open_bio *entry, const struct bio_query *query,
				uint32_t size_class)
{
	return (entry->state & query->states) && entry->bio.type.op == query->op &&
	       io_dev_equal(entry->bio.dev, query->dev) && entry->size_class == size_class;
}

static inline uint32_t search_cell(const struct bio_table *table, const struct bio_query *query,
				   uint32_t size_class, uint64_t cell, struct open_bio **matches,
				   uint32_t count)
{
	struct open_bio *at = *bucket_of(table, query->dev, size_class, cell);

	for (uint32_t i = 0; at && i < CHAIN_SEARCH && count < BIO_MATCHES; at = at->chain, i++) {
		const struct io_bio *bio = &at->bio;

		if (query->sector - bio->sector < max_u64(bio->sectors, 1) &&
		    is_candidate(at, query, size_class) &&
		    bio->sector >> cell_shift(size_class) == cell)
			matches[count++] = at;
	}
	return count;
}

uint32_t bio_table_find(const struct bio_table *table, struct bio_query query,
			struct open_bio *matches[BIO_MATCHES])
{
	uint32_t count = 0;

	for (uint32_t classes = table->classes; classes; classes &= classes - 1) {
		uint32_t size_class = (uint32_t)__builtin_ctz(classes);
		uint64_t cell = query.sector >> cell_shift(size_class);

		count = search_cell(table, &query, size_class, cell, matches, count);
		count = search_cell(table, &query, size_class, cell - 1, matches, count);
	}
	return count;
}

uint32_t bio_table_find_starting(const struct bio_table *table, struct bio_query query,
				 struct open_bio *matches[BIO_MATCHES])
{
	uint32_t count = 0;

	for (uint32_t classes = table->classes; classes; classes &= classes - 1) {
		uint32_t size_class = (uint32_t)__builtin_ctz(classes), left = CHAIN_SEARCH;
		struct open_bio *at = *bucket_of(table, query.dev, size_class,
						 query.sector >> cell_shift(size_class));

		for (; at && left && count < BIO_MATCHES; at = at->chain, left--) {
			if (at->bio.sector == query.sector && is_candidate(at, &query, size_class))
				matches[count++] = at;
		}
	}
	return count;
}

void bio_table_free(struct bio_table *table)
{
	while (table->count)
		bio_table_remove(table, bio_table_oldest(table));
	pool_free(&table->pool);
	free(table->buckets);
	bio_table_init(table);
}
