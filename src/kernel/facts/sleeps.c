/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/facts/sleeps.h"

#include <string.h>

#include "base/text/number.h"
#include "kernel/facts/sleepers.h"
#include "kernel/machine/tasks.h"
#include "kernel/tracefs/tracer_events.h"

/* From the kernel. Before Linux 4.14 the state is raw, and idle kernel threads have both bits. */
#define TASK_UNINTERRUPTIBLE 2U
#define TASK_REPORT 0xffU /* none of these is set for a thread that could have run on */
#define TASK_NOLOAD 1024U
#define IN_INTERRUPT 0x18U /* TRACE_FLAG_HARDIRQ and TRACE_FLAG_SOFTIRQ */

#define STORM_WINDOW_SWITCHES 1024
#define SHED_WINDOW_SWITCHES 256 /* as the limit is then lower */

/* On a busy machine, shorter waits for a CPU are too common to bring back what was shed. */
#define RISEN_CPU_WAIT_NS (4 * RISEN_LATENCY_NS)

#define SHORTAGE_NS (1500 * NS_PER_MS)
/* Reclaim that is over sooner than this is the ordinary price of a page. */
#define LONG_RECLAIM_NS NS_PER_MS

struct sleeper *sleepers_get(struct sleepers *sleepers, uint32_t tid)
{
	struct sleeper *sleeper = sleepers_find(sleepers, tid);
	uint32_t index = sleepers->count;

	if (sleeper)
		return sleeper;
	if (index < SLEEPERS_MAX) {
		sleepers->count++;
	} else {
		/* A few tries find one that is awake, unless nearly all are asleep. */
		uint32_t tries = SAMPLES_AT_ONCE;

		do
			index = sleepers->next_reused++ % SLEEPERS_MAX;
		while (sleepers->all[index].since_ns && --tries);
		if (!tries)
			return NULL;
	}
	/* It would never be found again, and so never wake. */
	sleeper = &sleepers->all[sleepers->by_tid[tid % PROCESS_SLOTS]];
	if (sleeper->since_ns && sleeper->tid % PROCESS_SLOTS == tid % PROCESS_SLOTS)
		return NULL;
	sleepers->by_tid[tid % PROCESS_SLOTS] = (uint16_t)index;
	sleepers->all[index] = (struct sleeper){ .tid = tid };
	return &sleepers->all[index];
}

/* The caller adds what only the end shows. */
static struct io_event *tell(struct facts *facts, struct sleeper *sleeper, uint64_t until_ns)
{
	struct io_task task = facts_introduce(facts, sleeper->tid, sleeper->comm);
	struct io_event *fact = facts_add(facts, IO_EVENT_SLEEP, NULL);

	fact->task = task;
	fact->dev = sleeper->dev;
	fact->sleep.age_ns = sub_or_zero(facts->now_ns, sleeper->since_ns);
	fact->sleep.asleep_ns = sub_or_zero(until_ns, sleeper->since_ns);
	fact->sleep.state = sleeper->reason;
	sleeper->is_told = true;
	return fact;
}

static void note_shortage(const struct sleeps *sleeps, struct sleeper *sleeper,
			  enum sleep_reason reason, uint64_t now_ns)
{
	bool is_pause = reason == SLEEP_DIRTY_PAGES && sleeps->lacks_pauses;

	sleeper->shortage = reason == SLEEP_SWAP || reason == SLEEP_REFAULT || is_pause ?
				    reason :
				    SLEEP_UNKNOWN;
	sleeper->shortage_until_ns =
		sleep_table[reason].where == WHERE_MEMORY || is_pause ? now_ns + SHORTAGE_NS : 0;
}

/* A writer that submits I/O itself has gone on to something else, such as fsync. */
static NOINLINE void end_pauses(struct sleeps *sleeps, uint32_t tid)
{
	struct sleeper *sleeper = sleepers_find(&sleeps->sleepers, tid);

	if (sleeper && sleeper->shortage == SLEEP_DIRTY_PAGES)
		note_shortage(sleeps, sleeper, SLEEP_UNKNOWN, 0);
}

/* A sample counts only if the trace had the thread asleep all through it. Returns whether so. */
static bool use_sample(const struct sleeps *sleeps, struct sleeper *sleeper,
		       uint64_t asleep_until_ns)
{
	struct sleep_sample sample = sleeper->sample;

	if (!sample.span.end_ns || sample.span.end_ns > asleep_until_ns)
		return false;
	sleeper->sample.span.end_ns = 0;
	if (!sleeper->since_ns || sample.span.start_ns < sleeper->since_ns || !sample.is_asleep)
		return false;
	sleeper->seen_ns = sample.span.end_ns;
	sleeper->is_sure |= sample.span.start_ns >= sleeps->sure_since_ns;
	sleeper->sleeps = sample.sleeps;
	if (io_dev_key(sample.dev))
		sleeper->dev = sample.dev;
	if (sample.reason != SLEEP_UNKNOWN) {
		sleeper->reason = sample.reason;
		note_shortage(sleeps, sleeper, sample.reason, sample.span.end_ns);
	}
	return true;
}

static bool may_be_for_storage(const struct sleeper *sleeper, const struct facts *facts)
{
	if (sleeper->reason != SLEEP_UNKNOWN)
		return sleeper->reason != SLEEP_UNRELATED;
	return facts->latest_io_ns >= sleeper->since_ns || sleeper->seen_ns;
}

/* Nothing that a budget sheds would explain a wait for the network. */
static void note_slow_sleep(struct facts *facts, const struct sleeper *sleeper, uint64_t asleep_ns)
{
	facts->slow_ns = facts->now_ns;
	facts->slow_tid = sleeper->tid;
	if (asleep_ns >= RISEN_LATENCY_NS && sleeper->reason > SLEEP_UNRELATED &&
	    sleeper->reason != SLEEP_NETWORK)
		budget_keep_detail(&facts->tracer->merge.budget, facts->now_ns);
}

/* Without bios, a short sleep cannot be tied to its I/O, and only adds to the cost. */
static bool is_shed(const struct sleeper *sleeper, const struct facts *facts)
{
	return facts->tracer->merge.budget.is_shedding &&
	       facts->now_ns < sleeper->since_ns + LONG_SLEEP_NS;
}

/* "displaced" is the thread that had the CPU for most of the wait for it, or 0. */
static void end_sleep(const struct sleeps *sleeps, struct facts *facts, struct sleeper *sleeper,
		      uint32_t displaced)
{
	uint64_t until_ns = sleeper->woken_ns ? sleeper->woken_ns : facts->now_ns;

	use_sample(sleeps, sleeper, until_ns);
	if (!sleeper->is_sure)
		until_ns = sleeper->seen_ns;
	if (sleeper->reason == SLEEP_UNKNOWN && until_ns < sleeper->shortage_until_ns)
		sleeper->reason = sleeper->shortage;
	if (sleeper->is_told ||
	    (until_ns && may_be_for_storage(sleeper, facts) && !is_shed(sleeper, facts))) {
		uint32_t waker = sleeper->is_sure ? sleeper->waker : 0;
		uint32_t waker_pid = waker ? facts_introduce(facts, waker, "").pid : 0;
		uint32_t displaced_pid = displaced ? facts_introduce(facts, displaced, "").pid : 0;
		struct io_event *fact = tell(facts, sleeper, until_ns);

		fact->sleep.state |= SLEEP_ENDED | (sleeper->is_sure ? SLEEP_RAN : 0);
		fact->sleep.waker_tid = waker;
		fact->sleep.waker_pid = waker_pid;
		fact->sleep.waker_cpu_ns = waker ? sleeper->waker_cpu_ns : 0;
		fact->sleep.runner_pid = displaced_pid;
		sleeper->asleep_ns += fact->sleep.asleep_ns;
		if (fact->sleep.asleep_ns >= 2 * LONG_SLEEP_NS)
			note_slow_sleep(facts, sleeper, fact->sleep.asleep_ns);
	}
	sleeper->since_ns = 0;
	/* It may exec before it next sleeps, and reclaim tells no name. */
	sleeper->comm[0] = '\0';
	if (sleeper->reclaim_ns)
		sleeper->reclaim_ns = facts->now_ns;
}

void sleeper_begin(struct sleeper *sleeper, uint64_t since_ns, bool is_sure)
{
	sleeper->since_ns = since_ns;
	sleeper->woken_ns = sleeper->seen_ns = sleeper->waker_cpu_ns = 0;
	sleeper->waker = sleeper->sleeps = 0;
	sleeper->is_sure = is_sure;
	sleeper->is_told = false;
	sleeper->reason = sleeper->reclaim_ns ? SLEEP_RECLAIM : SLEEP_UNKNOWN;
	sleeper->dev = (struct io_dev){ 0 };
	sleeper->sample_due_ns = min_u64(sleeper->sample_due_ns, since_ns + 5 * LONG_SLEEP_NS);
}

/* Reclaim that runs on the CPU holds a thread up as a sleep does. */
static void end_running_reclaim(const struct sleeps *sleeps, struct facts *facts,
				struct sleeper *sleeper)
{
	if (!sleeper->reclaim_ns || sleeper->since_ns ||
	    facts->now_ns < sleeper->reclaim_ns + LONG_RECLAIM_NS)
		return;
	sleeper_begin(sleeper, sleeper->reclaim_ns, true);
	sleeper->shortage_until_ns = facts->now_ns + SHORTAGE_NS;
	end_sleep(sleeps, facts, sleeper, 0);
}

static void switch_out(struct sleeps *sleeps, struct facts *facts, const struct io_event *event)
{
	uint32_t tid = (uint32_t)event->sched_switch.prev;
	struct sleeper *sleeper = sleepers_get(&sleeps->sleepers, tid);

	if (!sleeper)
		return;
	if (sleeper->since_ns) {
		sleeper->is_sure = false;
		end_sleep(sleeps, facts, sleeper, 0);
	}
	end_running_reclaim(sleeps, facts, sleeper);
	*(char *)mempcpy(sleeper->comm, event->text,
			 strnlen(event->text, sizeof(sleeper->comm) - 1)) = '\0';
	sleeper_begin(sleeper, event->time_ns, event->time_ns >= sleeps->sure_since_ns);
	/* Its I/O is then known to end while it sleeps. */
	if (sleeper->is_sure && !sleeps->hides_short &&
	    sleeps->submitters[tid % RECENT_THREADS] == tid)
		tell(facts, sleeper, event->time_ns);
}

static void switch_in(const struct sleeps *sleeps, struct facts *facts, struct sleeper *sleeper)
{
	const struct long_run *before = &sleeps->runners[sleeper->tid % RECENT_THREADS].before;
	struct span waited = { sleeper->woken_ns ? sleeper->woken_ns : facts->now_ns,
			       facts->now_ns };
	bool is_long = span_length_ns(waited) >= LONG_SLEEP_NS;

	sleeper->waited_for_cpu |= is_long;
	if (unlikely(span_length_ns(waited) >= RISEN_CPU_WAIT_NS) && sleeper->is_sure)
		budget_keep_detail(&facts->tracer->merge.budget, facts->now_ns);
	end_sleep(sleeps, facts, sleeper,
		  is_long && 2 * span_overlap_ns(before->span, waited) > span_length_ns(waited) ?
			  before->tid :
			  0);
}

static void switch_runners(struct sleeps *sleeps, uint32_t prev, uint32_t next, uint64_t state,
			   uint64_t now_ns)
{
	struct runner *from = &sleeps->runners[prev % RECENT_THREADS],
		      *to = &sleeps->runners[next % RECENT_THREADS];
	struct long_run before = prev && from->tid == prev ? from->before : (struct long_run){ 0 };

	if (prev && from->tid == prev && now_ns >= from->since_ns + LONG_SLEEP_NS &&
	    from->since_ns >= sleeps->sure_since_ns) {
		if (before.tid != prev || from->since_ns >= before.span.end_ns + LONG_SLEEP_NS)
			before.span.start_ns = from->since_ns;
		before.span.end_ns = now_ns;
		before.tid = prev;
	}
	to->before = before;
	if (from->tid == prev && !(state & TASK_REPORT)) {
		from->is_preempted = true;
		from->since_ns = now_ns;
	}
	if (to->tid != next)
		to->off_cpu = (struct span){ 0 };
	else if (to->is_preempted && now_ns >= to->since_ns + LONG_SLEEP_NS &&
		 to->since_ns >= sleeps->sure_since_ns)
		to->off_cpu = (struct span){ to->since_ns, now_ns };
	to->tid = next;
	to->since_ns = now_ns;
	to->is_preempted = false;
}

static void on_switch(struct sleeps *sleeps, struct facts *facts, const struct io_event *event)
{
	uint32_t prev = (uint32_t)event->sched_switch.prev,
		 next = (uint32_t)event->sched_switch.next;
	uint32_t cpus = (uint32_t)min_u64(facts->tracer->merge.ring_count, BUDGET_CPUS_MAX);
	struct sleeper *sleeper = sleepers_find(&sleeps->sleepers, next);
	uint64_t state = event->sched_switch.state;

	/* The idle task never sleeps. */
	if (unlikely(!prev && state == 1))
		sleeps->state_shift = 1;
	switch_runners(sleeps, prev, next, state, event->time_ns);
	if (sleeper && sleeper->since_ns)
		switch_in(sleeps, facts, sleeper);
	if (prev && ((state >> sleeps->state_shift) & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)) ==
			    TASK_UNINTERRUPTIBLE)
		switch_out(sleeps, facts, event);
	if (unlikely(++sleeps->window_switches >=
		     cpus * (sleeps->hides_short ? SHED_WINDOW_SWITCHES : STORM_WINDOW_SWITCHES)))
		storm_check(sleeps, facts);
}

/* In an interrupt, the thread on the CPU is a bystander. */
static void on_waking(struct sleeps *sleeps, const struct io_event *event)
{
	struct sleeper *sleeper = sleepers_find(&sleeps->sleepers, (uint32_t)event->waking.tid);
	const struct runner *runner = &sleeps->runners[event->waking.waker % RECENT_THREADS];
	struct sleeper *holder;

	if (!sleeper || !sleeper->since_ns || sleeper->woken_ns)
		return;
	sleeper->woken_ns = event->time_ns;
	if ((event->waking.flags & IN_INTERRUPT) || event->waking.waker == sleeper->tid)
		return;
	sleeper->waker = (uint32_t)event->waking.waker;
	if (runner->tid == sleeper->waker && runner->tid)
		sleeper->waker_cpu_ns = span_overlap_ns(
			runner->off_cpu, (struct span){ sleeper->since_ns, event->time_ns });
	/* Its cgroup is then asked whether it was throttled. */
	holder = sleeper->waker_cpu_ns >= LONG_SLEEP_NS ?
			 sleepers_get(&sleeps->sleepers, sleeper->waker) :
			 NULL;
	if (holder)
		holder->waited_for_cpu = true;
}

static void on_reclaim(struct sleeps *sleeps, struct facts *facts, const struct io_event *event,
		       bool begins)
{
	struct sleeper *sleeper = sleepers_get(&sleeps->sleepers, (uint32_t)event->reclaim.tid);

	if (!sleeper)
		return;
	if (!begins)
		end_running_reclaim(sleeps, facts, sleeper);
	sleeper->reclaim_ns =
		begins && event->time_ns >= sleeps->sure_since_ns ? event->time_ns : 0;
}

/* Any thread may have woken and slept again meanwhile. */
static COLD void start_afresh(struct sleeps *sleeps, const struct facts *facts)
{
	uint64_t since_ns = max_u64(facts->loss_end_ns, facts->now_ns);

	sleeps->losses = facts->losses;
	sleeps->sure_since_ns = max_u64(sleeps->sure_since_ns, since_ns);
	sleeps->sleepers.sampler.has_scanned = false;
	for (uint32_t i = 0; i < sleeps->sleepers.count; i++) {
		struct sleeper *sleeper = &sleeps->sleepers.all[i];

		sleeper->reclaim_ns = 0;
		sleeper_begin(sleeper, sleeper->since_ns ? since_ns : 0, false);
	}
}

static bool sleeps_observe(void *state, struct facts *facts, struct io_event *event)
{
	struct sleeps *sleeps = state;

	if (unlikely(sleeps->losses != facts->losses))
		start_afresh(sleeps, facts);
	switch (event->kind) {
	case IO_EVENT_SCHED_SWITCH:
		on_switch(sleeps, facts, event);
		return false;
	case IO_EVENT_SCHED_WAKING:
		on_waking(sleeps, event);
		return false;
	case IO_EVENT_RECLAIM_BEGIN:
	case IO_EVENT_MEMCG_RECLAIM_BEGIN:
		on_reclaim(sleeps, facts, event, true);
		return false;
	case IO_EVENT_RECLAIM_END:
	case IO_EVENT_MEMCG_RECLAIM_END:
		on_reclaim(sleeps, facts, event, false);
		return false;
	case IO_EVENT_BIO_QUEUE:
		sleeps->submitters[event->task.tid % RECENT_THREADS] = event->task.tid;
		if (unlikely(sleeps->lacks_pauses))
			end_pauses(sleeps, event->task.tid);
		return true;
	default:
		return true;
	}
}

static void review_sleep(const struct sleeps *sleeps, struct facts *facts, struct sleeper *sleeper)
{
	bool has_sample =
		sleeper->sample.span.end_ns && sleeper->sample.span.end_ns <= facts->now_ns;
	bool was_awake = has_sample && !sleeper->sample.is_asleep &&
			 sleeper->sample.span.start_ns >= sleeper->since_ns;
	enum sleep_reason before = sleeper->reason;
	bool is_confirmed = use_sample(sleeps, sleeper,
				       sleeper->woken_ns && sleeper->since_ns ? sleeper->woken_ns :
										facts->now_ns);

	if (!sleeper->since_ns)
		return;
	/* Without /proc, nothing would ever show that it has woken. */
	if (!sleeper->is_sure && (was_awake || !sleeps->sleepers.sampler.blank.proc)) {
		end_sleep(sleeps, facts, sleeper, 0);
		return;
	}
	if (is_confirmed &&
	    (sleeper->is_told ? sleeper->reason != before : may_be_for_storage(sleeper, facts)))
		tell(facts, sleeper, sleeper->seen_ns);
	if (is_confirmed && io_dev_key(sleeper->dev) && sleeper_began_shed(sleeper, facts))
		facts_suspect_stack(facts, sleeper->dev);
	/* The next round comes sooner for a sleep that has just become long. */
	if (facts->now_ns >= sleeper->since_ns + LONG_SLEEP_NS &&
	    facts->now_ns < sleeper->since_ns + NS_PER_S && sleeper->is_told &&
	    sleeper->reason != SLEEP_UNRELATED)
		note_slow_sleep(facts, sleeper, sub_or_zero(sleeper->seen_ns, sleeper->since_ns));
}

static void sleeps_collect(void *state, struct facts *facts, bool last)
{
	struct sleeps *sleeps = state;
	struct sleepers *sleepers = &sleeps->sleepers;

	if (sleeps->losses != facts->losses)
		start_afresh(sleeps, facts);
	sampler_take_answers(sleepers, facts);
	for (uint32_t i = 0; i < sleepers->count; i++)
		review_sleep(sleeps, facts, &sleepers->all[i]);
	if (last)
		return;
	sampler_ask(sleepers, facts);
	storm_review(sleeps, facts);
}

static void sleeps_restate(void *state, struct facts *facts)
{
	struct sleeps *sleeps = state;

	if (sleeps->hides_short)
		storm_tell(sleeps, facts);
	for (uint32_t i = 0; i < sleeps->sleepers.count; i++) {
		struct sleeper *sleeper = &sleeps->sleepers.all[i];

		if (sleeper->since_ns && sleeper->is_told)
			tell(facts, sleeper, facts->now_ns);
	}
}

static bool sleeps_open(void *state, struct facts *facts)
{
	/* An end that showed without its beginning does no harm. */
	static const enum io_event_kind reclaim[][2] = {
		{ IO_EVENT_RECLAIM_END, IO_EVENT_RECLAIM_BEGIN },
		{ IO_EVENT_MEMCG_RECLAIM_END, IO_EVENT_MEMCG_RECLAIM_BEGIN },
	};
	struct sleeps *sleeps = state;

	sleeps->lacks_pauses = !(facts->info->features & TRACE_DIRTY_PAUSES);
	sampler_open(&sleeps->sleepers.sampler, facts->machine);
	if (!storm_switch_events(sleeps, facts, true))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(reclaim); i++) {
		if (tracer_switch_event(facts->tracer, reclaim[i][0], true, ""))
			tracer_switch_event(facts->tracer, reclaim[i][1], true, "");
	}
	return true;
}

static void sleeps_close(void *state)
{
	sampler_close(&((struct sleeps *)state)->sleepers.sampler);
}

const struct fact_finder sleep_finder = {
	.feature = TRACE_SLEEPS,
	.hears = TRACE_SLEEPS | TRACE_BIOS,
	.size = sizeof(struct sleeps),
	.open = sleeps_open,
	.restate = sleeps_restate,
	.observe = sleeps_observe,
	.collect = sleeps_collect,
	.close = sleeps_close,
};

static bool reasons_open(void *state, struct facts *facts)
{
	(void)state;
	return in_initial_pid_namespace() && thread_stacks_have_names(facts->machine->proc);
}

const struct fact_finder sleep_reason_finder = {
	.feature = TRACE_SLEEP_REASONS,
	.size = 1,
	.open = reasons_open,
};
