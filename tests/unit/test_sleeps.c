/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the scheduler's events and /proc to sleeps. Times are in milliseconds. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fake_kernel.h"
#include "harness.h"
#include "kernel/facts/sleepers.h"
#include "tree.h"

#define assert_ms(ns, ms) ck_assert_uint_eq(ns, NS_PER_MS *(ms))
/* Longer than the reading of /proc takes on any machine that finishes a test in time. */
#define LONG_MS UINT64_C(200000)
#define JOURNAL_STACK "[<0>] jbd2_log_wait_commit+0xac/0x120\n[<0>] ext4_sync_file+0x1cd/0x390\n"

enum {
	RUNNING = 0,
	STATE_S = 1,
	STATE_D = 2,
	ANNA = 100,
	BORIS,
	CARLA
};

static char proc[256];
static const struct machine machine = { .proc = proc };
static struct trace_info info;
static struct live_config config;
static struct tracer tracer;
static struct facts facts;
/* It comes first in the finder's state. */
static struct sleepers *sleepers;
static struct {
	struct io_event last;
	uint32_t sleeps, ends, storms;
	uint32_t without_memory_limit; /* a bit for each thread, from ANNA on */
	bool is_storm;
} told;

static void add_tracepoint(const char *name, int id, const char *fields)
{
	char format[1024];

	snprintf(format, sizeof(format),
		 "name: %s\nID: %d\nformat:\n"
		 "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		 "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
		 "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n%s\nprint fmt: \"\"\n",
		 name, id, fields);
	tree_write(tree_path("%s/events/sched/%s/format", fake.instance, name), format);
	tree_write(tree_path("%s/events/sched/%s/enable", fake.instance, name), "0");
	tree_write(tree_path("%s/events/sched/%s/filter", fake.instance, name), "none\n");
}

static const char *setting(const char *path)
{
	return tree_read(tree_path("%s/events/sched/%s", fake.instance, path));
}

static void take(void)
{
	static struct batch batch;

	for (batch.event_count = 0; facts_are_queued(&facts); batch.event_count = 0) {
		facts_take(&facts, &batch);
		if (batch.events->kind == IO_EVENT_SWITCH_STORM) {
			told.storms++;
			told.is_storm = batch.events->storm.is_on;
		} else if (batch.events->kind == IO_EVENT_SLEEP) {
			told.last = batch.events[0];
			told.sleeps++;
			told.ends += !!(told.last.sleep.state & SLEEP_ENDED);
		} else if (batch.events->kind == IO_EVENT_CONDITION &&
			   batch.events->condition.kind == CONDITION_MEMORY_UNLIMITED) {
			told.without_memory_limit |= 1U << (batch.events->task.tid - ANNA);
		}
	}
}

/* One round of the reader's, at which the machine's clock shows that time too. */
static void round_at(uint64_t ms)
{
	facts.clock_offset_ns = ms * NS_PER_MS - clock_ns(CLOCK_MONOTONIC);
	facts_collect(&facts, ms * NS_PER_MS, false);
	take();
}

static void await_answers(void)
{
	const struct query_thread *thread = &sleepers->sampler.thread;
	int bytes = 0;

	while (thread->unanswered && !ioctl(thread->answers, FIONREAD, &bytes) &&
	       (size_t)bytes < thread->unanswered * thread->size)
		usleep(1000);
}

/* A round in which /proc is read at once, so that the next one has the answers. */
static void sample_at(uint64_t ms)
{
	round_at(ms);
	await_answers();
}

static void set_up(void)
{
	static const struct fact_finder *const finders[] = { &sleep_finder, NULL };
	struct error err = { 0 };

	memset(&told, 0, sizeof(told));
	memset(&tracer, 0, sizeof(tracer));
	snprintf(proc, sizeof(proc), "%s", tree_path("proc"));
	info = (struct trace_info){ .features = TRACE_SLEEPS | TRACE_BIOS };
	fake = FAKE_MODERN;
	config = fake_kernel_build();
	config.tracer.filter.devices = &info.devices;
	ck_assert_int_eq(tracer_open(&tracer, &config.tracer, &err), 0);
	if (tracer.merge.tasks)
		tracer.merge.tasks->use_proc = false;
	add_tracepoint("sched_switch", 900,
		       "\tfield:char prev_comm[16];\toffset:8;\tsize:16;\tsigned:0;\n"
		       "\tfield:pid_t prev_pid;\toffset:24;\tsize:4;\tsigned:1;\n"
		       "\tfield:long prev_state;\toffset:32;\tsize:8;\tsigned:1;\n"
		       "\tfield:pid_t next_pid;\toffset:56;\tsize:4;\tsigned:1;\n");
	add_tracepoint("sched_waking", 901, "\tfield:pid_t pid;\toffset:24;\tsize:4;\tsigned:1;\n");
	facts.tracer = &tracer;
	ck_assert_uint_eq(facts_open(&facts, finders, &machine, &info, &err), 0);
	sleepers = facts.running[0].state;
	sleepers->sampler.blank.proc = proc;
	facts.latest_io_ns = UINT64_MAX;
	sample_at(1);
	sample_at(2);
}

static void tear_down(void)
{
	facts_close(&facts);
	tracer_close(&tracer);
}

/* Then /proc has other IDs than the trace. */
static void enter_pid_namespace(void)
{
	sleepers->sampler.blank.proc = NULL;
}

static void show_in_proc(uint32_t tid, char state, const char *stack)
{
	char status[64];

	snprintf(status, sizeof(status), "Name:\tapp\nState:\t%c\n", state);
	tree_write(tree_path("proc/%u/task/%u/status", tid, tid), status);
	if (stack)
		tree_write(tree_path("proc/%u/task/%u/stack", tid, tid), stack);
}

static void observe(struct io_event *event)
{
	if (facts_observe(&facts, event))
		ck_abort_msg("an event of the scheduler's was passed on");
	take();
}

static void switch_at(uint64_t ms, uint32_t prev, uint64_t state, uint32_t next)
{
	struct io_event event;

	io_event_init(&event, IO_EVENT_SCHED_SWITCH, ms * NS_PER_MS);
	event.text = "app";
	event.sched_switch.prev = prev;
	event.sched_switch.state = state;
	event.sched_switch.next = next;
	observe(&event);
}

static void wake_at(uint64_t ms, uint32_t tid, uint32_t waker, uint64_t flags)
{
	struct io_event event;

	io_event_init(&event, IO_EVENT_SCHED_WAKING, ms * NS_PER_MS);
	event.waking.tid = tid;
	event.waking.waker = waker;
	event.waking.flags = flags;
	observe(&event);
}

static void storm_at(uint64_t ms)
{
	for (uint32_t i = 0; i < 100000 && !told.is_storm; i++)
		switch_at(ms, BORIS, STATE_S, CARLA);
	ck_assert(told.is_storm);
}

static void lose_events_until(uint64_t ms)
{
	facts_note_loss(&facts, &(struct io_loss){ .events = 1, .until_ns = ms * NS_PER_MS });
}

START_TEST(a_sleep_has_its_waker_and_whoever_kept_the_cpu)
{
	static const uint64_t flags[] = { 0, 0x08, 0x10 };

	switch_at(100, ANNA, STATE_D, 0);
	wake_at(130, ANNA, BORIS, flags[_i]);
	switch_at(131, BORIS, STATE_S, CARLA);
	ck_assert_uint_eq(told.sleeps, 0);
	switch_at(180, CARLA, RUNNING, ANNA);
	ck_assert_uint_eq(told.sleeps, 1);
	ck_assert(told.last.task.tid == ANNA && !strcmp(told.last.task.comm, "app"));
	ck_assert_uint_eq(told.last.sleep.state, SLEEP_UNKNOWN | SLEEP_ENDED | SLEEP_RAN);
	assert_ms(told.last.sleep.asleep_ns, 30);
	assert_ms(told.last.sleep.age_ns, 80);
	/* In an interrupt, the thread on the CPU is a bystander. */
	ck_assert_uint_eq(told.last.sleep.waker_tid, _i ? 0 : BORIS);
	ck_assert_uint_eq(told.last.sleep.runner_pid, CARLA);
}

START_TEST(whoever_kept_the_cpu_need_not_be_the_last_to_have_it)
{
	switch_at(100, ANNA, STATE_D, CARLA);
	wake_at(103, ANNA, CARLA, 0x08);
	switch_at(600, CARLA, STATE_S, BORIS);
	switch_at(601, BORIS, STATE_S, ANNA);
	ck_assert_uint_eq(told.last.sleep.runner_pid, CARLA);
}
END_TEST

START_TEST(a_sleep_has_the_time_for_which_its_waker_was_preempted)
{
	switch_at(90, 0, RUNNING, BORIS);
	switch_at(95, BORIS, RUNNING, ANNA);
	switch_at(100, ANNA, STATE_D, 0);
	switch_at(400, 0, RUNNING, BORIS);
	wake_at(402, ANNA, BORIS, 0);
	switch_at(403, BORIS, STATE_S, ANNA);
	assert_ms(told.last.sleep.waker_cpu_ns, 300);
}
END_TEST

static const struct {
	uint64_t of_idle_task, state;
	bool is_told;
} states[] = {
	{ RUNNING, STATE_S, false },
	{ RUNNING, 0x80, false },  /* an idle worker */
	{ RUNNING, 0x100, false }, /* preempted */
	{ RUNNING, 0x402, false }, /* an idle worker before Linux 4.14 */
	{ RUNNING, 0x82, true },   /* killable, then */
	/* Kernels that report each state a bit too high. */
	{ 1, 2, false },
	{ 1, 4, true },
};

START_TEST(only_state_d_is_a_sleep)
{
	switch_at(50, 0, states[_i].of_idle_task, ANNA);
	switch_at(100, ANNA, states[_i].state, 0);
	wake_at(130, ANNA, 0, 0);
	switch_at(131, 0, states[_i].of_idle_task, ANNA);
	ck_assert_uint_eq(told.sleeps, states[_i].is_told);
}

START_TEST(a_sleep_without_io_or_a_stack_is_not_told)
{
	facts.latest_io_ns = 50 * NS_PER_MS;
	switch_at(100, ANNA, STATE_D, 0);
	switch_at(105, 0, RUNNING, ANNA);
	ck_assert_uint_eq(told.sleeps, 0);
}

START_TEST(a_long_sleep_is_told_while_it_lasts_if_its_stack_shows_storage)
{
	show_in_proc(ANNA, 'D', _i ? JOURNAL_STACK : "[<0>] kernel_clone+0x2c/0x90\n");
	switch_at(100, ANNA, STATE_D, 0);
	sample_at(200);
	sample_at(LONG_MS);
	ck_assert_uint_eq(told.sleeps, (uint32_t)_i);
	switch_at(LONG_MS + 100, 0, RUNNING, ANNA);
	ck_assert_uint_eq(told.ends, (uint32_t)_i);
	assert_ms(told.last.sleep.asleep_ns, _i ? LONG_MS : 0);
	ck_assert_uint_eq(told.last.sleep.state & SLEEP_REASON_MASK, _i ? SLEEP_JOURNAL : 0);
}

START_TEST(without_their_event_pauses_share_a_stack_until_the_writer_submits_io)
{
	struct io_event bio;

	((struct sleeps *)facts.running[0].state)->lacks_pauses = _i;
	show_in_proc(ANNA, 'D', "[<0>] balance_dirty_pages_ratelimited+0x2c/0x90\n");
	switch_at(100, ANNA, STATE_D, 0);
	sample_at(200);
	sample_at(LONG_MS);
	ck_assert_uint_eq(told.last.sleep.state, SLEEP_DIRTY_PAGES);
	/* As if the stack had been read just now. */
	if (_i)
		sleepers_find(sleepers, ANNA)->shortage_until_ns += LONG_MS * NS_PER_MS;
	switch_at(LONG_MS + 1, 0, RUNNING, ANNA);
	switch_at(LONG_MS + 2, ANNA, STATE_D, 0);
	switch_at(LONG_MS + 6, 0, RUNNING, ANNA);
	ck_assert_uint_eq(told.last.sleep.state & SLEEP_REASON_MASK, _i ? SLEEP_DIRTY_PAGES : 0);

	io_event_init(&bio, IO_EVENT_BIO_QUEUE, (LONG_MS + 7) * NS_PER_MS);
	bio.task.tid = ANNA;
	facts_observe(&facts, &bio);
	switch_at(LONG_MS + 8, ANNA, STATE_D, 0);
	switch_at(LONG_MS + 12, 0, RUNNING, ANNA);
	ck_assert_uint_eq(told.ends, 3);
	ck_assert_uint_eq(told.last.sleep.state & SLEEP_REASON_MASK, SLEEP_UNKNOWN);
}

START_TEST(a_stack_from_after_the_waking_is_not_the_sleeps)
{
	show_in_proc(ANNA, 'D', JOURNAL_STACK);
	switch_at(100, ANNA, STATE_D, 0);
	sample_at(200);
	wake_at(210, ANNA, 0, 0);
	sample_at(LONG_MS);
	switch_at(LONG_MS, 0, RUNNING, ANNA);
	ck_assert_uint_eq(told.ends, 1);
	ck_assert_uint_eq(told.last.sleep.state & SLEEP_REASON_MASK, SLEEP_UNKNOWN);
}

START_TEST(a_storm_steps_down_and_the_events_return_after_it)
{
	for (uint64_t ms = 10; ms < 10000; ms++)
		switch_at(ms, BORIS, STATE_S, CARLA);
	ck_assert_uint_eq(told.storms, 0);
	ck_assert_str_eq(setting("sched_waking/enable"), "1");
	storm_at(10000);
	ck_assert_str_eq(setting("sched_waking/enable"), "0");
	assert_contains(setting("sched_switch/filter"), "prev_state & 2");
	sample_at(11000);
	ck_assert(told.is_storm);
	sample_at(20000);
	ck_assert(!told.is_storm && told.storms == 2);
	ck_assert_str_eq(setting("sched_waking/enable"), "1");
	ck_assert_str_eq(setting("sched_switch/filter"), "none\n");
	switch_at(20000 + LONG_MS, ANNA, STATE_D, 0);
	switch_at(20040 + LONG_MS, 0, RUNNING, ANNA);
	assert_ms(told.last.sleep.asleep_ns, 40);
}

START_TEST(while_detail_is_shed_a_calm_scheduler_still_times_long_sleeps)
{
	tracer.merge.budget =
		(struct budget){ .events_per_s = BUDGET_EVENTS_PER_S, .is_shedding = true };
	sample_at(50);
	ck_assert(told.is_storm);
	ck_assert_str_eq(setting("sched_waking/enable"), "1");
	switch_at(100, ANNA, STATE_D, 0);
	switch_at(102, 0, RUNNING, ANNA);
	ck_assert_uint_eq(told.sleeps, 0);
	switch_at(200, ANNA, STATE_D, 0);
	wake_at(800, ANNA, BORIS, 0);
	switch_at(801, BORIS, STATE_S, ANNA);
	assert_ms(told.last.sleep.asleep_ns, 600);
	ck_assert_uint_eq(told.last.sleep.waker_tid, BORIS);
}
END_TEST

/* 16,000 switches a second are too many only while nothing is slow. */
START_TEST(the_events_return_at_once_when_a_budget_needs_them)
{
	tracer.merge.budget.events_per_s = BUDGET_EVENTS_PER_S * tracer.merge.ring_count;
	for (uint64_t i = 0; i < 100000 && !told.is_storm; i++)
		switch_at(10 + i / 16 / tracer.merge.ring_count, BORIS, STATE_S, CARLA);
	sample_at(1000);
	ck_assert(told.is_storm);
	budget_keep_detail(&tracer.merge.budget, 1000 * NS_PER_MS);
	sample_at(1050);
	ck_assert(!told.is_storm);
	ck_assert_str_eq(setting("sched_waking/enable"), "1");
}
END_TEST

START_TEST(a_storm_sets_no_filter_that_other_tracers_share)
{
	tracer.instances[0].own_filters = false;
	storm_at(100);
	ck_assert_str_eq(setting("sched_switch/enable"), "0");
	ck_assert_str_eq(setting("sched_switch/filter"), "none\n");
}

START_TEST(where_switches_cannot_be_filtered_a_long_sleep_in_a_storm_is_found_in_proc)
{
	tracer.instances[0].own_filters = fake.refuses_filters = _i;
	storm_at(100);
	/* The storm goes on. */
	((struct sleeps *)facts.running[0].state)->retry_ns = UINT64_MAX;
	show_in_proc(ANNA, 'D', JOURNAL_STACK);
	tree_write(tree_path("proc/%u/task/%u/status", ANNA, ANNA),
		   "Name:\tapp\nState:\tD\nvoluntary_ctxt_switches:\t5\n");
	for (uint64_t round = 1; round <= 6; round++)
		sample_at(round * 100 * LONG_MS);
	ck_assert_str_eq(setting("sched_switch/enable"), "0");
	ck_assert(told.is_storm && told.sleeps == 1);
	ck_assert_uint_eq(told.last.task.tid, ANNA);
	ck_assert_uint_eq(told.last.sleep.state, SLEEP_JOURNAL);
}

START_TEST(in_a_storm_a_sleep_lasts_only_as_long_as_proc_shows_it)
{
	storm_at(100);
	show_in_proc(ANNA, 'D', JOURNAL_STACK);
	switch_at(200, ANNA, STATE_D, 0);
	switch_at(300, ANNA, STATE_D, 0);
	ck_assert_uint_eq(told.sleeps, 0);
	sample_at(400);
	show_in_proc(ANNA, 'S', NULL);
	sample_at(LONG_MS);
	ck_assert(told.sleeps == 1 && !told.ends);
	sample_at(2 * LONG_MS);
	sample_at(3 * LONG_MS);
	ck_assert_uint_eq(told.last.sleep.state, SLEEP_JOURNAL | SLEEP_ENDED);
	ck_assert_uint_gt(told.last.sleep.asleep_ns, 0);
	ck_assert_uint_le(told.last.sleep.asleep_ns, LONG_MS * NS_PER_MS);
}

START_TEST(no_sleep_is_timed_across_lost_events)
{
	switch_at(100, ANNA, STATE_D, 0);
	lose_events_until(500);
	switch_at(400, BORIS, STATE_D, 0);
	switch_at(900, 0, RUNNING, ANNA);
	switch_at(901, ANNA, STATE_D, BORIS);
	ck_assert_uint_eq(told.sleeps, 0);
	switch_at(931, BORIS, RUNNING, ANNA);
	assert_ms(told.last.sleep.asleep_ns, 30);
}

START_TEST(in_a_pid_namespace_sleeps_are_timed_and_proc_is_left_alone)
{
	enter_pid_namespace();
	show_in_proc(ANNA, 'D', JOURNAL_STACK);
	switch_at(100, ANNA, STATE_D, 0);
	sample_at(200);
	sample_at(LONG_MS);
	switch_at(LONG_MS + 100, 0, RUNNING, ANNA);
	assert_ms(told.last.sleep.asleep_ns, LONG_MS);
	ck_assert_uint_eq(told.last.sleep.state & SLEEP_REASON_MASK, SLEEP_UNKNOWN);
}

START_TEST(a_crowd_is_followed_as_far_as_there_is_room)
{
	const uint32_t crowd = 20000, first = 1000;

	for (uint32_t i = 0; i < crowd; i++)
		switch_at(100 + i, first + i, STATE_D, 0);
	for (uint32_t i = 0; i < crowd; i++)
		switch_at(100 + crowd + i, 0, RUNNING, first + i);
	ck_assert_uint_eq(told.ends, SLEEPERS_MAX);
	assert_ms(told.last.sleep.asleep_ns, crowd);
	for (uint32_t i = 0; i < crowd; i++) {
		switch_at(100000 + 2 * i, first + i, STATE_D, 0);
		switch_at(100001 + 2 * i, 0, RUNNING, first + i);
	}
	ck_assert_uint_eq(told.ends, SLEEPERS_MAX + crowd);
}

/* ANNA is known from an earlier sleep, and BORIS is not. */
START_TEST(a_sleep_that_began_among_lost_events_is_found)
{
	const uint32_t tid = _i ? ANNA : BORIS;

	switch_at(100, ANNA, STATE_D, 0);
	switch_at(101, 0, RUNNING, ANNA);
	show_in_proc(tid, 'D', JOURNAL_STACK);
	lose_events_until(500);
	for (uint64_t i = 1; i <= 4; i++)
		sample_at(i * LONG_MS);
	ck_assert_uint_eq(told.last.task.tid, tid);
	ck_assert_uint_eq(told.last.sleep.state, SLEEP_JOURNAL);
}

START_TEST(the_memory_limit_is_looked_at_while_the_search_for_a_hog_rests)
{
	sleepers->sampler.hog_due_ns = UINT64_MAX;
	show_in_proc(ANNA, 'D', "[<0>] do_swap_page+0x1cd/0x390\n");
	switch_at(100, ANNA, STATE_D, 0);
	sleepers_find(sleepers, ANNA)->shortage_until_ns = UINT64_MAX;
	sample_at(200);
	round_at(LONG_MS);
	ck_assert_uint_gt(sleepers->sampler.memory_due_ns, 1200 * NS_PER_MS);
	ck_assert_uint_eq(sleepers->sampler.hog_due_ns, UINT64_MAX);
}
END_TEST

START_TEST(each_thread_that_is_short_of_memory_has_its_limit_looked_at)
{
	for (uint32_t tid = ANNA; tid <= CARLA; tid++) {
		show_in_proc(tid, 'D', NULL);
		switch_at(100, tid, STATE_D, 0);
		sleepers_find(sleepers, tid)->shortage_until_ns = UINT64_MAX;
	}
	sample_at(200);
	sample_at(LONG_MS);
	sample_at(2 * LONG_MS);
	round_at(3 * LONG_MS);
	ck_assert_uint_eq(told.without_memory_limit, 0x7);
}

START_TEST(a_thread_without_a_cpu_limit_leaves_the_last_scan_as_it_was)
{
	sleepers->sampler.thread_count = 5;
	switch_at(100, ANNA, STATE_D, BORIS);
	wake_at(101, ANNA, 0, 0);
	switch_at(150, BORIS, STATE_S, ANNA);
	sample_at(200);
	round_at(LONG_MS);
	ck_assert_uint_eq(sleepers->sampler.thread_count, 5);
}
END_TEST

/* Two polls find it in one sleep. The poll before them did not. */
START_TEST(a_polled_sleep_is_dated_between_two_polls)
{
	struct sampler *sampler = &sleepers->sampler;
	uint64_t since_ns = 0;

	tracer.merge.budget =
		(struct budget){ .events_per_s = BUDGET_EVENTS_PER_S, .is_shedding = true };
	sampler->thread_count = 1;
	show_in_proc(BORIS, 'S', NULL);
	storm_at(100);
	ck_assert(facts.polls);
	ck_assert_str_eq(setting("sched_switch/enable"), "0");
	sample_at(LONG_MS);
	tree_write(tree_path("proc/%u/task/%u/status", ANNA, ANNA),
		   "Name:\tapp\nState:\tD\nvoluntary_ctxt_switches:\t7\n");
	for (uint64_t i = 2; i < 10 && !sleepers_find(sleepers, ANNA); i++) {
		since_ns = sampler->scan_ns - POLL_NS;
		sample_at(i * LONG_MS);
	}
	ck_assert(sleepers_find(sleepers, ANNA));
	ck_assert_uint_eq(sleepers_find(sleepers, ANNA)->since_ns, since_ns);
}
END_TEST

START_TEST(a_second_storm_confirms_no_sleep_of_the_first)
{
	storm_at(100);
	switch_at(4000, ANNA, STATE_D, 0);
	sample_at(4200);
	ck_assert(!told.is_storm);
	storm_at(LONG_MS);
	switch_at(LONG_MS + 1, ANNA, STATE_D, 0);
	ck_assert_uint_eq(told.sleeps, 0);
}

/* Its waking goes unseen, and it may never run again. */
START_TEST(without_proc_a_storm_leaves_no_sleep_open)
{
	struct io_event queue = make_event(IO_EVENT_BIO_QUEUE, 99 * NS_PER_MS, "R", 8, 8, ANNA);

	enter_pid_namespace();
	ck_assert(facts_observe(&facts, &queue));
	switch_at(100, ANNA, STATE_D, 0);
	ck_assert_uint_eq(told.sleeps, 1);
	storm_at(150);
	round_at(300);
	ck_assert_uint_eq(told.ends, 1);
	assert_ms(told.last.sleep.asleep_ns, 50);
}

/* Opening a FIFO waits as "stack" does for a process that is stuck in execve(). */
START_TEST(a_read_of_proc_that_hangs_holds_up_no_other_and_is_forgotten_when_it_ends)
{
	uint64_t ms = 0;

	for (uint32_t tid = 1000; tid < 1000 + 2 * STUCK_READERS_MAX; tid++) {
		const char *stack;

		show_in_proc(tid, 'D', NULL);
		stack = tree_path("proc/%u/task/%u/stack", tid, tid);
		ck_assert_int_eq(mkfifo(stack, 0600), 0);
		switch_at(ms += LONG_MS, tid, STATE_D, 0);
		round_at(ms + 100);
		show_in_proc(ANNA, 'D', JOURNAL_STACK);
		switch_at(ms + 200, ANNA, STATE_D, 0);
		round_at(ms += LONG_MS);
		ck_assert_uint_eq(sleepers->sampler.stuck_count, 1);
		await_answers();
		sample_at(ms += LONG_MS);
		switch_at(ms, 0, RUNNING, ANNA);
		ck_assert_uint_eq(told.last.sleep.state & SLEEP_REASON_MASK, SLEEP_JOURNAL);
		switch_at(ms, 0, RUNNING, tid);
		close(open(tree_path("proc/%u/task/%u/stack", tid, tid), O_WRONLY | O_CLOEXEC));
		for (sample_at(++ms); sleepers->sampler.stuck_count; usleep(1000))
			sample_at(++ms);
	}
}

TEST_FILE(sleeps)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, whoever_kept_the_cpu_need_not_be_the_last_to_have_it);
	tcase_add_test(tests, a_sleep_has_the_time_for_which_its_waker_was_preempted);
	tcase_add_loop_test(tests, a_sleep_has_its_waker_and_whoever_kept_the_cpu, 0, 3);
	tcase_add_loop_test(tests, only_state_d_is_a_sleep, 0, ARRAY_SIZE(states));
	tcase_add_test(tests, a_sleep_without_io_or_a_stack_is_not_told);
	tcase_add_loop_test(tests, a_long_sleep_is_told_while_it_lasts_if_its_stack_shows_storage,
			    0, 2);
	tcase_add_loop_test(
		tests, without_their_event_pauses_share_a_stack_until_the_writer_submits_io, 0, 2);
	tcase_add_test(tests, a_stack_from_after_the_waking_is_not_the_sleeps);
	tcase_add_test(tests, a_storm_steps_down_and_the_events_return_after_it);
	tcase_add_test(tests, while_detail_is_shed_a_calm_scheduler_still_times_long_sleeps);
	tcase_add_test(tests, the_events_return_at_once_when_a_budget_needs_them);
	tcase_add_test(tests, a_storm_sets_no_filter_that_other_tracers_share);
	tcase_add_loop_test(
		tests, where_switches_cannot_be_filtered_a_long_sleep_in_a_storm_is_found_in_proc,
		0, 2);
	tcase_add_test(tests, in_a_storm_a_sleep_lasts_only_as_long_as_proc_shows_it);
	tcase_add_test(tests, no_sleep_is_timed_across_lost_events);
	tcase_add_test(tests, in_a_pid_namespace_sleeps_are_timed_and_proc_is_left_alone);
	tcase_add_test(tests, a_crowd_is_followed_as_far_as_there_is_room);
	tcase_add_loop_test(tests, a_sleep_that_began_among_lost_events_is_found, 0, 2);
	tcase_add_test(tests, the_memory_limit_is_looked_at_while_the_search_for_a_hog_rests);
	tcase_add_test(tests, each_thread_that_is_short_of_memory_has_its_limit_looked_at);
	tcase_add_test(tests, a_thread_without_a_cpu_limit_leaves_the_last_scan_as_it_was);
	tcase_add_test(tests, a_polled_sleep_is_dated_between_two_polls);
	tcase_add_test(tests, a_second_storm_confirms_no_sleep_of_the_first);
	tcase_add_test(tests, without_proc_a_storm_leaves_no_sleep_open);
	tcase_add_test(tests,
		       a_read_of_proc_that_hangs_holds_up_no_other_and_is_forgotten_when_it_ends);
}
