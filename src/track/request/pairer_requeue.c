/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pairer's handling of requeues, traced or assumed. */
#include "track/request/match.h"
#include "track/request/pairer_internal.h"

/* A driver that refuses a request is given it again well within this time. */
#define RETRY_NS NS_PER_S

COLD static void move_to_requeued(struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key = match_key(event, PENDING_ISSUED);
	struct pending *entry = pending_find(&pairer->table, &key, FIT_LONGER);

	/* A requeue gives all that is left, so a longer request is another one. */
	if (entry && entry->key.sectors == key.sectors) {
		/* A driver refuses what it was just given, so of equals this is the newest. */
		entry = entry->prev_equal;
		entry->request.requeued_ns = event->time_ns;
		pairer->ops->withdraw(pairer, &entry->request);
	} else {
		key.state = PENDING_CREATED | PENDING_INSERTED | PENDING_REQUEUED;
		entry = pending_find(&pairer->table, &key, FIT_SHORTER);
	}
	if (!entry)
		return;
	pending_rekey(&pairer->table, entry, PENDING_REQUEUED, key.sector, key.sectors);
	same_sector_join(&pairer->table, entry, event->time_ns);
}

/* Whether an equal of this event's request was issued at the same time, and is still in flight. */
static bool has_issue_of_same_time(const struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key = match_key(event, PENDING_ISSUED);
	const struct pending *oldest = pending_find(&pairer->table, &key, FIT_LONGER);

	return oldest && oldest->key.sectors == key.sectors &&
	       oldest->prev_equal->request.issued_ns == event->time_ns;
}

COLD void pairer_on_requeue(struct pairer *pairer, const struct io_event *event)
{
	struct io_event *last = &pairer->last_early_issue;
	struct pending *entry;

	pairer->features |= TRACE_REQUEUES;
	pairer->audit.requeues++;
	if (last->kind != IO_EVENT_ISSUE || last->time_ns != event->time_ns ||
	    !io_dev_equal(last->dev, event->dev) || last->sector != event->sector ||
	    last->sectors != event->sectors || has_issue_of_same_time(pairer, event)) {
		move_to_requeued(pairer, event);
		return;
	}
	/*
	 * Issue, requeue, reissue and completion all fell into one tick of a coarse clock, and the
	 * refused issue has taken the completion. Leave an entry that will absorb the reissue.
	 */
	entry = pairer_begin_request(pairer, last, PENDING_REQUEUED);
	if (entry)
		entry->delivered_early = entry->suspect = true;
	last->kind = IO_EVENT_TICK; /* so that no other requeue matches it */
}

/*
 * Without creations, what looks like a late reissue may be a new request, after one that hangs,
 * that failed over, or whose trace was joined to this one. So that one lends it no time.
 */
static bool drop_doubtful_original(struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key = match_key(event, PENDING_ISSUED);
	struct pending *oldest = pending_find(&pairer->table, &key, FIT_LONGER);
	struct pending *original = oldest ? oldest->prev_equal : NULL;

	if (!original ||
	    (!original->emptied && event->time_ns <= original->request.issued_ns + RETRY_NS))
		return false;
	pairer_drop_request(pairer, original);
	return true;
}

void pairer_assume_requeue(struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key = match_key(event, PENDING_INSERTED);
	struct pending *reinserted = pending_find(&pairer->table, &key, FIT_SHORTER);

	if (!pairer->creations_seen) {
		pairer->audit.doubtful++;
		if (drop_doubtful_original(pairer, event))
			return;
	}
	/* Its way back through the queue looked like a new request. */
	if (reinserted && reinserted->key.sectors == key.sectors)
		pending_remove(&pairer->table, reinserted->prev_equal);
	move_to_requeued(pairer, event);
}
