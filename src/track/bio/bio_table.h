/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The table of unfinished bios.
 *
 * Bios are split without notice, so an event may name any part of one, and they are found by a
 * sector that they contain. Each size class has its own grid, with cells as long as its longest
 * bio. A bio is hashed by the cell in which it starts, so a search tries two cells of each class.
 */
#ifndef BLKSNOOP_TRACK_BIO_BIO_TABLE_H
#define BLKSNOOP_TRACK_BIO_BIO_TABLE_H

#include "base/containers/pool.h"
#include "model/bio.h"

/* Beyond this many, the oldest is forgotten. */
#define BIO_LIMIT 65536
/* The most that a search returns. */
#define BIO_MATCHES 128
#define BIO_SIZE_CLASSES 9

/* A bit set. bios.h has the diagram. */
enum bio_state {
	BIO_ANNOUNCED = 1 << 0,
	BIO_QUEUED = 1 << 1,
	BIO_ADMITTED = 1 << 2,
};

struct bio_layer;
struct open_bio;

/* Refers to a bio that may end meanwhile. A zeroed struct refers to none. */
struct bio_ref {
	struct open_bio *entry;
	uint64_t serial;
};

struct open_bio {
	struct list_head by_age; /* first, for the pool */
	struct io_bio bio;	 /* an empty flush has the sector 0 */
	struct bio_layer *layer;
	uint64_t serial;   /* grows with each new entry; 0 once it has ended */
	uint64_t state_ns; /* when it was queued or admitted; unlike those in "bio", it never moves
			    */
	struct open_bio *chain, **link;
	struct bio_ref parent; /* the bio that it was made from */
	uint32_t tid;	       /* of the thread that submitted it to this device */
	uint8_t state;	       /* enum bio_state */
	uint8_t size_class;
	bool watched; /* it may yet turn out to be stuck; decides which list it is on */
	bool reported_stuck;
	bool foreign; /* it is no I/O of the volumes that were chosen; see bio_scope.h */

	/* On a stacked device. */
	bool passed_on; /* a child has been announced */
	bool handed_on; /* it went beneath itself, as its last child, and ends without an event */
	bool went_beneath; /* a child has been submitted */
	bool awaits_flush; /* which counts as beneath, since its end cannot be told from others' */
	int32_t child_error;
	uint32_t children; /* that are unfinished */
	uint64_t beneath_ns, beneath_since_ns, child_ended_ns;
	struct io_bio_path path;
	struct open_bio *next_flush, **flush_link; /* in its layer's list, if flush_link is set */
};

struct bio_table {
	struct open_bio **buckets;
	uint32_t bucket_bits;
	uint32_t count;
	uint32_t class_counts[BIO_SIZE_CLASSES];
	uint32_t classes; /* a bit for each that has bios */
	uint64_t last_serial;
	struct list_head watched, others; /* the oldest first */
	struct pool pool;
};

struct bio_query {
	struct io_dev dev;
	uint64_t sector;
	uint8_t op;	/* enum io_op */
	uint8_t states; /* enum bio_state: every one that will do */
};

static inline struct bio_ref bio_ref_to(struct open_bio *entry)
{
	return (struct bio_ref){ entry, entry->serial };
}

/* NULL if it has ended. */
static inline struct open_bio *bio_ref_get(struct bio_ref ref)
{
	return ref.entry && ref.entry->serial == ref.serial ? ref.entry : NULL;
}

/* The table must not move afterwards. */
void bio_table_init(struct bio_table *table);
/* Adds a copy of the bio, which holds its origin. It starts out watched. NULL if memory ran out. */
struct open_bio *bio_table_add(struct bio_table *table, const struct io_bio *bio,
			       struct error *err);
void bio_table_remove(struct bio_table *table, struct open_bio *entry);
void bio_table_move(struct bio_table *table, struct open_bio *entry, struct io_dev dev,
		    uint64_t sector, uint32_t sectors);
void bio_table_unwatch(struct bio_table *table, struct open_bio *entry);
/* NULL if the table is empty. */
struct open_bio *bio_table_oldest(const struct bio_table *table);
/* The next newer bio that is watched, or the oldest after NULL. NULL at the end. */
struct open_bio *bio_table_next_watched(const struct bio_table *table,
					const struct open_bio *previous);

/* Lists the bios that contain the sector, in no order. Of too many, the oldest are left out. */
uint32_t bio_table_find(const struct bio_table *table, struct bio_query query,
			struct open_bio *matches[BIO_MATCHES]);
/* The same for those that start there. */
uint32_t bio_table_find_starting(const struct bio_table *table, struct bio_query query,
				 struct open_bio *matches[BIO_MATCHES]);

void bio_table_free(struct bio_table *table);

#endif
