/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/pairer.h"

#include <inttypes.h>
#include <string.h>

#include "track/match.h"
#include "track/stamp.h"

#define STALE_NS (100 * NS_PER_MS)

void pairer_init(struct pairer *pairer, const struct pairer_ops *ops, const struct trace_info *info,
		 struct error *err)
{
	*pairer = (struct pairer){
		.ops = ops,
		.err = err,
		.features = info->features,
		.tasks_filtered = info->tasks_filtered,
		.evicts = info->replays_live,
		.issues_traced = info->replays_live,
		.limit = PAIRER_LIMIT,
	};
	flushes_init(&pairer->flushes, err);
}

COLD static void drop(struct pairer *pairer, struct pending *entry)
{
	pairer->audit.dropped += entry->issued;
	if (entry->key.state == PENDING_ISSUED)
		pairer->ops->withdraw(pairer, &entry->request);
	pending_remove(&pairer->table, entry);
}

COLD static int make_room(struct pairer *pairer)
{
	const struct pending_table *table = &pairer->table;

	/* Those that only wait may have been merged unseen, and cost no row. */
	if (table->waiting.count) {
		drop(pairer, table->waiting.oldest);
		return 0;
	}
	if (!pairer->evicts)
		return error_set(pairer->err,
				 "more than %" PRIu32
				 " requests are in flight, which is the limit; "
				 "was block_rq_complete traced?",
				 pairer->limit);
	pairer->evicted++;
	drop(pairer, table->issued.oldest);
	return 0;
}

/* Starts a request at the first event that is seen of it. */
static inline struct pending *begin(struct pairer *pairer, const struct io_event *event,
				    enum pending_state state)
{
	struct pending_table *table = &pairer->table;
	struct pending_key key = match_key(event, state);
	struct pending *entry;

	if (table->waiting.count + table->issued.count >= pairer->limit && make_room(pairer))
		return NULL;
	entry = pending_add(table, &key, state == PENDING_ISSUED, pairer->err);
	if (!entry)
		return NULL;
	stamp_start(pairer, entry, event);
	/* Under a coarse clock, its issue may have been read already. */
	entry->suspect = event->time_ns == pairer->bare_issue_ns;
	return entry;
}

static void on_create(struct pairer *pairer, const struct io_event *event)
{
	struct pending *entry;

	pairer->creations_seen = true;
	if (unlikely(event->type.preflush))
		flushes_wait(&pairer->flushes, event, &event->task, true);
	/* An empty flush is never issued itself, and a passthrough command has no device yet. */
	if (!event->sectors && (event->type.op != IO_OTHER || !event->sector))
		return;
	entry = begin(pairer, event, PENDING_CREATED);
	if (entry)
		rivals_join(&pairer->table, entry, event->time_ns);
}

static void on_insert(struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key = match_key(event, PENDING_CREATED);
	struct pending *entry;

	if (key.op == IO_FLUSH)
		return;
	entry = match_waiting(&pairer->table, &key, event->task.tid, pairer->features);
	if (entry) {
		pending_rekey(&pairer->table, entry, PENDING_INSERTED, key.sector, key.sectors);
	} else {
		/* Back in the queue after a requeue, where it keeps its first start. */
		key.state = PENDING_REQUEUED;
		entry = pending_find(&pairer->table, &key, FIT_SHORTER);
		if (entry && entry->key.sectors == key.sectors)
			return;
		entry = begin(pairer, event, PENDING_INSERTED);
	}
	if (!entry)
		return;
	entry->request.queued_ns = event->time_ns;
	stamp_task(pairer, &entry->request.inserter, &event->task);
	entry->request.insert_seen = true;
	rivals_join(&pairer->table, entry, event->time_ns);
}

bool pairer_expects_completion(const struct pairer *pairer, const struct pending *entry)
{
	return entry->key.op != IO_FLUSH || entry->request.type.text[1] == 'F' ||
	       pairer->flushes_complete;
}

/* The flush in one of these states, if it is of the old kind that ends without an event. */
static struct pending *find_silent_flush(const struct pairer *pairer, struct io_dev dev,
					 uint8_t states)
{
	struct pending_key key = { .dev = dev, .op = IO_FLUSH, .state = states };
	struct pending *entry = pending_find(&pairer->table, &key, FIT_LONGER);

	return entry && !pairer_expects_completion(pairer, entry) ? entry : NULL;
}

/* Kernels that do not report the end of a flush run only one at a time. */
COLD static void retire_silent_flush(struct pairer *pairer, struct io_dev dev)
{
	struct pending *entry = find_silent_flush(pairer, dev, PENDING_ISSUED | PENDING_REQUEUED);

	if (!entry)
		return;
	drop(pairer, entry);
	flushes_complete(&pairer->flushes, dev);
}

static inline void finish(struct pairer *pairer, struct pending *entry,
			  const struct io_event *event)
{
	struct io_request *request = &entry->request;

	request->done_ns = event->time_ns;
	request->latency_ns = event->time_ns - request->issued_ns;
	request->type = event->type;
	request->type.op = entry->key.op;
	if (unlikely(entry->key.op == IO_FLUSH))
		flushes_complete(&pairer->flushes, event->dev);
	if (unlikely(entry->emulated_fua))
		flushes_wait(&pairer->flushes, event, request->owner, !entry->in_sequence);
	pairer->ops->request(pairer, request);
	pending_remove(&pairer->table, entry);
}

static inline void complete(struct pairer *pairer, struct pending *entry,
			    const struct io_event *event)
{
	if (unlikely(entry->key.state != PENDING_ISSUED)) {
		stamp_order_times(&entry->request);
		pairer->ops->issue(pairer, &entry->request, true);
	}
	if (!entry->request.error)
		entry->request.error = event->error;
	if (event->sectors >= entry->key.sectors) {
		finish(pairer, entry, event);
		return;
	}
	entry->partial = true;
	pending_rekey(&pairer->table, entry, PENDING_ISSUED, entry->key.sector + event->sectors,
		      entry->key.sectors - event->sectors);
}

COLD static void complete_from_early(struct pairer *pairer, struct pending *entry,
				     const struct io_event *issue)
{
	struct io_event completion;
	bool is_partial = true;

	while (is_partial && early_take(&pairer->early, &pairer->table, entry, &completion)) {
		is_partial = completion.sectors < entry->key.sectors;
		/* Its error was counted when it went by. */
		completion.error = 0;
		pairer->audit.unmatched--;
		pairer->last_early = *issue;
		pairer->clock_is_coarse |= completion.time_ns == issue->time_ns;
		complete(pairer, entry, &completion);
	}
}

/*
 * If a completion has gone missing, pairing in order would give every later request on that sector
 * the latency of the one before. So where that is suspected, an old request gives way to its equal.
 */
COLD static void drop_stale_equal(struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key = match_key(event, PENDING_ISSUED);
	struct pending *entry = pending_find(&pairer->table, &key, FIT_LONGER);

	if (entry && (pairer->has_gaps || entry->suspect) &&
	    event->time_ns > entry->request.issued_ns + STALE_NS)
		drop(pairer, entry);
}

static void on_issue(struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key =
		match_key(event, PENDING_CREATED | PENDING_INSERTED | PENDING_REQUEUED);
	struct pending *entry;
	bool again;

	if (unlikely(key.op == IO_FLUSH))
		retire_silent_flush(pairer, event->dev);
	if (unlikely(pairer->has_gaps || pairer->has_suspects))
		drop_stale_equal(pairer, event);
	entry = match_waiting(&pairer->table, &key, event->task.tid, pairer->features);
	if (entry && unlikely(entry->finished) && entry->first_seen_ns == event->time_ns) {
		/* The driver may refuse this issue too, which frees the completion again. */
		pairer->last_early = *event;
		pending_remove(&pairer->table, entry);
		return;
	}
	again = entry && entry->issued;
	if (entry) {
		pending_rekey(&pairer->table, entry, PENDING_ISSUED, key.sector, key.sectors);
		if (!entry->partial)
			pending_mark_issued(&pairer->table, entry);
	} else {
		if (unlikely(pairer_hides_reissues(pairer)) && key.sectors &&
		    early_has_spent(&pairer->early, event))
			return;
		pairer->bare_issue_ns = event->time_ns;
		entry = begin(pairer, event, PENDING_ISSUED);
		if (!entry)
			return;
	}
	pairer->issues_traced = true;
	entry->suspect = entry->finished = false;
	if (!again)
		stamp_first_issue(pairer, entry, event);
	if (!entry->partial)
		stamp_issue(pairer, entry, event);
	pairer->ops->issue(pairer, &entry->request, again);
	if (unlikely(event->time_ns <= pairer->early.latest_ns))
		complete_from_early(pairer, entry, event);
}

COLD static void on_empty_completion(struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key = { event->dev, event->sector, 1, event->type.op, PENDING_ISSUED };
	struct pending *entry =
		event->sector ? pending_find(&pairer->table, &key, FIT_LONGER) : NULL;

	/* An NVMe path that fails over ends its requests like this, and says no more. */
	if (entry)
		entry->suspect = pairer->has_suspects = true;
	if (event->type.op == IO_WRITE) {
		struct pending *flush = find_silent_flush(pairer, event->dev, PENDING_ISSUED);

		flushes_end_sequence(&pairer->flushes, event->dev);
		/* It has probably left the device, but can still pair if its completion comes. */
		if (flush) {
			pairer->ops->withdraw(pairer, &flush->request);
			pending_rekey(&pairer->table, flush, PENDING_REQUEUED, 0, 0);
		}
	}
	if (event->error)
		pairer->ops->stray(pairer, event);
}

COLD static void on_unmatched(struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key = match_key(event, PENDING_CREATED | PENDING_INSERTED);
	struct pending *entry;

	/* Most of these belong to the tasks that were filtered out. */
	if (pairer->tasks_filtered)
		return;
	/* A request can fail before it is issued. Otherwise this is some older one's end. */
	entry = event->error ? pending_find(&pairer->table, &key, FIT_SHORTER) : NULL;
	if (entry)
		pending_remove(&pairer->table, entry);
	match_suspect_waiting(&pairer->table, event);
	pairer->audit.unmatched++;
	early_add(&pairer->early, event, pairer->err);
	pairer->ops->stray(pairer, event);
}

/* Whether a completion that fits this request may well be the end of something else. */
static bool is_doubtful(const struct pairer *pairer, const struct pending *entry,
			const struct io_event *event)
{
	/* Only a failure ends a requeued request; a coarse clock may have put its reissue later. */
	if (entry->key.state == PENDING_REQUEUED)
		return entry->key.sectors && !event->error;
	/* It may be a shorter request's: one dropped at a gap, or whose issue is still to be read.
	 */
	return event->sectors < entry->key.sectors &&
	       (event->time_ns < pairer->whole_until_ns || pairer->clock_is_coarse);
}

static void on_complete(struct pairer *pairer, const struct io_event *event)
{
	struct pending *entry = match_completion(&pairer->table, event);

	if (unlikely(event->type.op == IO_FLUSH))
		pairer->flushes_complete = true;
	if (entry && unlikely(entry->key.state == PENDING_REQUEUED) &&
	    (!entry->issued || pairer->tasks_filtered)) {
		/* It failed unissued, or was issued again by a task that is filtered out. */
		pending_remove(&pairer->table, entry);
		entry = NULL;
	}
	if (entry && unlikely(is_doubtful(pairer, entry, event))) {
		entry->suspect = pairer->has_suspects = true;
		/* If that was its first part, it would stay, and lend its time to a later one. */
		if (entry->key.state == PENDING_ISSUED && event->time_ns < pairer->whole_until_ns)
			drop(pairer, entry);
		entry = NULL;
	}
	if (entry && unlikely(event->time_ns < entry->request.issued_ns)) {
		/* The CPUs' clocks disagree, so its latency cannot be known. */
		drop(pairer, entry);
		entry = NULL;
	}
	if (entry && unlikely(pairer_hides_reissues(pairer)))
		early_add_spent(&pairer->early, event, pairer->err);
	if (entry)
		complete(pairer, entry, event);
	else if (!event->sectors && event->type.op != IO_FLUSH)
		on_empty_completion(pairer, event);
	else
		on_unmatched(pairer, event);
}

COLD static void requeue(struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key = match_key(event, PENDING_ISSUED);
	struct pending *entry = pending_find(&pairer->table, &key, FIT_LONGER);

	/* A requeue gives all that is left, so a longer request is another one. */
	if (entry && entry->key.sectors == key.sectors) {
		/* A driver refuses what it was just given, so of equals this is the newest. */
		entry = entry->prev_equal;
		pairer->ops->withdraw(pairer, &entry->request);
	} else {
		key.state = PENDING_CREATED | PENDING_INSERTED | PENDING_REQUEUED;
		entry = pending_find(&pairer->table, &key, FIT_SHORTER);
	}
	if (!entry)
		return;
	pending_rekey(&pairer->table, entry, PENDING_REQUEUED, key.sector, key.sectors);
	rivals_join(&pairer->table, entry, event->time_ns);
}

/* Whether an equal of this event's request was issued at the same time, and is still in flight. */
static bool has_issue_of_same_time(const struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key = match_key(event, PENDING_ISSUED);
	const struct pending *oldest = pending_find(&pairer->table, &key, FIT_LONGER);

	return oldest && oldest->key.sectors == key.sectors &&
	       oldest->prev_equal->request.issued_ns == event->time_ns;
}

COLD static void on_requeue(struct pairer *pairer, const struct io_event *event)
{
	struct io_event *last = &pairer->last_early;
	struct pending *entry;

	pairer->features |= TRACE_REQUEUES;
	pairer->audit.requeues++;
	if (last->kind != IO_EVENT_ISSUE || last->time_ns != event->time_ns ||
	    !io_dev_equal(last->dev, event->dev) || last->sector != event->sector ||
	    last->sectors != event->sectors || has_issue_of_same_time(pairer, event)) {
		requeue(pairer, event);
		return;
	}
	/* Issue, requeue, reissue and completion all fell into one tick of a coarse clock. */
	entry = begin(pairer, last, PENDING_REQUEUED);
	if (entry)
		entry->finished = entry->suspect = true;
	last->kind = IO_EVENT_TICK;
}

void pairer_assume_requeue(struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key = match_key(event, PENDING_INSERTED);
	struct pending *reinserted = pending_find(&pairer->table, &key, FIT_SHORTER);

	/* Its way back through the queue looked like a new request. */
	if (reinserted && reinserted->key.sectors == key.sectors)
		pending_remove(&pairer->table, reinserted->prev_equal);
	requeue(pairer, event);
}

COLD static void on_gap(struct pairer *pairer, const struct io_event *event)
{
	struct io_audit *audit = &pairer->audit;

	if (event->loss.cause == IO_GAP_LOSS) {
		audit->lost_events += min_u64(event->loss.events, ~audit->lost_events);
		audit->loss_uncounted |= event->loss.uncounted || !audit->lost_events;
		/* A file marks a loss at its end, after other CPUs' events from inside it. */
		pairer->has_gaps |= !event->loss.until_ns;
	}
	pairer->blind_until_ns = max_u64(pairer->blind_until_ns, event->loss.until_ns);
	while (pairer->table.issued.oldest)
		drop(pairer, pairer->table.issued.oldest);
	while (pairer->table.waiting.oldest)
		drop(pairer, pairer->table.waiting.oldest);
	flushes_clear(&pairer->flushes);
	early_clear(&pairer->early);
	pairer->at_gap = true;
}

COLD static void resume_after_gap(struct pairer *pairer, uint64_t now_ns)
{
	pairer->at_gap = false;
	pairer->whole_until_ns = now_ns + STALE_NS;
	/* The gap may have taken the completions of what starts in this tick. */
	if (pairer->clock_is_coarse)
		pairer->blind_until_ns = max_u64(pairer->blind_until_ns, now_ns + 1);
}

void pairer_event(struct pairer *pairer, const struct io_event *event)
{
	if (unlikely(pairer->at_gap) && event->kind != IO_EVENT_LOST)
		resume_after_gap(pairer, event->time_ns);
	/* What starts while another CPU's events are missing may also end unseen. */
	if (unlikely(event->time_ns < pairer->blind_until_ns) && io_event_has_task(event->kind)) {
		pairer->audit.dropped += event->kind == IO_EVENT_ISSUE;
		return;
	}
	switch (event->kind) {
	case IO_EVENT_CREATE:
		on_create(pairer, event);
		break;
	case IO_EVENT_INSERT:
		on_insert(pairer, event);
		break;
	case IO_EVENT_ISSUE:
		on_issue(pairer, event);
		break;
	case IO_EVENT_COMPLETE:
		on_complete(pairer, event);
		break;
	case IO_EVENT_REQUEUE:
		on_requeue(pairer, event);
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
		on_gap(pairer, event);
		break;
	default:
		break;
	}
}

struct io_audit pairer_audit(const struct pairer *pairer)
{
	struct io_audit audit = pairer->audit;

	audit.in_flight = audit.dropped + pairer->table.issued.count;
	return audit;
}

void pairer_free(struct pairer *pairer)
{
	pending_table_free(&pairer->table);
	task_table_free(&pairer->tasks);
	early_free(&pairer->early);
	flushes_clear(&pairer->flushes);
}
