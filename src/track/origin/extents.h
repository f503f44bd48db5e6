/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A map from ranges of numbers to files, in which the newest entry wins. Once it is full, each new
 * range takes the place of the oldest, so the map may forget but never brings back what was there.
 */
#ifndef BLKSNOOP_TRACK_ORIGIN_EXTENTS_H
#define BLKSNOOP_TRACK_ORIGIN_EXTENTS_H

#include "base/error.h"
#include "model/file.h"

struct extent {
	uint64_t first, end;
	const struct io_file *file; /* held; NULL in a free slot */
	bool reads_only;
	struct extent *left, *right;
};

/* A zeroed struct with a capacity, of at least 4, is ready. */
struct extents {
	uint32_t capacity;
	uint32_t next_slot, used_slots;
	struct extent *slots;
	struct extent *root;	   /* of a treap, whose priorities are hashes of the slots */
	const struct extent *last; /* found; lookups come in runs */
};

/* With a NULL file, the range is only emptied. */
void extents_assign(struct extents *extents, uint64_t first, uint64_t end,
		    const struct io_file *file, bool reads_only, struct error *err);
/* The range that holds this number, or NULL. */
const struct extent *extents_find(struct extents *extents, uint64_t number);
void extents_clear(struct extents *extents);
void extents_free(struct extents *extents);

#endif
