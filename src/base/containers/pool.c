/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/containers/pool.h"

#include <stdlib.h>

int pool_grow(struct pool *pool, size_t entry_size, struct error *err)
{
	void **chunks = alloc_grow(pool->chunks, pool->chunk_count, sizeof(*chunks), err);
	char *chunk;

	if (!chunks)
		return -1;
	pool->chunks = chunks;
	chunk = alloc_zeroed(POOL_CHUNK_ENTRIES, entry_size, err);
	if (!chunk)
		return -1;
	chunks[pool->chunk_count++] = chunk;
	for (size_t i = POOL_CHUNK_ENTRIES; i--;)
		pool_put(pool, (void *)(chunk + i * entry_size));
	return 0;
}

void pool_free(struct pool *pool)
{
	for (uint32_t i = 0; i < pool->chunk_count; i++)
		free(pool->chunks[i]);
	free(pool->chunks);
	*pool = (struct pool){ 0 };
}
