/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A hash table from 64-bit keys to 32-bit values. A zeroed struct is an empty table. */
#ifndef BLKSNOOP_BASE_CONTAINERS_MAP_H
#define BLKSNOOP_BASE_CONTAINERS_MAP_H

#include "base/error.h"

#define MAP_MISSING UINT32_MAX

struct map_slot {
	uint64_t key;
	uint32_t value;
	bool used;
};

struct map {
	struct map_slot *slots;
	uint32_t size; /* a power of two, at least twice the count */
	uint32_t count;
};

/* Fibonacci hashing: the high half of the product depends on every bit of the key. */
static inline uint32_t hash_u64(uint64_t key)
{
	return (uint32_t)((key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* Folds bytes into a running 64-bit digest, for use as a key. */
uint64_t hash_bytes(uint64_t digest, const void *data, size_t length);

uint32_t map_get(const struct map *map, uint64_t key);
int map_put(struct map *map, uint64_t key, uint32_t value, struct error *err);
/* Both leave an empty table. The first keeps its memory. */
void map_clear(struct map *map);
void map_free(struct map *map);

#endif
