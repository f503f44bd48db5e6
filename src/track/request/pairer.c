/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Hands each event to its handler, and follows requests up to their issue. */
#include "track/request/pairer.h"

#include <inttypes.h>

#include "track/request/match.h"
#include "track/request/pairer_internal.h"
#include "track/request/request_fields.h"

void pairer_init(struct pairer *pairer, const struct pairer_ops *ops, const struct trace_info *info,
		 struct error *err)
{
	*pairer = (struct pairer){
		.ops = ops,
		.err = err,
		.features = info->features,
		.tasks_filtered = info->tasks_filtered,
		.replays_live = info->replays_live,
		.issues_traced = info->replays_live,
		.limit = PAIRER_LIMIT,
	};
	pending_table_init(&pairer->table);
	flushes_init(&pairer->flushes, err);
	coverage_init(&pairer->coverage, info);
}

COLD void pairer_drop_request(struct pairer *pairer, struct pending *entry)
{
	pairer->audit.dropped += entry->issued;
	if (entry->key.state == PENDING_ISSUED)
		pairer->ops->withdraw(pairer, &entry->request);
	pending_remove(&pairer->table, entry);
}

COLD static int evict_oldest_request(struct pairer *pairer)
{
	const struct pending_table *table = &pairer->table;

	/* A waiting request goes first: without it, its issue and completion still pair. */
	if (table->waiting.count) {
		pairer_drop_request(pairer, pending_oldest(&table->waiting));
		return 0;
	}
	if (!pairer->replays_live)
		return error_set(pairer->err,
				 "more than %" PRIu32
				 " requests are in flight, which is the limit; "
				 "was block_rq_complete traced?",
				 pairer->limit);
	pairer->evicted++;
	pairer_drop_request(pairer, pending_oldest(&table->issued));
	return 0;
}

inline struct pending *pairer_begin_request(struct pairer *pairer, const struct io_event *event,
					    enum pending_state state)
{
	struct pending_table *table = &pairer->table;
	struct pending_key key = match_key(event, state);
	struct pending *entry;

	if (table->waiting.count + table->issued.count >= pairer->limit &&
	    evict_oldest_request(pairer))
		return NULL;
	entry = pending_add(table, &key, state == PENDING_ISSUED, pairer->err);
	if (!entry)
		return NULL;
	request_set_start(pairer, entry, event);
	/* Under a coarse clock, its issue may have been read already. */
	entry->suspect = event->time_ns == pairer->direct_issue_ns;
	return entry;
}

/*
 * Where issues are missing, a request that has waited long may be gone, and this event be of a
 * later one whose start is missing too.
 */
static inline struct pending *find_waiting(struct pairer *pairer, const struct pending_key *key,
					   const struct io_event *event)
{
	struct pending *entry =
		match_waiting(&pairer->table, key, event->task.tid, pairer->features);

	if (!entry || event->time_ns <= entry->first_seen_ns + STALE_NS ||
	    !coverage_lacks_some_issues(&pairer->coverage))
		return entry;
	pairer_drop_request(pairer, entry);
	return NULL;
}

static void pairer_on_create(struct pairer *pairer, const struct io_event *event)
{
	struct pending *entry;

	pairer->creations_seen = true;
	if (unlikely(event->type.preflush))
		flushes_wait(&pairer->flushes, event, &event->task, true);
	/* An empty flush is never issued itself, and a passthrough command has no device yet. */
	if (!event->sectors && (event->type.op != IO_OTHER || !event->sector))
		return;
	entry = pairer_begin_request(pairer, event, PENDING_CREATED);
	if (entry)
		same_sector_join(&pairer->table, entry, event->time_ns);
}

static void pairer_on_insert(struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key = match_key(event, PENDING_CREATED);
	struct pending *entry;

	if (key.op == IO_FLUSH)
		return;
	if (unlikely(!key.sectors))
		pairer_retire_silent(pairer, key.dev, key.op);
	entry = find_waiting(pairer, &key, event);
	if (entry) {
		pending_rekey(&pairer->table, entry, PENDING_INSERTED, key.sector, key.sectors);
	} else {
		/* Back in the queue after a requeue, where it keeps its first start. */
		key.state = PENDING_REQUEUED;
		entry = pending_find(&pairer->table, &key, FIT_SHORTER);
		if (entry && entry->key.sectors == key.sectors)
			return;
		entry = pairer_begin_request(pairer, event, PENDING_INSERTED);
	}
	if (!entry)
		return;
	entry->request.queued_ns = event->time_ns;
	request_set_task(pairer, &entry->request.inserter, &event->task);
	entry->request.insert_seen = true;
	same_sector_join(&pairer->table, entry, event->time_ns);
}

/*
 * If a completion has gone missing, pairing in order would give every later request on that sector
 * the latency of the one before. So where that is suspected, an old request gives way to its equal.
 */
COLD static void drop_stale_equal(struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key = match_key(event, PENDING_ISSUED);
	struct pending *entry;

	while ((entry = pending_find(&pairer->table, &key, FIT_LONGER)) && entry->emptied)
		pairer_drop_request(pairer, entry);
	if (entry && (pairer->has_unmarked_gaps || entry->suspect) &&
	    event->time_ns > entry->request.issued_ns + STALE_NS)
		pairer_drop_request(pairer, entry);
}

/* The same, in a file that turns out to lack completions here and there. */
NOINLINE static void drop_unanswered_equals(struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key = match_key(event, PENDING_ISSUED);
	struct pending *entry;

	while ((entry = pending_find(&pairer->table, &key, FIT_LONGER)) &&
	       event->time_ns > entry->request.issued_ns + STALE_NS &&
	       coverage_lacks_some_completions(&pairer->coverage, &pairer->table.issued)) {
		pairer_drop_request(pairer, entry);
		pairer->coverage.gave_up = true;
	}
}

/* Where no creation can be missing, an issue that lacks one means a request that was set aside. */
static struct pending *recall_request(struct pairer *pairer, const struct pending_key *key,
				      uint64_t now_ns)
{
	struct pending *entry;

	if (!pairer->table.waiting.count || pairer->tasks_filtered || pairer->has_unmarked_gaps ||
	    coverage_lacks_some_issues(&pairer->coverage))
		return NULL;
	entry = same_sector_recall(&pairer->table, *key, now_ns);
	pairer->audit.doubtful += entry != NULL;
	return entry;
}

static void pairer_on_issue(struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key =
		match_key(event, PENDING_CREATED | PENDING_INSERTED | PENDING_REQUEUED);
	struct pending *entry;
	bool again;

	if (unlikely(!key.sectors))
		pairer_retire_silent(pairer, key.dev, key.op);
	if (unlikely(pairer->has_unmarked_gaps || pairer->has_suspects))
		drop_stale_equal(pairer, event);
	if (!pairer->replays_live)
		drop_unanswered_equals(pairer, event);
	entry = find_waiting(pairer, &key, event);
	if (entry && unlikely(entry->delivered_early) && entry->first_seen_ns == event->time_ns) {
		/* The driver may refuse this issue too, which frees the completion again. */
		pairer->last_early_issue = *event;
		pending_remove(&pairer->table, entry);
		return;
	}
	if (!entry)
		entry = recall_request(pairer, &key, event->time_ns);
	again = entry && entry->issued;
	if (entry) {
		pending_rekey(&pairer->table, entry, PENDING_ISSUED, key.sector, key.sectors);
		if (!entry->partial)
			pending_mark_issued(&pairer->table, entry);
	} else {
		if (unlikely(pairer_hides_reissues(pairer)) && key.sectors &&
		    early_has_spent(&pairer->early, event))
			return;
		pairer->direct_issue_ns = event->time_ns;
		entry = pairer_begin_request(pairer, event, PENDING_ISSUED);
		if (!entry)
			return;
	}
	pairer->issues_traced = true;
	entry->suspect = entry->emptied = entry->delivered_early = false;
	if (!entry->partial)
		request_set_issue(pairer, entry, event, again);
	pairer->ops->issue(pairer, &entry->request, again);
	if (unlikely(key.op == IO_OTHER) && !pairer_expects_completion(pairer, entry))
		pairer_withdraw_silent(pairer, entry);
	if (unlikely(event->time_ns <= pairer->early.latest_ns))
		pairer_take_early_completions(pairer, entry, event);
}

/* Gives the request that this completion ends the issue that the trace lacks. */
COLD static void issue_at_insert(struct pairer *pairer, const struct io_event *completion)
{
	struct pending_key key = match_key(completion, PENDING_INSERTED | PENDING_REQUEUED);
	struct pending *entry = pending_find(&pairer->table, &key, FIT_SHORTER);
	struct io_event issue = *completion;

	entry = entry ? entry : pending_find(&pairer->table, &key, FIT_LONGER);
	if (!entry || !entry->request.insert_seen || !key.sectors)
		return;
	issue.kind = IO_EVENT_ISSUE;
	issue.time_ns = entry->request.queued_ns;
	issue.sectors = (uint32_t)max_u64(key.sectors, entry->key.sectors);
	issue.task = *entry->request.inserter;
	pairer_on_issue(pairer, &issue);
	pairer->issues_traced = false;
}

/* Their merges will not show, so these are known again from their issues. */
COLD static void forget_waiting(struct pairer *pairer)
{
	while (pairer->table.waiting.count)
		pairer_drop_request(pairer, pending_oldest(&pairer->table.waiting));
	flushes_clear(&pairer->flushes);
}

COLD static void pairer_on_gap(struct pairer *pairer, const struct io_event *event)
{
	struct io_audit *audit = &pairer->audit;

	if (event->loss.cause == IO_GAP_LOSS) {
		audit->lost_events += min_u64(event->loss.events, ~audit->lost_events);
		audit->loss_uncounted |= event->loss.uncounted || !audit->lost_events;
		/* A file marks a loss at its end, after other CPUs' events from inside it. */
		pairer->has_unmarked_gaps |= !event->loss.until_ns;
	}
	pairer->gap_until_ns = max_u64(pairer->gap_until_ns, event->loss.until_ns);
	while (pairer->table.issued.count)
		pairer_drop_request(pairer, pending_oldest(&pairer->table.issued));
	forget_waiting(pairer);
	early_clear(&pairer->early);
	pairer->at_gap = true;
}

COLD static void resume_after_gap(struct pairer *pairer, uint64_t now_ns)
{
	pairer->at_gap = false;
	pairer->no_partials_until_ns = now_ns + STALE_NS;
	/* The gap may have taken the completions of what starts in this tick. */
	if (pairer->clock_is_coarse)
		pairer->gap_until_ns = max_u64(pairer->gap_until_ns, now_ns + 1);
}

void pairer_event(struct pairer *pairer, const struct io_event *event)
{
	if (!pairer->replays_live)
		coverage_event(&pairer->coverage, event, pairer->err);
	if (unlikely(pairer->at_gap) && event->kind != IO_EVENT_LOST)
		resume_after_gap(pairer, event->time_ns);
	/* What starts while another CPU's events are missing may also end unseen. */
	if (unlikely(event->time_ns < pairer->gap_until_ns) && io_event_has_task(event->kind)) {
		pairer->audit.dropped += event->kind == IO_EVENT_ISSUE;
		return;
	}
	switch (event->kind) {
	case IO_EVENT_CREATE:
		pairer_on_create(pairer, event);
		break;
	case IO_EVENT_INSERT:
		pairer_on_insert(pairer, event);
		break;
	case IO_EVENT_ISSUE:
		pairer_on_issue(pairer, event);
		break;
	case IO_EVENT_COMPLETE:
		if (unlikely(!pairer->issues_traced) && pairer->needs_no_issues)
			issue_at_insert(pairer, event);
		pairer_on_complete(pairer, event);
		break;
	case IO_EVENT_REQUEUE:
		pairer_on_requeue(pairer, event);
		break;
	case IO_EVENT_MERGE:
		pairer->features |= TRACE_MERGES;
		match_merge(&pairer->table, event);
		break;
	case IO_EVENT_FRONT_MERGE:
		pairer->features |= TRACE_FRONT_MERGES;
		match_front_merge(&pairer->table, event);
		break;
	case IO_EVENT_LOST:
		pairer_on_gap(pairer, event);
		break;
	case IO_EVENT_SHEDDING:
		forget_waiting(pairer);
		break;
	default:
		break;
	}
}

static uint32_t find_lacks(const struct pairer *pairer)
{
	const struct coverage *coverage = &pairer->coverage;
	uint32_t lacks = 0;

	for (uint32_t i = 0; i < coverage->devices.count; i++) {
		const struct device_coverage *device = coverage->devices.blocks[i];

		for (enum io_op op = 0; op < IO_OP_COUNT; op++) {
			if (coverage_lacks_completions(coverage, device->dev, op))
				lacks |= IO_LACKS_COMPLETIONS;
			if (coverage_lacks_issues(coverage, device->dev, op))
				lacks |= IO_LACKS_ISSUES;
		}
		if (coverage_lacks_flushes(device))
			lacks |= IO_LACKS_FLUSHES;
	}
	if (coverage_lacks_some_completions(coverage, &pairer->table.issued))
		lacks |= IO_LACKS_SOME_COMPLETIONS;
	if (coverage_lacks_some_issues(coverage))
		lacks |= IO_LACKS_SOME_ISSUES;
	return lacks;
}

struct io_audit pairer_audit(const struct pairer *pairer)
{
	struct io_audit audit = pairer->audit;

	audit.lacks = find_lacks(pairer);
	audit.in_flight = audit.dropped + pairer->table.issued.count;
	if (pairer->names_discards)
		audit.possible_discards = 0;
	if (pairer->flushes_complete) {
		audit.in_flight += audit.untimed_flushes;
		audit.untimed_flushes = 0;
		return audit;
	}
	for (const struct pending *at = pending_oldest(&pairer->table.issued); at;
	     at = pending_newer(&pairer->table.issued, at)) {
		if (at->key.state == PENDING_REQUEUED && !pairer_expects_completion(pairer, at)) {
			audit.in_flight--;
			audit.untimed_flushes += at->key.op == IO_FLUSH;
		}
	}
	return audit;
}

void pairer_free(struct pairer *pairer)
{
	pending_table_free(&pairer->table);
	task_table_free(&pairer->tasks);
	early_free(&pairer->early);
	flushes_clear(&pairer->flushes);
	coverage_free(&pairer->coverage);
}
