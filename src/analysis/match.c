/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/match.h"

#include <string.h>

#include "model/source.h"

#define MERGEABLE (PENDING_CREATED | PENDING_INSERTED)
/* How many of the oldest requests in flight are searched for a zone append. */
#define APPEND_SEARCH 1024

/* Removes the requests that lie end to end behind the survivor, up to the end of the range. */
static void absorb_rest(struct pending_table *table, const struct pending *survivor,
			struct pending_key range)
{
	uint64_t end = range.sector + range.sectors;
	uint64_t next = survivor->key.sector + survivor->key.sectors;

	range.state = MERGEABLE;
	while (next != end) {
		struct pending *absorbed;

		range.sector = next;
		range.sectors = (uint32_t)(end - next);
		absorbed = pending_find_inside(table, &range);
		if (!absorbed)
			return;
		next = absorbed->key.sector + absorbed->key.sectors;
		pending_remove(table, absorbed);
	}
}

struct pending *match_grown(struct pending_table *table, struct pending *entry,
			    struct pending_key key, uint32_t features)
{
	/* A request that was issued once takes no more merges, so a longer one is another. */
	key.state &= MERGEABLE;
	if (entry && entry->key.state == PENDING_REQUEUED)
		entry = pending_find(table, &key, FIT_SHORTER);
	if (!entry && !(features & TRACE_FRONT_MERGES))
		entry = pending_find_inside(table, &key);
	if (entry && !(features & TRACE_MERGES))
		absorb_rest(table, entry, key);
	return entry;
}

/* A command is issued without sectors, and completes with any sector and its length in them. */
static struct pending *match_command(const struct pending_table *table,
				     const struct io_event *event)
{
	struct pending_key key = { .dev = event->dev, .op = IO_OTHER, .state = COMPLETABLE };
	bool placeless =
		!event->sector || event->sector == SECTOR_UNSET || event->sector == UINT32_MAX;
	struct pending *entry = NULL;

	if (!placeless && event->type.op != IO_OTHER)
		return NULL;
	if (!placeless) {
		key.sector = event->sector;
		entry = pending_find(table, &key, FIT_LONGER);
		key.sector = 0;
	}
	if (!entry)
		entry = pending_find(table, &key, FIT_LONGER);
	/* An empty completion can precede the real one, as for any SCSI error. */
	if (!entry || (!event->sectors && entry->request.bytes >= SECTOR_BYTES))
		return NULL;
	/* Before Linux 4.11 commands show as reads and writes. */
	if (event->type.op != IO_OTHER && strcmp(event->type.text, entry->request.type.text) != 0)
		return NULL;
	return entry;
}

/* A zone append is issued at the start of its zone, and completes where the data went. */
static struct pending *match_append(const struct pending_table *table, const struct io_event *event)
{
	struct pending *at = table->issued.oldest;
	struct pending *best = NULL;

	if (event->type.text[0] != 'Z')
		return NULL;
	for (uint32_t i = 0; at && i < APPEND_SEARCH; at = at->newer, i++) {
		if (at->key.state == PENDING_ISSUED && io_dev_equal(at->key.dev, event->dev) &&
		    at->key.sectors == event->sectors && at->key.sector < event->sector &&
		    !strcmp(at->request.type.text, event->type.text) &&
		    (!best || at->key.sector > best->key.sector))
			best = at;
	}
	return best;
}

struct pending *match_displaced(const struct pending_table *table, const struct io_event *event)
{
	struct pending *entry = match_command(table, event);

	return entry || !event->sectors ? entry : match_append(table, event);
}

void match_merge(struct pending_table *table, const struct io_event *event)
{
	struct pending_key key = match_key(event, PENDING_CREATED);
	struct pending *entry = pending_find(table, &key, FIT_SHORTER);

	/* The scheduler tries to merge a request before it inserts it, so those go first. */
	if (!entry) {
		key.state = PENDING_INSERTED;
		entry = pending_find(table, &key, FIT_SHORTER);
	}
	if (entry)
		pending_remove(table, entry->prev_equal);
}

void match_front_merge(struct pending_table *table, const struct io_event *event)
{
	struct pending_key key = match_key(event, MERGEABLE);
	struct pending *entry;

	key.sector += event->sectors;
	key.sectors = UINT32_MAX - event->sectors;
	entry = event->sectors ? pending_find(table, &key, FIT_SHORTER) : NULL;
	if (entry)
		pending_rekey(table, entry, entry->key.state, event->sector,
			      entry->key.sectors + event->sectors);
}
