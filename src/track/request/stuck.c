/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/request/stuck.h"

#include "base/macros.h"
#include "model/sink.h"
#include "track/request/same_sector.h"

struct stuck_search stuck_search_start(const struct pairer *pairer, uint64_t now_ns)
{
	bool sees_ends = pairer->replays_live ||
			 !coverage_lacks_some_completions(&pairer->coverage, &pairer->table.issued);
	/* If issues can be missing, a request that seems to wait may be long gone. */
	bool sees_issues = sees_ends && !pairer->tasks_filtered && !pairer->has_unmarked_gaps &&
			   pairer->issues_traced && !coverage_lacks_some_issues(&pairer->coverage);

	return (struct stuck_search){
		.pairer = pairer,
		.now_ns = now_ns,
		.issued = sees_ends ? pending_oldest(&pairer->table.issued) : NULL,
		.waiting = sees_issues ? pending_oldest(&pairer->table.waiting) : NULL,
	};
}

/* Moves on to the next stuck request among the issued. Returns its age, or 0 if there is none. */
static uint64_t seek_issued(struct stuck_search *search)
{
	const struct pending_list *list = &search->pairer->table.issued;

	for (; search->issued; search->issued = pending_newer(list, search->issued)) {
		const struct pending *at = search->issued;
		uint64_t age_ns = sub_or_zero(search->now_ns, at->request.issued_ns);

		if (age_ns <= STUCK_NS)
			break;
		if (!at->suspect && pairer_expects_completion(search->pairer, at) &&
		    !coverage_lacks_completions(&search->pairer->coverage, at->key.dev, at->key.op))
			return age_ns;
	}
	return 0;
}

static bool surely_waits(const struct pairer *pairer, const struct pending *entry)
{
	/* One that was only created may have been absorbed, unless every merge is traced. */
	bool was_queued = entry->request.insert_seen || (pairer->features & TRACE_MERGES);

	return was_queued && entry->key.sectors && entry->key.state != PENDING_SET_ASIDE &&
	       !entry->suspect && (!entry->ambiguous || same_sector_all_wait(entry)) &&
	       !coverage_lacks_issues(&pairer->coverage, entry->key.dev, entry->key.op);
}

static uint64_t seek_waiting(struct stuck_search *search)
{
	const struct pending_list *list = &search->pairer->table.waiting;

	for (; search->waiting; search->waiting = pending_newer(list, search->waiting)) {
		uint64_t age_ns = sub_or_zero(search->now_ns, search->waiting->first_seen_ns);

		if (age_ns <= STUCK_WAITING_NS)
			break;
		if (surely_waits(search->pairer, search->waiting))
			return age_ns;
	}
	return 0;
}

static void describe_unissued(struct pending *entry, uint64_t now_ns)
{
	struct io_request *request = &entry->request;

	request->sector = entry->key.sector;
	request->bytes = (uint64_t)entry->key.sectors * SECTOR_BYTES;
	request->issued_ns = now_ns;
	io_task_assign(&request->issuer, request->owner);
	if (!request->insert_seen) {
		request->queued_ns = request->created_ns;
		io_task_assign(&request->inserter, request->owner);
	}
}

struct pending *stuck_search_next(struct stuck_search *search, uint64_t *age_ns)
{
	uint64_t issued_age_ns = seek_issued(search);
	uint64_t waiting_age_ns = seek_waiting(search);
	const struct pending_table *table = &search->pairer->table;
	struct pending *entry = waiting_age_ns > issued_age_ns ? search->waiting : search->issued;

	*age_ns = max_u64(issued_age_ns, waiting_age_ns);
	if (!*age_ns)
		return NULL;
	if (entry->issued) {
		search->issued = pending_newer(&table->issued, entry);
	} else {
		search->waiting = pending_newer(&table->waiting, entry);
		describe_unissued(entry, search->now_ns);
	}
	return entry;
}
