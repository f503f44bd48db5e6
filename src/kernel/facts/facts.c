/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/facts/facts.h"

#include <stdlib.h>
#include <string.h>

#include "kernel/tracefs/tracer.h"

/* There is always room for one more, so that an observed event is never left out. */
static struct io_event *enqueue(struct facts *facts, const char *text)
{
	struct queued_fact *fact = &facts->queue[facts->queued++];

	fact->text_at = facts->texts_used;
	facts->texts_used +=
		strlen(io_text_set(facts->texts + fact->text_at, text, IO_TEXT_SIZE)) + 1;
	return &fact->event;
}

struct io_event *facts_add(struct facts *facts, enum io_event_kind kind, const char *text)
{
	bool has_room = facts->queued < FACTS_QUEUED_MAX && facts->texts_used < FACT_TEXTS_MAX;
	struct io_event *event = has_room ? enqueue(facts, text ? text : "") : &facts->left_out;

	io_event_init(event, kind, facts->now_ns);
	return event;
}

struct io_event *facts_add_condition(struct facts *facts, enum condition_kind kind,
				     const char *text, struct span span)
{
	struct io_event *fact = facts_add(facts, IO_EVENT_CONDITION, text);

	fact->condition.kind = kind;
	fact->condition.since_ns = span.start_ns;
	fact->condition.until_ns = span.end_ns;
	return fact;
}

struct io_task facts_introduce(struct facts *facts, uint32_t tid, const char *comm)
{
	struct task_cache *tasks = facts->tracer->merge.tasks;
	struct io_task task;

	io_task_set(&task, tid, tasks ? task_cache_pid(tasks, tid) : tid, comm, IO_COMM_SIZE);
	for (uint32_t i = 0; i < facts->running_count; i++) {
		if (facts->running[i].finder->introduce)
			facts->running[i].finder->introduce(facts->running[i].state, facts, &task);
	}
	return task;
}

void facts_take(struct facts *facts, struct batch *batch)
{
	const struct queued_fact *fact = &facts->queue[facts->taken++];
	const char *text = facts->texts + fact->text_at;
	struct io_event *event = &batch->events[batch->event_count];

	*event = fact->event;
	event->text = *text ? io_text_set(batch_next_text(batch), text, IO_TEXT_SIZE) : "";
	batch_add_event(batch);
	if (facts->taken == facts->queued) {
		facts->taken = facts->queued = 0;
		facts->texts_used = 0;
	}
}

static void stop_finder(const struct fact_finder *finder, void *state)
{
	if (finder->close)
		finder->close(state);
	free(state);
}

static bool start_finder(struct facts *facts, const struct fact_finder *finder, struct error *err)
{
	void *state;

	/* Only the pages that come into use take memory. */
	if (!facts->queue) {
		facts->queue = alloc_zeroed(FACTS_QUEUED_MAX + 1, sizeof(*facts->queue), err);
		facts->texts = alloc_zeroed((size_t)FACT_TEXTS_MAX + 2 * IO_TEXT_SIZE, 1, err);
	}
	state = err->failed ? NULL : alloc_zeroed(1, finder->size, err);
	if (!state)
		return false;
	if (finder->open && !finder->open(state, facts)) {
		stop_finder(finder, state);
		return false;
	}
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++) {
		if (finder->hears & event_table[kind].feature)
			facts->listeners[kind] |= (uint16_t)(1U << facts->running_count);
	}
	facts->running[facts->running_count].finder = finder;
	facts->running[facts->running_count++].state = state;
	return true;
}

uint32_t facts_open(struct facts *facts, const struct fact_finder *const *finders,
		    const struct machine *machine, const struct trace_info *info, struct error *err)
{
	uint32_t missing = 0;

	facts->machine = machine;
	facts->info = info;
	facts->now_ns = info->start_ns;
	for (size_t i = 0; i < FACT_FINDERS_MAX && finders[i]; i++) {
		if ((finders[i]->feature & info->features) && !start_finder(facts, finders[i], err))
			missing |= finders[i]->feature;
	}
	return missing;
}

void facts_restate(struct facts *facts, uint64_t now_ns)
{
	facts->now_ns = now_ns;
	facts->checkpoints++;
	facts->stream = (struct bio_stream){ 0 };
	/* What open() found out is told at the start. */
	for (uint32_t i = facts->taken; i < facts->queued; i++)
		facts->queue[i].event.time_ns = now_ns;
	for (uint32_t i = 0; i < facts->running_count; i++) {
		if (facts->running[i].finder->restate)
			facts->running[i].finder->restate(facts->running[i].state, facts);
	}
}

void facts_collect(struct facts *facts, uint64_t now_ns, bool last)
{
	facts->now_ns = max_u64(facts->now_ns, now_ns);
	facts->stream = (struct bio_stream){ 0 };
	for (uint32_t i = 0; i < facts->running_count; i++) {
		if (facts->running[i].finder->collect)
			facts->running[i].finder->collect(facts->running[i].state, facts, last);
	}
}

static NOINLINE bool tell_finders(struct facts *facts, struct io_event *event)
{
	bool kept = true;

	for (uint32_t rest = facts->listeners[event->kind]; rest; rest &= rest - 1) {
		int i = __builtin_ctz(rest);

		kept &= facts->running[i].finder->observe(facts->running[i].state, facts, event);
	}
	if (!kept || !facts->queued)
		return kept;
	*enqueue(facts, event->text) = *event;
	return false;
}

static struct bio_stream stream_of(const struct io_event *event)
{
	return (struct bio_stream){ event->dev, event->task.tid, event->type.op + 1U };
}

bool facts_observe(struct facts *facts, struct io_event *event)
{
	enum io_event_kind kind = event->kind;

	facts->now_ns = event->time_ns;
	if (kind == IO_EVENT_BIO_QUEUE || kind == IO_EVENT_CREATE || kind == IO_EVENT_BACK_MERGE) {
		struct bio_stream stream = stream_of(event);

		if (!memcmp(&stream, &facts->stream, sizeof(stream)))
			return true;
		facts->stream = kind == IO_EVENT_BIO_QUEUE ? stream : (struct bio_stream){ 0 };
	} else {
		facts->stream = (struct bio_stream){ 0 };
	}
	return tell_finders(facts, event);
}

void facts_close(struct facts *facts)
{
	for (uint32_t i = 0; i < facts->running_count; i++)
		stop_finder(facts->running[i].finder, facts->running[i].state);
	free(facts->queue);
	free(facts->texts);
	*facts = (struct facts){ 0 };
}
