/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The table of unfinished requests.
 *
 * Events carry no request ID, so requests are found by device, operation and sector. Those that
 * also have the same length and state are "equals". They form a ring of which only the oldest is in
 * the hash chain, so a lookup costs the same however many share a sector.
 *
 * Each request is also on one of two lists in order of age: "waiting" until its first issue, and
 * "issued" from then on.
 */
#ifndef BLKSNOOP_TRACK_REQUEST_PENDING_H
#define BLKSNOOP_TRACK_REQUEST_PENDING_H

#include "base/containers/pool.h"
#include "model/task_table.h"

/* Sectors that share a bucket, so that a range is searched a page at a time. */
#define PENDING_BUCKET_SECTORS 8

/* A bit set. Of two requests that fit equally well, the one in the later state is preferred. */
enum pending_state {
	PENDING_SET_ASIDE = 1 << 0, /* see same_sector.h */
	PENDING_CREATED = 1 << 1,
	PENDING_INSERTED = 1 << 2,
	PENDING_REQUEUED = 1 << 3,
	PENDING_ISSUED = 1 << 4,
};

struct pending_key {
	struct io_dev dev;
	uint64_t sector; /* of the part that has not completed */
	uint32_t sectors;
	uint8_t op;    /* enum io_op */
	uint8_t state; /* enum pending_state; in a search, every state that will do */
};

struct pending {
	struct list_head by_age; /* first, for the pool */
	struct pending_key key;
	struct pending **bucket;
	struct pending *chain;
	struct pending *next_equal, *prev_equal;
	uint64_t first_seen_ns; /* unlike the times in "request", it never moves */
	uint64_t sure_wait_ns;	/* if it is set aside: how long it had waited by then */
	uint16_t same_sector;	/* if it is ambiguous: how many others it last met there */
	bool issued;		/* at least once; decides which list it is on */
	bool partial;		/* some of it has completed */
	bool reported_stuck;
	bool delivered_early;	   /* passed on already; only its reissue is still to be read */
	bool suspect;		   /* it may have ended without a proper completion */
	bool ambiguous;		   /* it may have been mixed up with another; see same_sector.h */
	bool emptied;		   /* it had a completion of no length, and so is suspect */
	bool overtaken;		   /* a later equal has completed first */
	bool in_line;		   /* an earlier equal has completed while it was in flight */
	bool emulated_fua;	   /* a flush will follow it */
	char issued_as;		   /* the first letter of its type, before a command's becomes N */
	struct io_request request; /* holds its tasks, even as a spare */
};

struct pending_list {
	struct list_head by_age; /* the oldest first */
	uint32_t count;
};

struct pending_table {
	struct pending **buckets;
	uint32_t hash_shift; /* 64, less the bits of a bucket's number */
	struct pending_list waiting, issued;
	struct pool pool;
};

/* Which length will do where none is equal. */
enum pending_fit {
	FIT_SHORTER, /* it may have grown by merging */
	FIT_LONGER,  /* only a part of it may be meant */
};

static inline struct pending **pending_bucket(const struct pending_table *table, struct io_dev dev,
					      uint64_t sector)
{
	uint64_t key = sector / PENDING_BUCKET_SECTORS + io_dev_key(dev) * 40503;

	/* Fibonacci hashing. */
	return &table->buckets[key * UINT64_C(0x9e3779b97f4a7c15) >> table->hash_shift];
}

static inline bool pending_is_candidate(const struct pending_key *have,
					const struct pending_key *want)
{
	return io_dev_equal(have->dev, want->dev) && have->op == want->op &&
	       (have->state & want->state);
}

/* True for most entries: no other shares the hash bucket. */
static inline bool pending_is_alone(const struct pending *entry)
{
	return *entry->bucket == entry && !entry->chain && entry->next_equal == entry;
}

/* Both return NULL at the end of the list. */
static inline struct pending *pending_oldest(const struct pending_list *list)
{
	return (struct pending *)list_next(&list->by_age, &list->by_age);
}

static inline struct pending *pending_newer(const struct pending_list *list,
					    const struct pending *entry)
{
	return (struct pending *)list_next(&entry->by_age, &list->by_age);
}

/* The table must not move afterwards. */
void pending_table_init(struct pending_table *table);
/* The caller fills in the request. */
struct pending *pending_add(struct pending_table *table, const struct pending_key *key, bool issued,
			    struct error *err);
void pending_remove(struct pending_table *table, struct pending *entry);
/* Puts the entry last among its new equals. */
void pending_rekey(const struct pending_table *table, struct pending *entry,
		   enum pending_state state, uint64_t sector, uint32_t sectors);
/* Makes it the newest on the list of issued requests. */
void pending_mark_issued(struct pending_table *table, struct pending *entry);

/* For pending_find() alone. */
struct pending *pending_find_in_chain(struct pending *chain, struct pending_key key,
				      enum pending_fit fit);

/*
 * The oldest of the best-fitting requests that start at the key's sector, or NULL. Of shorter ones
 * the longest fits best: any request that it could have grown into, the others could too.
 */
static inline struct pending *pending_find(const struct pending_table *table,
					   const struct pending_key *key, enum pending_fit fit)
{
	struct pending *first =
		table->buckets ? *pending_bucket(table, key->dev, key->sector) : NULL;

	if (first &&
	    unlikely(first->chain || first->key.sector != key->sector ||
		     first->key.sectors != key->sectors || !pending_is_candidate(&first->key, key)))
		return pending_find_in_chain(first, *key, fit);
	return first;
}

/* The request with the lowest sector among those that lie wholly inside the key's range. */
struct pending *pending_find_inside(const struct pending_table *table,
				    const struct pending_key *key);

void pending_table_free(struct pending_table *table);

#endif
