/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/containers/intern.h"

#include <stdlib.h>
#include <string.h>

#include "base/containers/map.h"

#define FIRST_BUCKETS 64

static struct intern_header **bucket_for_hash(const struct intern_table *table, uint32_t hash)
{
	return &table->buckets[hash & (table->bucket_count - 1)];
}

static void link_into_bucket(const struct intern_table *table, struct intern_header *header)
{
	struct intern_header **bucket = bucket_for_hash(table, header->hash);

	header->next_in_bucket = *bucket;
	*bucket = header;
}

static int double_buckets(struct intern_table *table, struct error *err)
{
	struct intern_header **old = table->buckets;
	uint32_t old_count = table->bucket_count;
	uint32_t count = old_count ? 2 * old_count : FIRST_BUCKETS;
	struct intern_header **buckets = alloc_zeroed(count, sizeof(struct intern_header *), err);

	if (!buckets)
		return -1;
	table->buckets = buckets;
	table->bucket_count = count;
	for (uint32_t i = 0; i < old_count; i++) {
		while (old[i]) {
			struct intern_header *header = old[i];

			old[i] = header->next_in_bucket;
			link_into_bucket(table, header);
		}
	}
	free(old);
	return 0;
}

/* Takes a copy that nobody holds out of the table, and returns it. NULL if all are held. */
static struct intern_header *evict_unheld(struct intern_table *table)
{
	while (table->first_released) {
		struct intern_header *header = table->first_released;
		struct intern_header **link = bucket_for_hash(table, header->hash);

		table->first_released = header->next_released;
		header->in_released_queue = false;
		if (header->holders)
			continue;
		while (*link != header)
			link = &(*link)->next_in_bucket;
		*link = header->next_in_bucket;
		table->count--;
		free(header->attachment);
		header->attachment = NULL;
		return header;
	}
	return NULL;
}

/* An evicted copy's memory is used again, and only grows, so a full table stops allocating. */
static struct intern_header *room_for_value(struct intern_table *table, uint32_t length,
					    struct error *err)
{
	struct intern_header *header = table->count >= table->limit ? evict_unheld(table) : NULL;
	uint32_t capacity = length | 31;

	if (header && header->capacity >= length)
		return header;
	free(header);
	header = alloc_zeroed(1, sizeof(*header) + capacity, err);
	if (header)
		header->capacity = capacity;
	return header;
}

const void *intern_get(struct intern_table *table, const void *value, uint32_t length,
		       struct error *err)
{
	uint32_t key_length = table->key_length ? table->key_length : length;
	uint32_t hash = hash_u64(hash_bytes(length, value, key_length));
	struct intern_header *header;

	if (table->count >= table->bucket_count && double_buckets(table, err))
		return NULL;
	for (header = *bucket_for_hash(table, hash); header; header = header->next_in_bucket) {
		if (header->hash == hash && header->length == length &&
		    !memcmp(header + 1, value, key_length)) {
			header->holders++;
			return header + 1;
		}
	}
	header = room_for_value(table, length, err);
	if (!header)
		return NULL;
	header->serial = ++table->last_serial;
	header->table = table;
	header->holders = 1;
	header->hash = hash;
	header->length = length;
	link_into_bucket(table, header);
	table->count++;
	return memcpy(header + 1, value, length);
}

void *intern_attach(const void *copy, size_t size, struct error *err)
{
	struct intern_header *header = intern_header_of(copy);

	free(header->attachment);
	header->attachment = alloc_zeroed(1, size, err);
	return header->attachment;
}

static void free_copy(struct intern_header *header)
{
	free(header->attachment);
	free(header);
}

NOINLINE void intern_last_holder_left(struct intern_header *header)
{
	struct intern_table *table = header->table;

	if (!table) {
		free_copy(header);
		return;
	}
	if (header->in_released_queue)
		return;
	header->in_released_queue = true;
	header->next_released = NULL;
	if (table->first_released)
		table->last_released->next_released = header;
	else
		table->first_released = header;
	table->last_released = header;
}

void intern_table_free(struct intern_table *table)
{
	for (uint32_t i = 0; i < table->bucket_count; i++) {
		while (table->buckets[i]) {
			struct intern_header *header = table->buckets[i];

			table->buckets[i] = header->next_in_bucket;
			header->table = NULL;
			if (!header->holders)
				free_copy(header);
		}
	}
	free(table->buckets);
	*table = (struct intern_table){ .limit = table->limit,
					.key_length = table->key_length,
					.last_serial = table->last_serial };
}
