/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses the threads whose stacks are read, and takes the answers. */
#include <string.h>

#include "base/containers/map.h"
#include "kernel/facts/sleepers.h"
#include "kernel/machine/tasks.h"

/* A thread whose sleeps are short is sampled this often, if they fill a tenth of its time. */
#define BUSY_SAMPLE_NS (100 * NS_PER_MS)
#define BUSY_SHARE 10
#define SAMPLE_GAP_MAX_NS (2 * NS_PER_S)
/* A read of /proc that takes this long hangs. */
#define STUCK_READ_NS (2 * NS_PER_S)
/* The kernel brings its counts of refaults up to date at least this often. */
#define COUNTER_LAG_NS (2 * NS_PER_S)
/* Looking for who has the memory takes at most this part of the time. */
#define MEMORY_SCAN_SHARE 200
/* And looking for the sleepers again, after each loss of events, at most this. */
#define RESCAN_SHARE 20

static const struct query_thread idle_thread = { .answer = thread_answer,
						 .size = sizeof(struct thread_query) };

void sampler_open(struct sampler *sampler, const struct machine *machine)
{
	sampler->thread = idle_thread;
	sampler->blank.proc = in_initial_pid_namespace() ? machine->proc : NULL;
	cgroup_mounts_find(&sampler->blank.mounts, machine);
}

void sampler_close(struct sampler *sampler)
{
	query_thread_stop(&sampler->thread);
	while (sampler->stuck_count)
		query_thread_stop(&sampler->stuck[--sampler->stuck_count].thread);
}

/* It reads pages again if as many came back into its cgroup as half of all that it read. */
static void compare_counters(struct sleeper *sleeper, const struct thread_query *answer)
{
	uint64_t read = answer->read_bytes - sleeper->read_bytes;
	uint64_t refaulted = sub_or_zero(answer->refault_bytes, sleeper->refault_bytes);
	uint64_t age_ns = answer->ended_ns - sleeper->counted_ns;

	if (sleeper->counted_ns && refaulted && refaulted >= read / 2)
		sleeper->refaults = true;
	else if (sleeper->counted_ns && age_ns < COUNTER_LAG_NS)
		return;
	else
		sleeper->refaults = false;
	sleeper->counted_ns = answer->ended_ns;
	sleeper->read_bytes = answer->read_bytes;
	sleeper->refault_bytes = answer->refault_bytes;
}

/* Where no event would end a sleep, only the thread's own count shows that it is still the same. */
static bool is_same_sleep(const struct sleeper *sleeper, const struct facts *facts,
			  const struct thread_query *answer)
{
	return sleeper->sleeps ? sleeper->sleeps == answer->sleeps : !facts->polls;
}

static void take_sleep(struct sleeper *sleeper, const struct facts *facts,
		       const struct thread_query *answer, struct span span)
{
	if (!sleeper)
		return;
	if (answer->has_counters)
		compare_counters(sleeper, answer);
	sleeper->sample = (struct sleep_sample){
		.span = span,
		.is_asleep = answer->is_asleep && is_same_sleep(sleeper, facts, answer),
		.sleeps = answer->sleeps,
		.reason =
			answer->has_counters && sleeper->refaults ? SLEEP_REFAULT : answer->reason,
		.dev = answer->dev,
	};
}

/* In a controller's own hierarchy a process may have another path than it is known by. */
static void tell_limit(struct facts *facts, enum condition_kind kind,
		       const struct thread_query *answer, struct span span)
{
	const char *own_mount =
		kind == CONDITION_CPU_LIMIT ? answer->mounts.cpu : answer->mounts.memory;
	const char *cgroup =
		kind == CONDITION_MEMORY_UNLIMITED ? answer->memory_cgroup : answer->limit.cgroup;
	struct io_task member = *own_mount || !*cgroup ? facts_introduce(facts, answer->tid, "") :
							 (struct io_task){ 0 };
	struct io_event *fact = facts_add_condition(facts, kind, cgroup, span);

	fact->task = member;
	fact->condition.amount = answer->limit.amount;
}

static void take_cpu_limit(struct sampler *sampler, struct facts *facts,
			   const struct thread_query *answer, uint64_t time_ns)
{
	const struct pressure_limit *limit = &answer->limit;
	uint64_t key = hash_bytes(1, limit->cgroup, strlen(limit->cgroup));
	__auto_type kept = &sampler->cpu_limits[key % CPU_LIMITS_KEPT];

	if (kept->key == key && limit->throttled > kept->throttled)
		tell_limit(facts, CONDITION_CPU_LIMIT, answer,
			   (struct span){ kept->time_ns, time_ns });
	kept->key = key;
	kept->throttled = limit->throttled;
	kept->time_ns = time_ns;
}

static void take_memory(struct sampler *sampler, struct facts *facts,
			const struct thread_query *answer, struct span span)
{
	const char *cgroup = answer->limit.cgroup;
	struct io_task hog;
	struct io_event *fact;

	if (answer->wants_hog)
		sampler->hog_due_ns = span.end_ns + MEMORY_SCAN_SHARE * span_length_ns(span);
	span.end_ns = sampler->memory_due_ns = span.end_ns + NS_PER_S;
	if (*cgroup)
		tell_limit(facts, CONDITION_MEMORY_LIMIT, answer, span);
	else if (answer->saw_memory_limits)
		tell_limit(facts, CONDITION_MEMORY_UNLIMITED, answer, span);
	if (!answer->hog.pid)
		return;
	span.end_ns = max_u64(span.end_ns, sampler->hog_due_ns);
	hog = facts_introduce(facts, answer->hog.pid, "");
	fact = facts_add_condition(facts, CONDITION_MEMORY_HOG, *cgroup ? cgroup : "/", span);
	fact->task = hog;
	fact->condition.amount = answer->hog.bytes;
}

/* A thread that two scans find in one sleep went to sleep between the first and the one before. */
static void take_polled(struct sleepers *sleepers, const struct listed_sleeper *found)
{
	const struct sampler *sampler = &sleepers->sampler;

	for (uint32_t i = 0; found->sleeps && i < sampler->listed_count; i++) {
		struct sleeper *sleeper = memcmp(found, &sampler->listed[i], sizeof(*found)) ?
						  NULL :
						  sleepers_get(sleepers, found->tid);

		if (sleeper && !sleeper->since_ns) {
			sleeper_begin(sleeper, sampler->scan_ns - sampler->scan_gap_ns / 2, false);
			sleeper->sleeps = found->sleeps;
		}
	}
}

static void take_sleepers(struct sleepers *sleepers, const struct facts *facts,
			  const struct thread_query *answer, struct span span)
{
	struct sampler *sampler = &sleepers->sampler;
	bool follows_polls = sampler->polled_until_ns > sampler->scan_ns;
	/* No event showed the sleeps that began between the last poll and the end of polling. */
	uint64_t since_ns =
		follows_polls ?
			sampler->scan_ns + (sampler->polled_until_ns - sampler->scan_ns) / 2 :
			facts->now_ns;

	for (uint32_t i = 0; i < answer->sleeper_count; i++) {
		const struct listed_sleeper *found = &answer->sleepers[i];
		struct sleeper *sleeper = facts->polls ? NULL : sleepers_get(sleepers, found->tid);

		if (facts->polls || follows_polls)
			take_polled(sleepers, found);
		/* One that the trace last showed awake may have gone to sleep among lost events. */
		if (sleeper && !sleeper->since_ns) {
			sleeper_begin(sleeper, min_u64(since_ns, facts->now_ns), false);
			sleeper->sleeps = found->sleeps;
		}
	}
	memcpy(sampler->listed, answer->sleepers, sizeof(sampler->listed));
	sampler->listed_count = answer->sleeper_count;
	sampler->thread_count = answer->thread_count;
	sampler->scan_gap_ns = min_u64(span.end_ns - sampler->scan_ns, 2 * POLL_NS);
	sampler->scan_ns = span.end_ns;
	sampler->rescan_ns = facts->now_ns + RESCAN_SHARE * span_length_ns(span);
}

void sampler_take_answers(struct sleepers *sleepers, struct facts *facts)
{
	struct sampler *sampler = &sleepers->sampler;
	struct thread_query answer;

	for (uint32_t i = sampler->stuck_count; i--;) {
		if (query_thread_next(&sampler->stuck[i].thread, &answer, 0)) {
			query_thread_stop(&sampler->stuck[i].thread);
			sampler->stuck[i] = sampler->stuck[--sampler->stuck_count];
		}
	}
	while (query_thread_next(&sampler->thread, &answer, 0)) {
		struct span span = { answer.began_ns + facts->clock_offset_ns,
				     answer.ended_ns + facts->clock_offset_ns };

		sampler->answered_ns = facts->now_ns;
		if (answer.question == THREAD_ASK_SLEEP)
			take_sleep(sleepers_find(sleepers, answer.tid), facts, &answer, span);
		else if (answer.question == THREAD_ASK_CPU_LIMIT && *answer.limit.cgroup)
			take_cpu_limit(sampler, facts, &answer, span.end_ns);
		else if (answer.question == THREAD_ASK_MEMORY)
			take_memory(sampler, facts, &answer, span);
		else if (answer.question == THREAD_ASK_SLEEPERS)
			take_sleepers(sleepers, facts, &answer, span);
	}
}

static void ask(struct sampler *sampler, struct thread_query query)
{
	for (uint32_t i = 0; i < sampler->stuck_count; i++) {
		if (sampler->stuck[i].tid == query.tid)
			return;
	}
	query.proc = sampler->blank.proc;
	query.mounts = sampler->blank.mounts;
	if (query_thread_ask(&sampler->thread, &query))
		sampler->asked[sampler->asked_count++] =
			query.question == THREAD_ASK_SLEEP ? query.tid : 0;
}

/* Another thread takes the place of one that hangs. Returns whether there is none at work. */
static bool is_free(struct sampler *sampler, uint64_t now_ns)
{
	uint32_t tid;

	if (!sampler->thread.unanswered)
		return true;
	tid = sampler->asked[sampler->asked_count - sampler->thread.unanswered];
	if (!tid || now_ns < sampler->answered_ns + STUCK_READ_NS ||
	    sampler->stuck_count == STUCK_READERS_MAX)
		return false;
	sampler->stuck[sampler->stuck_count].thread = sampler->thread;
	sampler->stuck[sampler->stuck_count++].tid = tid;
	sampler->thread = idle_thread;
	return true;
}

/* For how long it has been asleep, at a stretch or since the last round. 0 if it needs no sample.
 */
static uint64_t urgency_ns(const struct sleeper *sleeper, uint64_t now_ns, uint64_t round_ns)
{
	uint64_t age_ns = sleeper->since_ns ? sub_or_zero(now_ns, sleeper->since_ns) : 0;

	if (now_ns < sleeper->sample_due_ns || sleeper->sample.span.end_ns)
		return 0;
	if (age_ns >= LONG_SLEEP_NS)
		return age_ns;
	return sleeper->asleep_ns > round_ns / BUSY_SHARE ? sleeper->asleep_ns : 0;
}

/* A sure sleep is sampled at doubling ages. An unsure one is known by its samples alone. */
static void ask_most_urgent(struct sleepers *sleepers, const struct facts *facts)
{
	struct sampler *sampler = &sleepers->sampler;
	uint64_t now_ns = facts->now_ns;

	for (uint32_t round = 0; round < SAMPLES_AT_ONCE; round++) {
		struct sleeper *first = NULL;
		uint64_t most_ns = 0;

		for (uint32_t i = 0; i < sleepers->count; i++) {
			uint64_t ns =
				urgency_ns(&sleepers->all[i], now_ns, now_ns - sampler->round_ns);

			first = ns > most_ns ? &sleepers->all[i] : first;
			most_ns = max_u64(most_ns, ns);
		}
		if (!first)
			return;
		ask(sampler,
		    (struct thread_query){ .question = THREAD_ASK_SLEEP,
					   .tid = first->tid,
					   .wants_device = sleeper_began_shed(first, facts) &&
							   !io_dev_key(first->dev) });
		if (first->since_ns && !first->is_sure)
			first->sample_due_ns = now_ns + 1;
		else
			first->sample_due_ns = now_ns + min_u64(max_u64(most_ns, BUSY_SAMPLE_NS),
								SAMPLE_GAP_MAX_NS);
	}
}

static void ask_memory(struct sampler *sampler, struct sleeper *sleeper, bool wants_hog,
		       uint64_t now_ns)
{
	sleeper->memory_asked_ns = now_ns;
	ask(sampler, (struct thread_query){ .question = THREAD_ASK_MEMORY,
					    .tid = sleeper->tid,
					    .wants_hog = wants_hog });
}

/* The one that sleeps most, and each of the others in turn, since their cgroups may differ. */
static void ask_short_of_memory(struct sleepers *sleepers, uint64_t now_ns)
{
	struct sampler *sampler = &sleepers->sampler;
	struct sleeper *worst = NULL, *next = NULL;

	for (struct sleeper *each = sleepers->all; each < sleepers->all + sleepers->count; each++) {
		if (each->shortage_until_ns <= now_ns || each->shortage == SLEEP_DIRTY_PAGES ||
		    (!each->asleep_ns && !each->since_ns))
			continue;
		if (!worst || each->asleep_ns >= worst->asleep_ns)
			worst = each;
		if (!next || each->memory_asked_ns < next->memory_asked_ns)
			next = each;
	}
	if (worst)
		ask_memory(sampler, worst, now_ns >= sampler->hog_due_ns, now_ns);
	if (next != worst)
		ask_memory(sampler, next, false, now_ns);
}

void sampler_ask(struct sleepers *sleepers, struct facts *facts)
{
	struct sampler *sampler = &sleepers->sampler;
	uint32_t short_of_cpu = 0;
	uint64_t now_ns = facts->now_ns;

	if (!sampler->blank.proc || !is_free(sampler, now_ns))
		return;
	sampler->asked_count = 0;
	sampler->answered_ns = now_ns;
	if (!sampler->has_scanned && now_ns >= sampler->rescan_ns) {
		sampler->has_scanned = true;
		ask(sampler, (struct thread_query){ .question = THREAD_ASK_SLEEPERS });
		return;
	}
	ask_most_urgent(sleepers, facts);
	if (now_ns >= sampler->memory_due_ns)
		ask_short_of_memory(sleepers, now_ns);
	for (struct sleeper *each = sleepers->all; each < sleepers->all + sleepers->count; each++) {
		short_of_cpu = each->waited_for_cpu ? each->tid : short_of_cpu;
		each->waited_for_cpu = false;
		each->asleep_ns = 0;
	}
	if (short_of_cpu)
		ask(sampler,
		    (struct thread_query){ .question = THREAD_ASK_CPU_LIMIT, .tid = short_of_cpu });
	if (facts->polls && facts_present_ns(facts) >= sampler->scan_ns + POLL_NS &&
	    (!sampler->must_poll || now_ns >= sampler->rescan_ns))
		ask(sampler, (struct thread_query){ .question = THREAD_ASK_SLEEPERS,
						    .skips_kernel_threads = true });
	sampler->round_ns = now_ns;
}
