/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/containers/map.h"

#include <stdlib.h>
#include <string.h>

static uint64_t fold_word(uint64_t digest, uint64_t word)
{
	digest = (digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return digest ^ digest >> 29;
}

uint64_t hash_bytes(uint64_t digest, const void *data, size_t length)
{
	const char *at = data;
	uint64_t word;

	for (; length >= sizeof(word); at += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		digest = fold_word(digest, word);
	}
	if (!length)
		return digest;
	word = 0;
	memcpy(&word, at, length);
	return fold_word(digest, word);
}

static struct map_slot *find_slot(const struct map *map, uint64_t key)
{
	for (uint32_t i = hash_u64(key);; i++) {
		struct map_slot *slot = &map->slots[i & (map->size - 1)];

		if (!slot->used || slot->key == key)
			return slot;
	}
}

uint32_t map_get(const struct map *map, uint64_t key)
{
	const struct map_slot *slot = map->size ? find_slot(map, key) : NULL;

	return slot && slot->used ? slot->value : MAP_MISSING;
}

static int grow(struct map *map, struct error *err)
{
	struct map bigger = { .size = map->size ? 2 * map->size : 16, .count = map->count };

	bigger.slots = alloc_zeroed(bigger.size, sizeof(*bigger.slots), err);
	if (!bigger.slots)
		return -1;
	for (uint32_t i = 0; i < map->size; i++) {
		if (map->slots[i].used)
			*find_slot(&bigger, map->slots[i].key) = map->slots[i];
	}
	free(map->slots);
	*map = bigger;
	return 0;
}

int map_put(struct map *map, uint64_t key, uint32_t value, struct error *err)
{
	struct map_slot *slot;

	if (2 * map->count >= map->size && grow(map, err))
		return -1;
	slot = find_slot(map, key);
	map->count += !slot->used;
	*slot = (struct map_slot){ .key = key, .value = value, .used = true };
	return 0;
}

void map_clear(struct map *map)
{
	if (map->count)
		memset(map->slots, 0, map->size * sizeof(*map->slots));
	map->count = 0;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}
