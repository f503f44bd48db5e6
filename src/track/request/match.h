/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides which unfinished request an event speaks of, and follows requests through merges. */
#ifndef BLKSNOOP_TRACK_REQUEST_MATCH_H
#define BLKSNOOP_TRACK_REQUEST_MATCH_H

#include "track/request/same_sector.h"

/* Flushes and commands print an arbitrary or unset sector, which is 0 in their keys. */
static inline struct pending_key match_key(const struct io_event *event, uint8_t states)
{
	struct pending_key key = {
		.dev = event->dev,
		.sector = event->sector,
		.sectors = event->sectors,
		.op = event->type.op,
		.state = states,
	};

	if (unlikely(!key.sectors) || unlikely(key.op == IO_FLUSH)) {
		if (key.op != IO_OTHER || key.sector == SECTOR_UNSET || key.sector == UINT32_MAX)
			key.sector = 0;
		key.sectors = 0;
		key.op = key.op == IO_FLUSH ? IO_FLUSH : IO_OTHER;
	}
	return key;
}

#define COMPLETABLE (PENDING_ISSUED | PENDING_REQUEUED)

/* The slow path of match_waiting(): "entry" is shorter than the key, or NULL. */
struct pending *match_grown(struct pending_table *table, struct pending *entry,
			    struct pending_key key, uint32_t features);
/* The slow path of match_completion(), for requests that complete at another sector. */
struct pending *match_displaced(const struct pending_table *table, const struct io_event *event);

/*
 * The request that an insert or an issue by this thread continues, or NULL. Where "features" says
 * that merges go unreported, the requests that it has absorbed are removed.
 */
static inline struct pending *match_waiting(struct pending_table *table,
					    const struct pending_key *key, uint32_t tid,
					    uint32_t features)
{
	struct pending *entry = pending_find(table, key, FIT_SHORTER);

	if (entry && unlikely(entry->next_equal != entry))
		entry = same_sector_choose(entry, tid);
	if (entry ? entry->key.sectors == key->sectors : !table->waiting.count)
		return entry;
	return match_grown(table, entry, *key, features);
}

static ALWAYS_INLINE struct pending *match_completion(const struct pending_table *table,
						      const struct io_event *event)
{
	struct pending_key key = match_key(event, COMPLETABLE);
	struct pending *entry = NULL;

	if (key.sectors || key.op == IO_FLUSH)
		entry = pending_find(table, &key, FIT_LONGER);
	return entry || key.op == IO_FLUSH ? entry : match_displaced(table, event);
}

/* Marks the waiting requests in the range of a completion that matched no issue as suspect. */
void match_suspect_waiting(const struct pending_table *table, const struct io_event *event);
void match_merge(struct pending_table *table, const struct io_event *event);
void match_front_merge(struct pending_table *table, const struct io_event *event);

#endif
