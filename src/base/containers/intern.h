/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps one shared, read-only copy of each distinct value, of any length.
 *
 * A copy counts its holders, and stays at its address while it has any. One that nobody holds is
 * kept for the next request of the same value, until the table has reached its limit and needs the
 * room. So a table has at most "limit" copies, or as many as were held at once if that is more.
 */
#ifndef BLKSNOOP_BASE_CONTAINERS_INTERN_H
#define BLKSNOOP_BASE_CONTAINERS_INTERN_H

#include "base/error.h"

/* The value follows this, aligned as for uint64_t. */
struct intern_header {
	uint64_t serial;
	struct intern_table *table; /* NULL if it has outlived the table */
	struct intern_header *next_in_bucket, *next_released;
	void *attachment;
	uint32_t holders;
	uint32_t hash;
	uint32_t length, capacity;
	bool in_released_queue;
};

/* A zeroed struct with a limit is ready. It must not move once it is in use. */
struct intern_table {
	uint32_t limit;
	/* If not 0, only so many bytes tell values apart. The rest is a payload that may change. */
	uint32_t key_length;
	uint32_t count, bucket_count;
	uint64_t last_serial;
	struct intern_header **buckets;
	/* Candidates for eviction, oldest first. Some may be held again by now. */
	struct intern_header *first_released, *last_released;
};

/* The copy of these bytes, which the caller now holds; or NULL, with err set. */
const void *intern_get(struct intern_table *table, const void *value, uint32_t length,
		       struct error *err);
/* Copies that are still held stay valid, and each is freed by its last intern_release(). */
void intern_table_free(struct intern_table *table);
/* Zeroed memory that is freed with the copy, or by the next such call; or NULL, with err set. */
void *intern_attach(const void *copy, size_t size, struct error *err);
/* For intern_release() alone. */
void intern_last_holder_left(struct intern_header *header);

static inline struct intern_header *intern_header_of(const void *copy)
{
	/* Only the value is read-only. */
	union {
		const void *value;
		struct intern_header *end_of_header;
	} address = { copy };

	return address.end_of_header - 1;
}

/* The copy itself, for changing what lies beyond its key. */
static inline void *intern_payload(const void *copy)
{
	return intern_header_of(copy) + 1;
}

static inline void intern_hold(const void *copy)
{
	intern_header_of(copy)->holders++;
}

/* Accepts NULL. */
static inline void intern_release(const void *copy)
{
	if (copy && !--intern_header_of(copy)->holders)
		intern_last_holder_left(intern_header_of(copy));
}

/*
 * Not 0, and never given to another value of this table, so it can be kept without a hold. A value
 * that returns after its eviction has a new one.
 */
static inline uint64_t intern_serial(const void *copy)
{
	return intern_header_of(copy)->serial;
}

#endif
