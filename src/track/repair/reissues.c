/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/repair/reissues.h"

#include <stdlib.h>

#include "base/macros.h"
#include "track/request/match.h"

/* Without an event for this long, the completions that are missing are not about to come. */
#define QUIET_NS (100 * NS_PER_MS)
/* After so many completions, or with so many in flight, a sector is simply in constant use. */
#define BUSY_COMPLETIONS 64
/* Where requests are slow, a second completion is awaited for many times as long as the first. */
#define LEAST_REACH_NS NS_PER_S
#define MOST_REACH_NS (30 * NS_PER_S)
#define REACH_FACTOR 20

enum answer {
	NEW_REQUEST,
	REISSUE,
	UNDECIDED
};

/* The oldest request in flight that this event may issue again, or end after a reissue; or NULL. */
static const struct pending *find_maybe_reissued(const struct pairer *pairer,
						 const struct io_event *event)
{
	const struct pending *issued, *waiting;
	struct pending_key key;
	bool may_precede_reissue =
		event->kind == IO_EVENT_COMPLETE && pairer_hides_reissues(pairer) && event->sectors;

	if ((event->kind != IO_EVENT_ISSUE && !may_precede_reissue) ||
	    (pairer->features & TRACE_REQUEUES))
		return NULL;
	key = match_key(event, PENDING_ISSUED);
	/* Those that complete at another sector cannot be counted. */
	if (key.op == IO_OTHER || event->type.text[0] == 'Z')
		return NULL;
	issued = pending_find(&pairer->table, &key, FIT_LONGER);
	if (!issued || issued->key.sectors != key.sectors ||
	    !pairer_expects_completion(pairer, issued))
		return NULL;
	if (may_precede_reissue && issued->request.issued_ns == event->time_ns)
		return NULL;
	key.state = PENDING_CREATED | PENDING_INSERTED;
	waiting = pending_find(&pairer->table, &key, FIT_SHORTER);
	return waiting && waiting->request.creation_seen ? NULL : issued;
}

static void start_tally(struct reissue_tally *tally, const struct pending *oldest,
			const struct io_event *issue, bool creations_seen)
{
	*tally = (struct reissue_tally){
		.scanned = 1,
		.unfinished = 2,
		.lacks_creation = oldest->key.sectors && creations_seen,
		.has_one_equal = oldest->next_equal == oldest,
		.oldest_issue_ns = oldest->request.issued_ns,
		.reach_ns = LEAST_REACH_NS,
		.last_equal_ns = issue->time_ns,
		.latest_ns = issue->time_ns,
	};
	for (const struct pending *at = oldest->next_equal;
	     at != oldest && tally->unfinished <= BUSY_COMPLETIONS; at = at->next_equal)
		tally->unfinished++;
	tally->is_crowded = tally->unfinished > BUSY_COMPLETIONS;
}

static void add_time_since_equal(struct reissue_tally *tally, uint64_t now_ns)
{
	uint64_t since_ns = sub_or_zero(now_ns, tally->last_equal_ns);

	if (tally->resting)
		tally->rest_ns += since_ns;
	else
		tally->busy_ns += since_ns;
	if (!tally->completions)
		tally->first_busy_ns = tally->busy_ns;
	tally->last_equal_ns = now_ns;
}

static void extend_reach(struct reissue_tally *tally, uint64_t done_ns)
{
	uint64_t latency_ns =
		min_u64(sub_or_zero(done_ns, tally->oldest_issue_ns), MOST_REACH_NS / REACH_FACTOR);

	tally->reach_ns = max_u64(LEAST_REACH_NS, REACH_FACTOR * latency_ns);
}

static void count_if_equal(struct reissue_tally *tally, const struct pending_key *key,
			   const struct io_event *event)
{
	struct pending_key other = match_key(event, PENDING_ISSUED);

	if (!io_dev_equal(other.dev, key->dev) || other.op != key->op ||
	    other.sector != key->sector || other.sectors != key->sectors)
		return;
	add_time_since_equal(tally, event->time_ns);
	tally->resting = event->kind == IO_EVENT_COMPLETE;
	if (!tally->resting) {
		tally->unfinished++;
		return;
	}
	tally->unfinished--;
	if (!tally->completions++)
		extend_reach(tally, event->time_ns);
}

/*
 * Whether each issue is promptly followed by a completion and then by a rest. Requests that truly
 * overlap do the opposite: an issue follows each completion.
 */
static bool alternates(const struct reissue_tally *tally)
{
	return tally->has_one_equal && tally->completions > 1 &&
	       tally->busy_ns < tally->rest_ns / 2 &&
	       tally->first_busy_ns < tally->rest_ns / tally->completions / 2;
}

/* The look-ahead is over, and the issues outnumber the completions. */
static enum answer answer_from_tally(const struct reissue_tally *tally)
{
	bool fell_quiet = tally->latest_ns >= tally->last_equal_ns + QUIET_NS;

	return tally->lacks_creation || (tally->completions && fell_quiet) || alternates(tally) ?
		       REISSUE :
		       NEW_REQUEST;
}

static enum answer count_ahead(struct reissues *reissues, bool input_ended)
{
	const struct io_event *issue = &reissues->held[reissues->first];
	struct pending_key key = match_key(issue, PENDING_ISSUED);
	struct reissue_tally *tally = &reissues->tally;

	/* Each of those in flight was found to be a request of its own. */
	if (tally->is_crowded && !tally->lacks_creation)
		return NEW_REQUEST;
	for (; tally->scanned < reissues->count; tally->scanned++) {
		const struct io_event *event =
			&reissues->held[(reissues->first + tally->scanned) % REISSUES_EVENTS];

		if (event->kind == IO_EVENT_REQUEUE)
			return NEW_REQUEST;
		/* The count cannot be finished. If in doubt, a reissue overstates no latency. */
		if (event->kind == IO_EVENT_LOST)
			return tally->lacks_creation || tally->completions == 1 ? REISSUE :
										  NEW_REQUEST;
		tally->latest_ns = max_u64(tally->latest_ns, event->time_ns);
		if (event->time_ns > issue->time_ns + tally->reach_ns)
			return answer_from_tally(tally);
		if (event->kind == IO_EVENT_ISSUE || event->kind == IO_EVENT_COMPLETE)
			count_if_equal(tally, &key, event);
		if (!tally->unfinished)
			return NEW_REQUEST;
		if (tally->completions == BUSY_COMPLETIONS)
			return answer_from_tally(tally);
	}
	return input_ended || reissues->count == REISSUES_EVENTS ? answer_from_tally(tally) :
								   UNDECIDED;
}

/* Looks for an issue that equals the first held completion, and has no creation, in its tick. */
static enum answer scan_rest_of_tick(struct reissues *reissues, bool input_ended)
{
	const struct io_event *completion = &reissues->held[reissues->first];
	struct reissue_tally *tally = &reissues->tally;

	for (; tally->scanned < reissues->count; tally->scanned++) {
		const struct io_event *event =
			&reissues->held[(reissues->first + tally->scanned) % REISSUES_EVENTS];

		if (event->time_ns != completion->time_ns || event->kind == IO_EVENT_LOST ||
		    event->kind == IO_EVENT_REQUEUE)
			return NEW_REQUEST;
		if (event->sector != completion->sector || event->type.op != completion->type.op ||
		    !io_dev_equal(event->dev, completion->dev))
			continue;
		if (event->kind == IO_EVENT_CREATE)
			return NEW_REQUEST;
		if (event->kind == IO_EVENT_ISSUE && event->sectors == completion->sectors)
			return REISSUE;
	}
	return input_ended || reissues->count == REISSUES_EVENTS ? NEW_REQUEST : UNDECIDED;
}

FLATTEN bool reissues_hold(struct reissues *reissues, const struct pairer *pairer,
			   const struct io_event *event)
{
	/* A text does not outlast its batch. */
	if ((!reissues->count && !find_maybe_reissued(pairer, event)) ||
	    event_has_field(event->kind, FIELD_TEXT))
		return false;
	if (!reissues->held)
		reissues->held = alloc_zeroed(REISSUES_EVENTS, sizeof(*event), pairer->err);
	if (!reissues->held)
		return false;
	reissues->held[(reissues->first + reissues->count++) % REISSUES_EVENTS] = *event;
	return true;
}

const struct io_event *reissues_next(struct reissues *reissues, struct pairer *pairer,
				     bool input_ended)
{
	const struct io_event *event;
	enum answer answer;

	if (!reissues->count)
		return NULL;
	event = &reissues->held[reissues->first];
	if (!reissues->tally.scanned) {
		const struct pending *repeated = find_maybe_reissued(pairer, event);

		if (repeated)
			start_tally(&reissues->tally, repeated, event, pairer->creations_seen);
	}
	if (!reissues->tally.scanned)
		answer = NEW_REQUEST;
	else if (event->kind == IO_EVENT_COMPLETE)
		answer = scan_rest_of_tick(reissues, input_ended);
	else if (reissues->tally.lacks_creation && pairer->clock_is_coarse)
		answer = REISSUE; /* completions that precede their issues would spoil the count */
	else
		answer = count_ahead(reissues, input_ended);
	if (answer == UNDECIDED)
		return NULL;
	if (answer == REISSUE)
		pairer_assume_requeue(pairer, event);
	reissues->tally.scanned = 0;
	reissues->first = (reissues->first + 1) % REISSUES_EVENTS;
	reissues->count--;
	return event;
}

void reissues_free(struct reissues *reissues)
{
	free(reissues->held);
	*reissues = (struct reissues){ 0 };
}
