/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/request/same_sector.h"

/* Bounds the work for each event. A scheduler holds 256 requests by default. */
#define SAME_SECTOR_LIMIT 1024

static bool waits_at_same_sector(const struct pending *a, const struct pending *b)
{
	return io_dev_equal(a->key.dev, b->key.dev) && a->key.op == b->key.op &&
	       a->key.sector == b->key.sector &&
	       !(a->key.state & (PENDING_ISSUED | PENDING_SET_ASIDE));
}

static uint32_t list_same_sector(const struct pending *entry, struct pending **others)
{
	uint32_t count = 0;

	for (struct pending *ring = *entry->bucket; ring; ring = ring->chain) {
		struct pending *at = ring;

		if (!waits_at_same_sector(ring, entry))
			continue;
		do {
			at = at->prev_equal;
			if (at != entry && !at->partial)
				others[count++] = at;
		} while (at != ring && count < SAME_SECTOR_LIMIT);
		if (count == SAME_SECTOR_LIMIT)
			break;
	}
	return count;
}

bool same_sector_all_wait(const struct pending *entry)
{
	struct pending *others[SAME_SECTOR_LIMIT];

	return list_same_sector(entry, others) >= entry->same_sector;
}

static uint64_t queued_or_created_ns(const struct pending *entry)
{
	return entry->request.insert_seen || entry->issued ? entry->request.queued_ns :
							     entry->request.created_ns;
}

static void set_shared_times(struct pending *entry, uint64_t created_ns, uint64_t queued_ns,
			     uint32_t others)
{
	entry->same_sector = (uint16_t)others;
	entry->request.created_ns = created_ns;
	entry->request.queued_ns = queued_ns;
	entry->ambiguous = true;
}

/* Only the latest leftover of a sector is set aside, so that they cannot pile up. */
static void clear_leftover(struct pending_table *table, struct pending *entry, uint64_t now_ns)
{
	struct pending_key key = entry->key;
	struct pending *earlier;

	if (key.state != PENDING_INSERTED || !entry->request.creation_seen || entry->suspect ||
	    (entry->ambiguous && !same_sector_all_wait(entry))) {
		pending_remove(table, entry);
		return;
	}
	key.state = PENDING_SET_ASIDE;
	key.sectors = UINT32_MAX;
	earlier = pending_find(table, &key, FIT_SHORTER);
	if (earlier)
		pending_remove(table, earlier);
	pending_rekey(table, entry, PENDING_SET_ASIDE, key.sector, entry->key.sectors);
	entry->sure_wait_ns = sub_or_zero(now_ns, entry->request.queued_ns);
}

NOINLINE struct pending *same_sector_recall(const struct pending_table *table,
					    struct pending_key issue, uint64_t now_ns)
{
	struct pending *entry;

	issue.state = PENDING_SET_ASIDE;
	entry = pending_find(table, &issue, FIT_SHORTER);
	if (entry)
		entry->request.created_ns = entry->request.queued_ns =
			sub_or_zero(now_ns, entry->sure_wait_ns);
	return entry;
}

NOINLINE void same_sector_settle(struct pending_table *table, struct pending *entry,
				 uint64_t now_ns)
{
	struct pending *others[SAME_SECTOR_LIMIT];
	uint64_t created_ns = entry->request.created_ns;
	uint64_t queued_ns = queued_or_created_ns(entry);
	/* Commands and flushes have no sector to share. */
	uint32_t count =
		entry->key.sectors && !entry->partial ? list_same_sector(entry, others) : 0;
	uint32_t kept = 0;

	for (uint32_t i = 0; i < count; i++) {
		struct pending *other = others[i];

		if (!other->issued &&
		    (other->first_seen_ns + LEFTOVER_NS < now_ns || i == SAME_SECTOR_LIMIT - 1)) {
			clear_leftover(table, other, now_ns);
			continue;
		}
		created_ns = max_u64(created_ns, other->request.created_ns);
		queued_ns = max_u64(queued_ns, queued_or_created_ns(other));
		others[kept++] = other;
	}
	if (kept)
		set_shared_times(entry, created_ns, queued_ns, kept);
	for (uint32_t i = 0; i < kept; i++)
		set_shared_times(others[i], created_ns, queued_ns, kept);
}

struct pending *same_sector_choose(struct pending *oldest, uint32_t tid)
{
	struct pending *at = oldest;

	if (oldest->issued || !oldest->key.sectors)
		return oldest;
	for (uint32_t i = 0; i < SAME_SECTOR_LIMIT; i++) {
		at = at->prev_equal;
		if (at->request.owner->tid == tid)
			return at;
		if (at == oldest)
			break;
	}
	return oldest->prev_equal;
}
