/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/request/early.h"

#include <stdlib.h>

#include "base/macros.h"
#include "track/request/match.h"

/* So many are searched whatever their times, since those need not be in order. */
#define ALWAYS_SEARCHED 256
/* Takes the place of IO_EVENT_COMPLETE in a spent completion. */
#define KIND_SPENT IO_EVENT_TICK

void early_add(struct early_completions *early, const struct io_event *completion,
	       struct error *err)
{
	if (!early->ring)
		early->ring = alloc_zeroed(EARLY_LIMIT, sizeof(*early->ring), err);
	if (!early->ring)
		return;
	early->ring[early->added++ % EARLY_LIMIT] = *completion;
	early->latest_ns = max_u64(early->latest_ns, completion->time_ns);
}

bool early_take(struct early_completions *early, const struct pending_table *table,
		const struct pending *entry, struct io_event *completion)
{
	/* Flushes, commands and zone appends complete at another sector than their own. */
	bool has_sector = entry->key.sectors && entry->key.op != IO_OTHER &&
			  entry->request.type.text[0] != 'Z';
	struct io_event *first = NULL;

	for (uint64_t back = 1; back <= min_u64(early->added, EARLY_LIMIT); back++) {
		struct io_event *at = &early->ring[(early->added - back) % EARLY_LIMIT];

		if (at->time_ns < entry->request.issued_ns) {
			if (back > ALWAYS_SEARCHED)
				break;
		} else if (at->kind == IO_EVENT_COMPLETE &&
			   (!has_sector || at->sector == entry->key.sector) &&
			   (at->time_ns > entry->request.issued_ns ||
			    at->sectors >= entry->key.sectors) &&
			   match_completion(table, at) == entry) {
			first = at;
		}
	}
	if (!first)
		return false;
	*completion = *first;
	first->kind = KIND_SPENT;
	return true;
}

NOINLINE void early_add_spent(struct early_completions *early, const struct io_event *completion,
			      struct error *err)
{
	struct io_event spent = *completion;

	spent.kind = KIND_SPENT;
	early_add(early, &spent, err);
}

NOINLINE bool early_has_spent(const struct early_completions *early, const struct io_event *issue)
{
	for (uint64_t back = 1; back <= min_u64(early->added, EARLY_LIMIT); back++) {
		const struct io_event *at = &early->ring[(early->added - back) % EARLY_LIMIT];

		if (at->time_ns < issue->time_ns && back > ALWAYS_SEARCHED)
			break;
		if (at->kind == KIND_SPENT && at->time_ns == issue->time_ns &&
		    io_dev_equal(at->dev, issue->dev) && at->type.op == issue->type.op &&
		    at->sector == issue->sector && at->sectors == issue->sectors)
			return true;
	}
	return false;
}

void early_clear(struct early_completions *early)
{
	early->added = early->latest_ns = 0;
}

void early_free(struct early_completions *early)
{
	free(early->ring);
	*early = (struct early_completions){ 0 };
}
