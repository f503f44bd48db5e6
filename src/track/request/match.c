/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/request/match.h"

#include <string.h>

#include "model/source.h"

#define MERGEABLE (PENDING_CREATED | PENDING_INSERTED)
/* How many of the oldest requests in flight are searched for a zone append. */
#define APPEND_SEARCH 1024
/* The size of a zone is a power of two, from 1 MiB to 8 GiB. */
#define ZONE_MIN_SECTORS (UINT64_C(1) << 11)
#define ZONE_MAX_SECTORS (UINT64_C(1) << 24)

/* A request at the key's sector that is longer only because it was mistaken for another there. */
static struct pending *find_mixed_up(const struct pending_table *table,
				     const struct pending_key *key)
{
	struct pending *entry = pending_find(table, key, FIT_LONGER);

	return entry && entry->ambiguous ? entry : NULL;
}

/* The requests in the range were merged into one. Removes all but that one, and returns it. */
static struct pending *remove_absorbed_requests(struct pending_table *table,
						struct pending *survivor, struct pending_key range)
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
			break;
		next = absorbed->key.sector + absorbed->key.sectors;
		if (survivor->first_seen_ns + LEFTOVER_NS < absorbed->first_seen_ns) {
			pending_remove(table, survivor);
			survivor = absorbed;
		} else {
			pending_remove(table, absorbed);
		}
	}
	return survivor;
}

NOINLINE struct pending *match_grown(struct pending_table *table, struct pending *entry,
				     struct pending_key key, uint32_t features)
{
	/* A request that was issued once takes no more merges, so a longer one is another. */
	key.state &= MERGEABLE;
	if (entry && entry->key.state == PENDING_REQUEUED)
		entry = pending_find(table, &key, FIT_SHORTER);
	if (!entry) {
		entry = find_mixed_up(table, &key);
		if (entry)
			return entry;
	}
	if (!entry && !(features & TRACE_FRONT_MERGES))
		entry = pending_find_inside(table, &key);
	if (entry && !(features & TRACE_MERGES))
		entry = remove_absorbed_requests(table, entry, key);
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
	if (event->type.op != IO_OTHER &&
	    (event->type.text[0] != entry->issued_as ||
	     strcmp(event->type.text + 1, entry->request.type.text + 1) != 0))
		return NULL;
	return entry;
}

static bool could_start_zone_of(uint64_t start, uint64_t sector)
{
	uint64_t bits = start | ZONE_MAX_SECTORS;
	uint64_t alignment = bits & ~(bits - 1);

	return alignment >= ZONE_MIN_SECTORS && sector - start < alignment;
}

/* A zone append is issued at the start of its zone, and completes where the data went. */
static struct pending *match_append(const struct pending_table *table, const struct io_event *event)
{
	struct pending *at = pending_oldest(&table->issued);
	struct pending *best = NULL;
	/* Older kernels show it as N, like write-zeroes and others. */
	bool is_named = event->type.text[0] == 'Z';

	if (!is_named && event->type.text[0] != 'N')
		return NULL;
	for (uint32_t i = 0; at && i < APPEND_SEARCH; at = pending_newer(&table->issued, at), i++) {
		if (at->key.state == PENDING_ISSUED && io_dev_equal(at->key.dev, event->dev) &&
		    at->key.sectors == event->sectors && at->key.sector < event->sector &&
		    !strcmp(at->request.type.text, event->type.text) &&
		    (is_named || could_start_zone_of(at->key.sector, event->sector)) &&
		    (!best || at->key.sector > best->key.sector))
			best = at;
	}
	return best;
}

NOINLINE struct pending *match_displaced(const struct pending_table *table,
					 const struct io_event *event)
{
	struct pending *entry = match_command(table, event);

	return entry || !event->sectors ? entry : match_append(table, event);
}

void match_suspect_waiting(const struct pending_table *table, const struct io_event *event)
{
	struct pending_key range = match_key(event, MERGEABLE);
	struct pending *entry;

	while (range.sectors && (entry = pending_find_inside(table, &range))) {
		uint32_t passed = (uint32_t)(entry->key.sector - range.sector) + entry->key.sectors;

		entry->suspect = true;
		range.sector += passed;
		range.sectors -= passed;
	}
}

NOINLINE void match_merge(struct pending_table *table, const struct io_event *event)
{
	struct pending_key key = match_key(event, MERGEABLE);
	struct pending *entry = pending_find(table, &key, FIT_SHORTER);

	if (entry && entry->key.state == PENDING_INSERTED) {
		struct pending_key created_key = match_key(event, PENDING_CREATED);
		struct pending *created = pending_find(table, &created_key, FIT_SHORTER);

		/* The scheduler tries to merge a request before it inserts it. */
		if (created && created->key.sectors == entry->key.sectors)
			entry = created;
	}
	if (!entry)
		entry = find_mixed_up(table, &key);
	if (entry)
		pending_remove(table, entry->prev_equal);
}

NOINLINE void match_front_merge(struct pending_table *table, const struct io_event *event)
{
	struct pending_key key = match_key(event, MERGEABLE);
	struct pending *entry;

	key.sector += event->sectors;
	key.sectors = UINT32_MAX - event->sectors;
	entry = event->sectors ? pending_find(table, &key, FIT_SHORTER) : NULL;
	if (!entry)
		return;
	pending_rekey(table, entry, entry->key.state, event->sector,
		      entry->key.sectors + event->sectors);
	same_sector_join(table, entry, event->time_ns);
}
