/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps a waiting request from lending its time or owner to another.
 *
 * Several requests can wait at one sector, for one operation. Back merges are not traced, so their
 * lengths do not say which of them an issue means. One may also be a leftover: a request whose end
 * was never seen. So all are timed from the latest of them, and a wait can come out too short, but
 * not too long.
 *
 * A probable leftover that was queued may yet be starving. It is "set aside", where it bears on no
 * other, and only an issue that no other request explains can take it.
 */
#ifndef BLKSNOOP_TRACK_REQUEST_SAME_SECTOR_H
#define BLKSNOOP_TRACK_REQUEST_SAME_SECTOR_H

#include "base/macros.h"
#include "track/request/pending.h"

/* A request that is this much older than another at its sector is taken for a leftover. */
#define LEFTOVER_NS NS_PER_S

void same_sector_settle(struct pending_table *table, struct pending *entry, uint64_t now_ns);

/* Call when a waiting request is new at its sector, or was inserted. Clears leftovers away. */
static inline void same_sector_join(struct pending_table *table, struct pending *entry,
				    uint64_t now_ns)
{
	if (!pending_is_alone(entry))
		same_sector_settle(table, entry, now_ns);
}

/* Of a request and its equals, the newest that this thread created, else the newest. */
struct pending *same_sector_choose(struct pending *oldest, uint32_t tid);
/* Whether all that this ambiguous request met at its sector still wait, so that it does too. */
bool same_sector_all_wait(const struct pending *entry);
/* The request that was set aside where this issue is, with the wait that is sure; or NULL. */
struct pending *same_sector_recall(const struct pending_table *table, struct pending_key issue,
				   uint64_t now_ns);

#endif
