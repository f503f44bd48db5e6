/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Entries of one size, which are allocated in chunks and never move.
 *
 * An entry starts with a struct list_head, which is the pool's while the entry is spare. The rest
 * is zero at first, and the pool never changes it.
 */
#ifndef BLKSNOOP_BASE_CONTAINERS_POOL_H
#define BLKSNOOP_BASE_CONTAINERS_POOL_H

#include "base/containers/list.h"
#include "base/error.h"

#define POOL_CHUNK_ENTRIES 128

/* A zeroed struct is empty. */
struct pool {
	struct list_head *spare; /* NULL if it must grow before an entry is taken */
	void **chunks;
	uint32_t chunk_count;
};

/* Adds POOL_CHUNK_ENTRIES spare entries. */
int pool_grow(struct pool *pool, size_t entry_size, struct error *err);
/* Frees every entry, spare or not. */
void pool_free(struct pool *pool);

/* The entry that was put back last, which is the likeliest to be in the CPU's cache. */
static inline void *pool_take(struct pool *pool)
{
	struct list_head *entry = pool->spare;

	pool->spare = entry->next;
	return entry;
}

static inline void pool_put(struct pool *pool, struct list_head *entry)
{
	entry->next = pool->spare;
	pool->spare = entry;
}

#endif
