/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/compare/process_waits.h"

#include <stdio.h>
#include <string.h>

#include "diagnose/party.h"

static struct process_waits *process_waits_of(struct sink *sink)
{
	return container_of(sink, struct process_waits, sink);
}

static void count_wait(struct process_waits *waits, struct process_wait *wait, const char *title)
{
	struct process_name name = { 0 };
	struct named_waits *named;

	if (!wait->ns)
		return;
	snprintf(name.comm, sizeof(name.comm), "%s", wait->comm);
	snprintf(name.title, sizeof(name.title), "%s", title);
	named = hitters_add(&waits->names, hash_bytes(0, &name, sizeof(name)), wait->ns,
			    waits->sink.err);
	if (named) {
		named->name = name;
		named->total_ns[wait->what] += wait->ns;
		batches_add(&named->of[wait->what], wait->ns);
	}
	wait->ns = 0;
}

static void add_wait(struct process_waits *waits, const struct io_cause *process,
		     const struct io_task *task, enum waited_for what, uint64_t ns)
{
	struct process_wait wait = { .what = what, .ns = ns };
	struct party party;

	party_set(&party, process, task, false);
	if (!party_is_application(&party) || party.is_tracer)
		return;
	memcpy(wait.comm, party.comm, sizeof(wait.comm));
	wait.pid = party.pid;
	if (party.title[0]) {
		count_wait(waits, &wait, party.title);
		return;
	}
	count_wait(waits, &waits->untitled[waits->oldest], "");
	waits->untitled[waits->oldest] = wait;
	waits->oldest = (waits->oldest + 1) % UNTITLED_WAITS_KEPT;
}

static struct process_wait *untitled_at(struct process_waits *waits, uint32_t index)
{
	return &waits->untitled[(waits->oldest + index) % UNTITLED_WAITS_KEPT];
}

static enum waited_for waited_for_op(enum io_op op)
{
	if (op == IO_FLUSH)
		return WAITED_FOR_SYNC;
	return op == IO_READ ? WAITED_FOR_READ : WAITED_FOR_WRITE;
}

static enum waited_for waited_for(const struct io_wait *wait)
{
	if (wait->kind == WAIT_IO)
		return waited_for_op(wait->op);
	return wait->kind == WAIT_SYNC ? WAITED_FOR_SYNC : WAITED_FOR_OTHER;
}

static void on_wait(struct sink *sink, const struct io_wait *wait)
{
	uint64_t ns = span_length_ns(wait->span);

	/* One that the end of the run cut off says something only if it is long already. */
	if (wait->is_blocked &&
	    (wait->state == WAIT_ENDED || (wait->state == WAIT_OPEN && ns >= STUCK_NS)))
		add_wait(process_waits_of(sink), wait->process, wait->task, waited_for(wait), ns);
}

/* Without sleeps, quick I/O makes no wait, and percentiles of the rest would mean nothing. */
static void on_request(struct sink *sink, const struct io_request *request)
{
	struct process_waits *waits = process_waits_of(sink);
	const struct io_task *task = io_request_submitter(request);
	const struct io_cause *cause = request->cause;
	uint64_t ns = io_request_total_ns(request);

	if (((sink->info->features & TRACE_SLEEPS) && !waits->is_storm) || ns >= WAIT_LEAST_NS ||
	    request->type.op > IO_WRITE || !task ||
	    (request->oldest_bio && request->oldest_bio->origin.held_ns))
		return;
	add_wait(waits, cause && cause->pid == task->pid ? cause : NULL, task,
		 waited_for_op(request->type.op), ns);
}

static void on_event(struct sink *sink, const struct io_event *event)
{
	struct process_waits *waits = process_waits_of(sink);

	if (event->kind == IO_EVENT_SWITCH_STORM)
		waits->is_storm = event->storm.is_on;
	for (uint32_t i = 0; event->kind == IO_EVENT_TITLE && i < UNTITLED_WAITS_KEPT; i++) {
		if (untitled_at(waits, i)->pid == event->title.pid)
			count_wait(waits, untitled_at(waits, i), event->text);
	}
}

static void on_finish(struct sink *sink, const struct io_audit *audit)
{
	struct process_waits *waits = process_waits_of(sink);

	(void)audit;
	for (uint32_t i = 0; i < UNTITLED_WAITS_KEPT; i++)
		count_wait(waits, untitled_at(waits, i), "");
	for (uint32_t i = 0; i < waits->names.count; i++) {
		const struct named_waits *named = hitters_at(&waits->names, i);

		for (enum waited_for what = 0; what < WAITED_FOR_COUNT; what++) {
			if (batches_lack_memory(&named->of[what]))
				error_no_memory(sink->err);
		}
	}
}

static void forget(void *entry)
{
	struct named_waits *named = entry;

	for (enum waited_for what = 0; what < WAITED_FOR_COUNT; what++)
		batches_free(&named->of[what]);
}

void process_waits_init(struct process_waits *waits)
{
	static const struct sink_ops ops = {
		.flags = SINK_STEADY_TIME | SINK_IN_FLIGHT | SINK_WAITS,
		.event = on_event,
		.request = on_request,
		.wait = on_wait,
		.finish = on_finish,
	};

	waits->sink.ops = &ops;
	waits->sink.hears = TRACE_CAUSES | TRACE_SLEEPS;
	waits->names = HITTERS_OF(struct named_waits, PROCESS_NAMES_KEPT);
	waits->names.forget = forget;
}

const struct named_waits *process_waits_find(const struct process_waits *waits,
					     const struct process_name *name)
{
	for (uint32_t i = 0; i < waits->names.count; i++) {
		const struct named_waits *named = hitters_at(&waits->names, i);

		if (!memcmp(&named->name, name, sizeof(*name)))
			return named;
	}
	return NULL;
}

void process_waits_free(struct process_waits *waits)
{
	hitters_free(&waits->names);
}

const char *waited_for_name(enum waited_for what)
{
	static const char *const names[WAITED_FOR_COUNT] = {
		[WAITED_FOR_READ] = "read",
		[WAITED_FOR_WRITE] = "write",
		[WAITED_FOR_SYNC] = "sync",
		[WAITED_FOR_OTHER] = "other",
	};

	return names[what];
}

uint64_t named_waits_count(const struct named_waits *named)
{
	uint64_t count = 0;

	for (enum waited_for what = 0; what < WAITED_FOR_COUNT; what++)
		count += named->of[what].all.count;
	return count;
}

uint64_t named_waits_total_ns(const struct named_waits *named)
{
	uint64_t ns = 0;

	for (enum waited_for what = 0; what < WAITED_FOR_COUNT; what++)
		ns += named->total_ns[what];
	return ns;
}

uint64_t named_waits_max_ns(const struct named_waits *named)
{
	uint64_t ns = 0;

	for (enum waited_for what = 0; what < WAITED_FOR_COUNT; what++)
		ns = max_u64(ns, named->of[what].all.max);
	return ns;
}
