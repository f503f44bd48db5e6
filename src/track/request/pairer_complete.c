/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pairer's handling of completions: whole, partial, empty, early and unmatched. */
#include <errno.h>

#include "track/request/match.h"
#include "track/request/pairer_internal.h"
#include "track/request/request_fields.h"

/* Equals that were issued this far apart get very different latencies if they are swapped. */
#define DOUBT_NS (10 * NS_PER_MS)
/* A request may be overtaken once it is this old, by an equal that is so many times younger. */
#define OVERTAKE_NS (100 * NS_PER_MS)
#define OVERTAKE_FACTOR 100
/* And only if the device's latest latency is nearer that of the younger, by ratio. */
#define OVERTAKE_LATEST_FACTOR 10
/* The empty completions that close a flush sequence follow its flush within this time. */
#define SEQUENCE_END_NS (100 * NS_PER_MS)

bool pairer_expects_completion(const struct pairer *pairer, const struct pending *entry)
{
	if (entry->key.sectors || pairer->flushes_complete)
		return true;
	if (entry->key.op == IO_FLUSH)
		return entry->request.type.text[1] == 'F';
	return entry->request.bytes || entry->issued_as != 'N' || pairer->commands_complete ||
	       !(pairer->features & TRACE_HIDES_ERRORS);
}

/* The flush or command in one of these states, if it is of the old kind that ends unseen. */
static struct pending *find_silent(const struct pairer *pairer, struct io_dev dev, uint8_t op,
				   uint8_t states)
{
	struct pending_key key = { .dev = dev, .op = op, .state = states };
	struct pending *entry = pending_find(&pairer->table, &key, FIT_LONGER);

	return entry && !pairer_expects_completion(pairer, entry) ? entry : NULL;
}

/* Kernels that do not report the end of a flush run only one at a time. */
COLD void pairer_retire_silent(struct pairer *pairer, struct io_dev dev, uint8_t op)
{
	struct pending *entry = find_silent(pairer, dev, op, COMPLETABLE);

	if (!entry || !entry->issued)
		return;
	if (entry->key.state == PENDING_ISSUED)
		pairer->ops->withdraw(pairer, &entry->request);
	pending_remove(&pairer->table, entry);
	if (op == IO_FLUSH) {
		pairer->audit.untimed_flushes++;
		flushes_complete(&pairer->flushes, dev);
	}
}

COLD void pairer_withdraw_silent(struct pairer *pairer, struct pending *entry)
{
	pairer->ops->withdraw(pairer, &entry->request);
	pending_rekey(&pairer->table, entry, PENDING_REQUEUED, 0, 0);
}

/* Reads what a finished request tells of an old kernel, and makes up for what that hides. */
NOINLINE static void interpret_old_request(struct pairer *pairer, struct pending *entry)
{
	struct io_request *request = &entry->request;
	const char *type = request->type.text;

	pairer->commands_complete |= entry->key.op == IO_OTHER && !request->bytes;
	pairer->names_discards |= entry->key.op == IO_DISCARD || !strncmp(type, "FF", 2);
	if (pairer->features & TRACE_HIDES_DISCARDS)
		pairer->audit.possible_discards += !strcmp(type, "W") || !strcmp(type, "WE");
	/*
	 * SCSI completes nothing of a request that failed, and then all of it, with no error either
	 * time. For a synchronous write, the first may as well have closed another's flush
	 * sequence.
	 */
	if (entry->emptied && !request->error && (entry->key.op == IO_READ || !request->type.sync))
		request->error = -EIO;
}

static inline struct latest_latency *latest_of(struct pairer *pairer, struct io_dev dev)
{
	/* The minor numbers of SCSI disks are 16 apart. */
	return &pairer->latest[(dev.major + dev.minor + dev.minor / 16) % LATEST_LATENCIES];
}

static inline void deliver_request(struct pairer *pairer, struct pending *entry,
				   const struct io_event *event)
{
	struct io_request *request = &entry->request;

	request->done_ns = event->time_ns;
	request->latency_ns = event->time_ns - request->issued_ns;
	*latest_of(pairer, event->dev) = (struct latest_latency){ event->dev, request->latency_ns };
	request->type = event->type;
	request->type.op = entry->key.op;
	if (unlikely(entry->key.op == IO_OTHER))
		request_set_command_type(request);
	if (pairer->features & TRACE_HIDES_ERRORS)
		interpret_old_request(pairer, entry);
	if (unlikely(entry->key.op == IO_FLUSH))
		flushes_complete(&pairer->flushes, event->dev);
	if (unlikely(entry->emulated_fua))
		flushes_wait(&pairer->flushes, event, request->owner, !request->awaited_flush);
	if (!pairer->replays_live)
		coverage_matched(&pairer->coverage, request, pairer->err);
	pairer->ops->request(pairer, request);
	pending_remove(&pairer->table, entry);
}

static inline void apply_completion(struct pairer *pairer, struct pending *entry,
				    const struct io_event *event)
{
	if (unlikely(entry->key.state != PENDING_ISSUED)) {
		request_order_times(&entry->request);
		pairer->ops->issue(pairer, &entry->request, true);
	}
	if (!entry->request.error)
		entry->request.error = event->error;
	if (event->sectors >= entry->key.sectors) {
		deliver_request(pairer, entry, event);
		return;
	}
	entry->partial = true;
	pending_rekey(&pairer->table, entry, PENDING_ISSUED, entry->key.sector + event->sectors,
		      entry->key.sectors - event->sectors);
}

COLD void pairer_take_early_completions(struct pairer *pairer, struct pending *entry,
					const struct io_event *issue)
{
	struct io_event completion;
	bool is_partial = true;

	while (is_partial && early_take(&pairer->early, &pairer->table, entry, &completion)) {
		is_partial = completion.sectors < entry->key.sectors;
		/* Its error was counted when it went by. */
		completion.error = 0;
		pairer->audit.unmatched--;
		coverage_matched_late(&pairer->coverage, &completion);
		pairer->last_early_issue = *issue;
		pairer->clock_is_coarse |= completion.time_ns == issue->time_ns;
		apply_completion(pairer, entry, &completion);
	}
}

/* An empty flush ends as a write of no length at sector 0, whatever else is in flight there. */
static bool may_end_empty_flush(const struct pairer *pairer, const struct io_event *event)
{
	return !event->sector && event->type.op == IO_WRITE &&
	       ((pairer->flushes_complete &&
		 event->time_ns < pairer->flush_done_ns + SEQUENCE_END_NS) ||
		find_silent(pairer, event->dev, IO_FLUSH, COMPLETABLE));
}

/* An NVMe path that fails over ends its requests with an empty completion, and says no more. */
static bool mark_emptied(struct pairer *pairer, const struct io_event *event, uint8_t op)
{
	struct pending_key key = { event->dev, event->sector, 1, op, PENDING_ISSUED };
	struct pending *oldest = pending_find(&pairer->table, &key, FIT_LONGER);
	struct pending *entry = oldest;

	if (!oldest)
		return false;
	while (entry->emptied && entry->next_equal != oldest)
		entry = entry->next_equal;
	entry->emptied = entry->suspect = pairer->has_suspects = true;
	return true;
}

/* Before Linux 4.8, the empty completion of a read shows as N, as that of a command does. */
static bool empties_old_read(struct pairer *pairer, const struct io_event *event)
{
	return event->type.op == IO_OTHER && (pairer->features & TRACE_HIDES_ERRORS) &&
	       mark_emptied(pairer, event, IO_READ);
}

COLD static void on_empty_completion(struct pairer *pairer, const struct io_event *event)
{
	if (!may_end_empty_flush(pairer, event))
		mark_emptied(pairer, event, event->type.op);
	if (event->type.op == IO_WRITE) {
		struct pending *flush = find_silent(pairer, event->dev, IO_FLUSH, PENDING_ISSUED);

		flushes_end_sequence(&pairer->flushes, event->dev);
		if (flush)
			pairer_withdraw_silent(pairer, flush);
	}
	if (event->error)
		pairer->ops->stray(pairer, event);
}

COLD static void count_unmatched_completion(struct pairer *pairer, const struct io_event *event)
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
	if (!pairer->replays_live)
		coverage_unmatched(&pairer->coverage, event, pairer->err);
	early_add(&pairer->early, event, pairer->err);
	pairer->ops->stray(pairer, event);
}

/* Whether a completion that fits this request may well be the end of something else. */
static bool completion_is_doubtful(const struct pairer *pairer, const struct pending *entry,
				   const struct io_event *event)
{
	/* Only a failure ends a requeued request; a coarse clock may have put its reissue later. */
	if (entry->key.state == PENDING_REQUEUED)
		return entry->key.sectors && !event->error;
	/* It may end a shorter request, which was dropped at a gap or is still to be read. */
	return event->sectors < entry->key.sectors &&
	       (event->time_ns < pairer->no_partials_until_ns || pairer->clock_is_coarse);
}

/*
 * Which of several equals in flight a completion ends. That is the oldest, unless it seems to hang:
 * each later request would then get the start of the one before.
 */
COLD static struct pending *choose_among_equals(struct pairer *pairer, struct pending *oldest,
						uint64_t now_ns)
{
	struct pending *next = oldest->next_equal;
	uint64_t lead_ns = sub_or_zero(next->request.issued_ns, oldest->request.issued_ns);
	uint64_t next_age_ns = sub_or_zero(now_ns, next->request.issued_ns);
	const struct latest_latency *latest = latest_of(pairer, oldest->key.dev);
	bool is_backed_up = io_dev_equal(latest->dev, oldest->key.dev) &&
			    latest->ns >= lead_ns / OVERTAKE_LATEST_FACTOR;

	pairer->audit.doubtful += lead_ns >= DOUBT_NS;
	oldest->overtaken |= !oldest->in_line && !is_backed_up && lead_ns >= OVERTAKE_NS &&
			     next_age_ns < lead_ns / OVERTAKE_FACTOR;
	if (oldest->overtaken)
		return next;
	next->in_line = true;
	return oldest;
}

/* Whether its own completion may be missing, and this one be of a request whose issue is. */
static bool may_be_long_gone(const struct pairer *pairer, const struct pending *entry,
			     uint64_t now_ns)
{
	return unlikely(now_ns > entry->request.issued_ns + STALE_NS) &&
	       coverage_lacks_some_issues(&pairer->coverage) &&
	       coverage_lacks_some_completions(&pairer->coverage, &pairer->table.issued);
}

void pairer_on_complete(struct pairer *pairer, const struct io_event *event)
{
	struct pending *entry;

	if (unlikely(!event->sectors) && empties_old_read(pairer, event))
		return;
	entry = match_completion(&pairer->table, event);
	if (unlikely(event->type.op == IO_FLUSH)) {
		pairer->flushes_complete = true;
		pairer->flush_done_ns = event->time_ns;
	}
	while (entry && may_be_long_gone(pairer, entry, event->time_ns)) {
		pairer_drop_request(pairer, entry);
		pairer->coverage.gave_up = true;
		entry = match_completion(&pairer->table, event);
	}
	if (entry && unlikely(entry->next_equal != entry) && entry->key.sectors &&
	    entry->key.state == PENDING_ISSUED)
		entry = choose_among_equals(pairer, entry, event->time_ns);
	if (entry && unlikely(entry->key.state == PENDING_REQUEUED) &&
	    (!entry->issued || pairer->tasks_filtered)) {
		/* It failed unissued, or was issued again by a task that is filtered out. */
		pending_remove(&pairer->table, entry);
		entry = NULL;
	}
	if (entry && unlikely(completion_is_doubtful(pairer, entry, event))) {
		entry->suspect = pairer->has_suspects = true;
		/* If that was its first part, it would stay, and lend its time to a later one. */
		if (entry->key.state == PENDING_ISSUED &&
		    event->time_ns < pairer->no_partials_until_ns)
			pairer_drop_request(pairer, entry);
		entry = NULL;
	}
	if (entry && unlikely(event->time_ns < entry->request.issued_ns)) {
		/* The CPUs' clocks disagree, so its latency cannot be known. */
		pairer_drop_request(pairer, entry);
		entry = NULL;
	}
	if (entry && unlikely(pairer_hides_reissues(pairer)))
		early_add_spent(&pairer->early, event, pairer->err);
	if (entry)
		apply_completion(pairer, entry, event);
	else if (!event->sectors && event->type.op != IO_FLUSH)
		on_empty_completion(pairer, event);
	else
		count_unmatched_completion(pairer, event);
}
