/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Traces less of the scheduler in a storm of switches, and all of it again afterwards. */
#include "base/text/number.h"
#include "kernel/facts/sleepers.h"
#include "kernel/tracefs/tracer_events.h"

/* At so many switches a second for each CPU, tracing them takes about 2% of it. */
#define STORM_SWITCHES_PER_S 20000
/* To poll a thread costs as much as to filter so many switches a second. */
#define POLL_COST_SWITCHES 200
#define STORM_RETRY_NS (4 * NS_PER_S)

/* Without bios, short sleeps cannot be tied to their I/O. So shedding is told as a storm. */
static bool hides_short(const struct sleeps *sleeps, const struct facts *facts)
{
	return sleeps->sure_since_ns == UINT64_MAX || facts->tracer->merge.budget.is_shedding;
}

void storm_tell(struct sleeps *sleeps, struct facts *facts)
{
	sleeps->hides_short = hides_short(sleeps, facts);
	facts_add(facts, IO_EVENT_SWITCH_STORM, NULL)->storm.is_on = sleeps->hides_short;
}

/* While nothing is slow, they get half of a budget, or an eighth once it has had to shed. */
static uint64_t most_switches_per_s(const struct facts *facts)
{
	const struct merge *merge = &facts->tracer->merge;
	const struct budget *budget = &merge->budget;

	if (!budget->events_per_s || facts->now_ns < budget->needed_until_ns)
		return min_u64(merge->ring_count, BUDGET_CPUS_MAX) * STORM_SWITCHES_PER_S;
	return budget->events_per_s / (budget->is_shedding ? 8 : 2);
}

bool storm_switch_events(struct sleeps *sleeps, struct facts *facts, bool all)
{
	struct tracer *tracer = facts->tracer;

	tracer_switch_event(tracer, IO_EVENT_SCHED_WAKING, all, "");
	if (all)
		return tracer_switch_event(tracer, IO_EVENT_SCHED_SWITCH, true, "");
	/* Where filters are shared, ours would hide events from other tracers. */
	if (!facts->polls &&
	    (!tracer->instances[0].own_filters ||
	     !tracer_switch_event(tracer, IO_EVENT_SCHED_SWITCH, true,
				  sleeps->state_shift ? "prev_state & 4" : "prev_state & 2")))
		facts->polls = sleeps->sleepers.sampler.must_poll = true;
	if (facts->polls)
		tracer_switch_event(tracer, IO_EVENT_SCHED_SWITCH, false, "");
	return true;
}

/* A scan whose list is full may have missed a thread. */
static bool should_poll(const struct sleeps *sleeps, const struct facts *facts)
{
	const struct budget *budget = &facts->tracer->merge.budget;
	const struct sampler *sampler = &sleeps->sleepers.sampler;

	if (sampler->must_poll)
		return true;
	return budget->events_per_s && facts->now_ns >= budget->needed_until_ns &&
	       sampler->thread_count && sampler->listed_count < SLEEPERS_LISTED &&
	       !sampler->stuck_count &&
	       (uint64_t)sampler->thread_count * POLL_COST_SWITCHES < sleeps->switches_per_s;
}

/* Polls leave out the kernel's threads, and the sleeps that began since the last. */
static void set_polling(struct sleeps *sleeps, struct facts *facts, bool polls)
{
	if (facts->polls && !polls) {
		sleeps->sleepers.sampler.has_scanned = false;
		sleeps->sleepers.sampler.polled_until_ns = facts_present_ns(facts);
	}
	facts->polls = polls;
}

static COLD void begin_storm(struct sleeps *sleeps, struct facts *facts)
{
	set_polling(sleeps, facts, should_poll(sleeps, facts));
	storm_switch_events(sleeps, facts, false);
	facts->samples_sleeps = true;
	sleeps->sure_since_ns = UINT64_MAX;
	sleeps->retry_ns = facts->now_ns + STORM_RETRY_NS;
	for (uint32_t i = 0; i < sleeps->sleepers.count; i++) {
		struct sleeper *sleeper = &sleeps->sleepers.all[i];

		if (sleeper->is_sure)
			sleeper->seen_ns = sleeper->woken_ns ? sleeper->woken_ns : facts->now_ns;
		sleeper->is_sure = false;
		sleeper->sample_due_ns = 0;
	}
	storm_tell(sleeps, facts);
}

COLD void storm_check(struct sleeps *sleeps, struct facts *facts)
{
	uint64_t per_s = mul_div(sleeps->window_switches, NS_PER_S,
				 sub_or_zero(facts->now_ns, sleeps->window_ns) + 1);

	sleeps->window_ns = facts->now_ns;
	sleeps->window_switches = 0;
	/* A filter hides some. */
	if (facts->now_ns < sleeps->sure_since_ns) {
		sleeps->switches_per_s = max_u64(sleeps->switches_per_s, per_s);
		return;
	}
	sleeps->switches_per_s = per_s;
	if (per_s > most_switches_per_s(facts))
		begin_storm(sleeps, facts);
}

static bool may_be_over(const struct sleeps *sleeps, const struct facts *facts)
{
	uint64_t most_per_s = most_switches_per_s(facts);

	/* The limit has risen. */
	if (most_per_s >= sleeps->switches_per_s)
		return true;
	return facts->now_ns >= sleeps->retry_ns && !facts->tracer->merge.budget.is_shedding;
}

void storm_review(struct sleeps *sleeps, struct facts *facts)
{
	const struct budget *budget = &facts->tracer->merge.budget;
	bool is_storm = sleeps->sure_since_ns == UINT64_MAX;

	/* Shedding has just begun, and lowers the limit. To count anew would take several rounds.
	 */
	if (budget->is_shedding && !sleeps->hides_short &&
	    budget->switches_per_s > most_switches_per_s(facts)) {
		sleeps->switches_per_s = budget->switches_per_s;
		begin_storm(sleeps, facts);
	} else if (is_storm && may_be_over(sleeps, facts)) {
		facts->samples_sleeps = false;
		set_polling(sleeps, facts, false);
		storm_switch_events(sleeps, facts, true);
		sleeps->sure_since_ns = sleeps->window_ns = facts_present_ns(facts);
		sleeps->window_switches = 0;
	} else if (is_storm && facts->polls != should_poll(sleeps, facts)) {
		set_polling(sleeps, facts, !facts->polls);
		storm_switch_events(sleeps, facts, false);
	}
	if (sleeps->hides_short != hides_short(sleeps, facts))
		storm_tell(sleeps, facts);
}
