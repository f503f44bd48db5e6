/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Several sinks in one run: each gets exactly what it would get alone. */
#include <stdlib.h>

#include "base/containers/map.h"
#include "harness.h"
#include "model/task_table.h"

/* One request starts each millisecond and takes 2.5, so that they overlap. */
#define REQUESTS 300
#define START_NS (10 * NS_PER_S)
#define LATENCY_NS (2500 * NS_PER_US)

enum input {
	KERNEL_EVENTS,
	JOINED_TRACES,
	JOINED_LOGS,
	INPUTS,
};

enum view {
	ROWS,
	INTERVALS,
	DEPTHS,
	RECORDER,
	CREATIONS,
	TWO_INTERVALS,
	TEN_ROWS,
	VIEWS,
};

struct witness {
	struct sink sink;
	enum view view;
	uint64_t digest; /* of every call, in order, with its arguments and its time */
	uint64_t advances, events, issues, requests, stuck, finishes;
	struct io_audit audit;
};

static struct witness *note_call(struct sink *sink, uint64_t operation, uint64_t argument)
{
	struct witness *witness = container_of(sink, struct witness, sink);
	const uint64_t seen[] = { operation, argument, sink->start_ns, sink->now_ns, sink->joins };

	ck_assert_uint_eq(witness->finishes, 0);
	for (size_t i = 0; i < ARRAY_SIZE(seen); i++)
		witness->digest = hash_u64(witness->digest ^ seen[i]) + 1;
	return witness;
}

static void on_advance(struct sink *sink, uint64_t now_ns)
{
	struct witness *witness = note_call(sink, 'a', now_ns);

	witness->advances++;
	if (witness->view == INTERVALS || witness->view == TWO_INTERVALS)
		sink->wake_ns = now_ns + (witness->view == INTERVALS ? 7 : 20) * NS_PER_MS;
	sink->done = witness->view == TWO_INTERVALS && witness->advances == 3;
}

static void on_event(struct sink *sink, const struct io_event *event)
{
	note_call(sink, 'e', event->time_ns + event->kind)->events++;
}

static void on_issue(struct sink *sink, const struct io_request *request, bool again)
{
	note_call(sink, 'i', request->issued_ns + again)->issues++;
}

static void on_request(struct sink *sink, const struct io_request *request)
{
	struct witness *witness = note_call(sink, 'r', request->done_ns + request->sector);

	witness->requests++;
	sink->done = witness->view == TEN_ROWS && witness->requests == 10;
}

static void on_stuck(struct sink *sink, const struct io_request *request, uint64_t age_ns,
		     bool final)
{
	note_call(sink, 's', request->sector + age_ns + final)->stuck++;
}

static void on_finish(struct sink *sink, const struct io_audit *audit)
{
	struct witness *witness = note_call(sink, 'f', audit->requests << 32 | audit->in_flight);

	witness->audit = *audit;
	witness->finishes++;
}

/* All have every operation, so that only what they declare can tell them apart. */
static void witness_init(struct witness *witness, enum view view)
{
	static const uint32_t flags[VIEWS] = {
		[INTERVALS] = SINK_STEADY_TIME,
		[TWO_INTERVALS] = SINK_STEADY_TIME,
		[DEPTHS] = SINK_STEADY_TIME | SINK_IN_FLIGHT | SINK_STUCK,
	};
	static const uint32_t hears[VIEWS] = {
		[RECORDER] = HEARS_ALL, [CREATIONS] = TRACE_CREATIONS
	};
	static struct sink_ops ops[VIEWS];

	ops[view] = (struct sink_ops){
		.flags = flags[view],
		.advance = on_advance,
		.event = on_event,
		.issue = on_issue,
		.request = on_request,
		.stuck = on_stuck,
		.finish = on_finish,
	};
	*witness = (struct witness){ .sink = { .ops = &ops[view], .hears = hears[view] },
				     .view = view };
}

static struct batch batch;
static struct task_table tasks;

static void add_event(enum io_event_kind kind, uint64_t time_ns, uint64_t sector)
{
	batch.events[batch.event_count++] = make_event(kind, time_ns, "R", sector, 8, 1);
}

/* Request 0 never completes, and every tenth shows its creation. */
static void add_millisecond(enum input input, uint64_t ms)
{
	uint64_t now_ns = START_NS + ms * NS_PER_MS;
	uint64_t done_ns = now_ns + NS_PER_MS / 2;
	bool ends_one = ms > 2 && ms < REQUESTS + 2;

	if (input == JOINED_LOGS && ends_one) {
		const struct io_task *task =
			task_table_get(&tasks, &(struct io_task){ .tid = 1 }, &(struct error){ 0 });

		batch.requests[batch.request_count++] = (struct io_request){
			.issued_ns = done_ns - LATENCY_NS,
			.done_ns = done_ns,
			.latency_ns = LATENCY_NS,
			.sector = (ms - 2) * 8,
			.owner = task,
			.inserter = task,
			.issuer = task,
		};
	}
	if (input == JOINED_LOGS)
		return;
	if (ms < REQUESTS && ms % 10 == 0)
		add_event(IO_EVENT_CREATE, now_ns, ms * 8);
	if (ms < REQUESTS)
		add_event(IO_EVENT_ISSUE, now_ns, ms * 8);
	if (ends_one)
		add_event(IO_EVENT_COMPLETE, done_ns, (ms - 2) * 8);
}

static void run(enum input input, struct sink *sinks)
{
	const struct trace_info info = {
		.features = TRACE_TIMES,
		.live = input == KERNEL_EVENTS,
		.replays_live = input == KERNEL_EVENTS,
		.rows = input == JOINED_LOGS,
	};
	struct pipeline *pipeline = calloc(1, sizeof(*pipeline));
	struct selection selection = { 0 };
	struct error err = { 0 };

	ck_assert_ptr_nonnull(pipeline);
	pipeline_start(pipeline, &info, &selection, sinks, &err);
	for (int traces = input == KERNEL_EVENTS ? 1 : 2; traces; traces--) {
		for (uint64_t ms = 0; ms <= 2000 && !pipeline_is_done(pipeline); ms++) {
			add_millisecond(input, ms);
			if (ms % 25)
				continue;
			if (ms == 2000)
				io_event_tick(&batch.events[batch.event_count++],
					      START_NS + 2 * NS_PER_S);
			pipeline_feed(pipeline, &batch);
			batch.event_count = batch.request_count = 0;
		}
	}
	pipeline_finish(pipeline);
	pipeline_free(pipeline);
	free(pipeline);
	assert_no_error(err);
}

/* The set has a bit for each view. */
static void run_views(enum input input, uint32_t set, struct witness witnesses[VIEWS], bool reverse)
{
	struct sink head = { 0 };

	for (enum view i = 0; i < VIEWS; i++) {
		enum view view = reverse ? VIEWS - 1 - i : i;

		witness_init(&witnesses[view], view);
		if (set >> view & 1)
			sink_append(&head, &witnesses[view].sink);
	}
	run(input, head.next);
}

START_TEST(no_sink_changes_the_result_of_another)
{
	struct witness together[VIEWS];
	uint64_t alone[VIEWS];

	for (enum view view = 0; view < VIEWS; view++) {
		run_views(_i, 1U << view, together, false);
		alone[view] = together[view].digest;
	}
	for (uint32_t set = 1; set < 1U << VIEWS; set += 3) {
		run_views(_i, set, together, set % 2);
		for (enum view view = 0; view < VIEWS; view++)
			ck_assert_msg(!(set >> view & 1) || together[view].digest == alone[view],
				      "view %d differs in set %#x", view, set);
	}
}

START_TEST(each_sink_gets_what_it_declares)
{
	const uint64_t traces = _i == KERNEL_EVENTS ? 1 : 2, finished = REQUESTS - 1;
	const uint64_t marks = 2 * traces - 1; /* a tick for each trace, and the join */
	const uint64_t creations = _i == JOINED_LOGS ? 0 : traces * REQUESTS / 10;
	const uint64_t steps = _i == JOINED_LOGS ? 0 : traces * (REQUESTS + finished);
	struct witness got[VIEWS];

	run_views(_i, UINT32_MAX, got, false);
	ck_assert_uint_eq(got[ROWS].requests, traces * finished);
	ck_assert_uint_eq(got[ROWS].events + got[ROWS].issues + got[ROWS].stuck, 0);
	ck_assert_uint_eq(got[DEPTHS].issues, traces * (_i == JOINED_LOGS ? finished : REQUESTS));
	ck_assert_uint_eq(got[DEPTHS].stuck, _i == KERNEL_EVENTS ? 2 : _i == JOINED_TRACES);
	ck_assert_uint_eq(got[CREATIONS].events, creations + marks);
	ck_assert_uint_eq(got[RECORDER].events, steps + creations + marks);
	/* Only for a sink that asks does the second trace follow the first. */
	ck_assert_uint_eq(got[ROWS].sink.now_ns, START_NS + 2 * NS_PER_S);
	ck_assert_uint_ge(got[INTERVALS].sink.now_ns, START_NS + traces * 1990 * NS_PER_MS);
}

START_TEST(a_sink_that_is_done_ends_alone)
{
	struct witness got[VIEWS];

	run_views(_i, UINT32_MAX, got, true);
	ck_assert_uint_eq(got[TEN_ROWS].requests, 10);
	ck_assert_uint_eq(got[TEN_ROWS].audit.requests, 10);
	ck_assert_uint_eq(got[TWO_INTERVALS].advances, 3);
	ck_assert_uint_eq(got[ROWS].audit.requests, (_i == KERNEL_EVENTS ? 1 : 2) * (REQUESTS - 1));
	for (enum view view = 0; view < VIEWS; view++)
		ck_assert_uint_eq(got[view].finishes, 1);
}

TEST_FILE(sinks)
{
	tcase_add_loop_test(tests, no_sink_changes_the_result_of_another, 0, INPUTS);
	tcase_add_loop_test(tests, each_sink_gets_what_it_declares, 0, INPUTS);
	tcase_add_loop_test(tests, a_sink_that_is_done_ends_alone, 0, INPUTS);
}
