/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/cut.h"

#include <stdlib.h>
#include <string.h>

#include "track/request/match.h"

static void place(struct cut *cut, uint64_t start_ns)
{
	cut->placed = true;
	cut->start_ns = cut->latest_ns = start_ns;
	cut->since_ns = start_ns + cut->asked.since_ns;
	if (cut->asked.until_ns)
		cut->until_ns = min_u64(cut->until_ns, start_ns + cut->asked.until_ns);
}

void cut_init(struct cut *cut, const struct trace_info *info, struct cut_bounds asked)
{
	*cut = (struct cut){
		.active = asked.since_ns || asked.until_ns || info->is_cut,
		.info = info,
		.asked = asked,
		.until_ns = info->is_cut && info->cut_until_ns ? info->cut_until_ns : UINT64_MAX,
	};
	if (cut->active)
		cut->phase = CUT_BEFORE;
	if (cut->active && info->has_start)
		place(cut, info->start_ns);
}

bool cut_is_reached(struct cut *cut, struct pairer *pairer, uint64_t time_ns)
{
	if (!cut->placed)
		place(cut, time_ns);
	cut->latest_ns = max_u64(cut->latest_ns, time_ns);
	if (time_ns >= cut->since_ns)
		return cut->since_ns < cut->until_ns;
	/* A loss that is over by now takes nothing from the cut. */
	if (time_ns >= pairer->gap_until_ns)
		pairer->audit = (struct io_audit){ 0 };
	return false;
}

static void hold(struct held_events *held, const struct io_event *event, struct error *err)
{
	struct held_event *list = alloc_grow(held->list, held->count, sizeof(*list), err);
	char *text;

	if (!list)
		return;
	held->list = list;
	text = strdup(event_has_field(event->kind, FIELD_TEXT) ? event->text : "");
	if (!text) {
		error_no_memory(err);
		return;
	}
	list[held->count] = (struct held_event){ *event, text, held->count };
	list[held->count++].event.text = text;
}

static void release(struct held_events *held)
{
	for (uint32_t i = 0; i < held->count; i++)
		free(held->list[i].text);
	free(held->list);
	*held = (struct held_events){ 0 };
}

static bool is_fact(enum io_event_kind kind)
{
	return !event_table[kind].system && !io_event_is(kind, EVENT_IS_MARK);
}

/* A source repeats its facts after a checkpoint. Requests in flight may need those before it. */
static void hold_if_fact(struct cut *cut, const struct dispatch *dispatch,
			 const struct io_event *event, struct error *err)
{
	struct held_events *newer = &cut->newer_facts;

	if (newer->count == CUT_FACTS || (newer->count && event->kind == IO_EVENT_CHECKPOINT)) {
		release(&cut->older_facts);
		cut->older_facts = *newer;
		*newer = (struct held_events){ 0 };
	}
	if (is_fact(event->kind) && dispatch->heard[event->kind])
		hold(newer, event, err);
}

/* An equal request must be followed too, or its completion would be taken for the other's. */
static bool bears_on_issued(const struct pairer *pairer, const struct io_event *event)
{
	struct pending_key key = match_key(event, COMPLETABLE);

	if (event->kind == IO_EVENT_COMPLETE)
		return match_completion(&pairer->table, event);
	return pending_find(&pairer->table, &key, FIT_LONGER);
}

NOINLINE bool cut_admits(struct cut *cut, const struct pairer *pairer,
			 const struct dispatch *dispatch, const struct io_event *event)
{
	if (cut->phase == CUT_BEFORE) {
		hold_if_fact(cut, dispatch, event, pairer->err);
		return true;
	}
	return event->kind == IO_EVENT_LOST ||
	       (io_event_is(event->kind, EVENT_OF_REQUEST) && bears_on_issued(pairer, event));
}

static struct io_event step_of(const struct pending *entry, enum io_event_kind kind,
			       uint64_t time_ns, const struct io_task *task)
{
	const struct io_request *request = &entry->request;
	struct io_event event;

	io_event_init(&event, kind, time_ns);
	event.dev = request->dev;
	event.type = request->type;
	event.sector = entry->issued ? request->sector : entry->key.sector;
	event.sectors = entry->key.sectors;
	if (entry->issued && entry->key.sectors)
		event.sectors = (uint32_t)(request->bytes / SECTOR_BYTES);
	else if (entry->issued)
		event.command_bytes = (uint32_t)request->bytes;
	if (task)
		event.task = *task;
	return event;
}

/* Makes up the events from which a pairer would come to the same entry. */
static void hold_steps(struct held_events *held, const struct pending *entry, struct error *err)
{
	const struct io_request *request = &entry->request;
	struct io_event step = step_of(entry, IO_EVENT_CREATE, request->created_ns, request->owner);

	/* A flush has its owner from the empty write that asked for it. */
	if (entry->key.op == IO_FLUSH)
		io_type_parse(&step.type, "FWS", 3, true);
	if (request->creation_seen)
		hold(held, &step, err);
	if (request->insert_seen) {
		step = step_of(entry, IO_EVENT_INSERT, request->queued_ns, request->inserter);
		hold(held, &step, err);
	}
	if (!entry->issued)
		return;
	step = step_of(entry, IO_EVENT_ISSUE, request->issued_ns, request->issuer);
	hold(held, &step, err);
	if (entry->partial) {
		step = step_of(entry, IO_EVENT_COMPLETE, request->issued_ns, NULL);
		step.sectors -= entry->key.sectors;
		step.error = request->error;
		hold(held, &step, err);
	}
	if (entry->key.state == PENDING_REQUEUED) {
		step = step_of(entry, IO_EVENT_REQUEUE, request->issued_ns, NULL);
		step.sector = entry->key.sector;
		step.sectors = entry->key.sectors;
		hold(held, &step, err);
	}
}

static int by_time(const void *first, const void *second)
{
	const struct held_event *a = first, *b = second;

	if (a->event.time_ns != b->event.time_ns)
		return a->event.time_ns < b->event.time_ns ? -1 : 1;
	return a->place < b->place ? -1 : 1;
}

void cut_enter(struct cut *cut, struct pairer *pairer, struct dispatch *dispatch)
{
	struct held_events *held = &cut->older_facts;
	struct io_loss loss = { .events = pairer->audit.lost_events,
				.until_ns = pairer->gap_until_ns,
				.uncounted = pairer->audit.loss_uncounted };
	struct io_event mark;

	cut->phase = CUT_WITHIN;
	pairer->audit =
		(struct io_audit){ .lost_events = loss.events, .loss_uncounted = loss.uncounted };
	pairer->evicted = 0;
	for (uint32_t i = 0; i < cut->newer_facts.count; i++)
		hold(held, &cut->newer_facts.list[i].event, pairer->err);
	for (const struct pending *at = pending_oldest(&pairer->table.issued); at;
	     at = pending_newer(&pairer->table.issued, at))
		hold_steps(held, at, pairer->err);
	for (const struct pending *at = pending_oldest(&pairer->table.waiting); at;
	     at = pending_newer(&pairer->table.waiting, at)) {
		if (!at->suspect && !at->ambiguous)
			hold_steps(held, at, pairer->err);
	}
	if (held->count)
		qsort(held->list, held->count, sizeof(*held->list), by_time);
	for (uint32_t i = 0; i < held->count; i++)
		dispatch_event(dispatch, &held->list[i].event);
	cut_free(cut);
	io_event_lost(&mark, 0, loss);
	if (loss.events || loss.uncounted)
		dispatch_event(dispatch, &mark);
}

bool cut_is_settled(const struct cut *cut, const struct pairer *pairer)
{
	/* A log's later rows may have begun at any time, and a capture's end holds its doubts. */
	if (cut->info->rows || cut->until_ns == cut->info->cut_until_ns)
		return false;
	for (const struct pending *at = pending_oldest(&pairer->table.issued); at;
	     at = pending_newer(&pairer->table.issued, at)) {
		if (cut_has_request(cut, &at->request) && pairer_expects_completion(pairer, at))
			return false;
	}
	return true;
}

int cut_finish(const struct cut *cut, struct error *err)
{
	const struct device_table *table = &cut->info->devices;
	uint64_t length_ns = min_u64(cut->latest_ns, cut->until_ns) - cut->start_ns;

	/* The kernel's counters are those of the whole run. */
	for (uint32_t i = 0; cut->active && i < table->count; i++)
		table->devices[i]->counted = false;
	if (cut->phase == CUT_BEFORE && cut->asked.since_ns)
		return error_set(err, "--since is %.3f s into the trace, which is only %.3f s long",
				 (double)cut->asked.since_ns / (double)NS_PER_S,
				 (double)length_ns / (double)NS_PER_S);
	return 0;
}

void cut_free(struct cut *cut)
{
	release(&cut->older_facts);
	release(&cut->newer_facts);
}
