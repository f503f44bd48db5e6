/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a sink that hears events, as the capture writer does, is told of the time around a cut. */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"
#include "workload.h"

#define HEARD_MAX 20000

static struct {
	struct sink sink;
	struct io_event events[HEARD_MAX];
	size_t count;
	char texts[256];
} listener;

static void on_event(struct sink *sink, const struct io_event *event)
{
	size_t used = strlen(listener.texts);

	(void)sink;
	ck_assert_uint_lt(listener.count, HEARD_MAX);
	listener.events[listener.count++] = *event;
	if (event->kind == IO_EVENT_CGROUP_LIMIT)
		snprintf(listener.texts + used, sizeof(listener.texts) - used, "%s ", event->text);
}

static const struct trace_info info = {
	.features = TRACE_TIMES | TRACE_INSERTS | TRACE_CREATIONS | TRACE_REQUEUES | TRACE_MERGES |
		    TRACE_FRONT_MERGES,
	.replays_live = true,
	.has_start = true,
};

static void listen_to(const struct io_event *events, size_t count, struct cut_bounds cut)
{
	static const struct sink_ops ops = { .event = on_event };
	static struct pipeline pipeline;
	static struct batch batch;
	struct selection selection = { .cut = cut };
	struct error err = { 0 };

	memset(&pipeline, 0, sizeof(pipeline));
	memset(&listener, 0, sizeof(listener));
	listener.sink = (struct sink){ .ops = &ops, .hears = HEARS_ALL };
	pipeline_start(&pipeline, &info, &selection, &listener.sink, &err);
	for (size_t i = 0; i < count; i++) {
		batch.event_count = 1;
		batch.events[0] = events[i];
		/* A text lasts only as long as its batch. */
		if (events[i].kind == IO_EVENT_CGROUP_LIMIT)
			batch.events[0].text =
				io_text_set(batch.texts[0], events[i].text, IO_COMM_SIZE);
		pipeline_feed(&pipeline, &batch);
	}
	pipeline_finish(&pipeline);
	pipeline_free(&pipeline);
	assert_no_error(err);
}

START_TEST(facts_of_the_last_two_segments_are_kept)
{
	/* One a second. NULL stands for a checkpoint. */
	static const char *const script[] = { "stale", NULL,	 "older", NULL,
					      "newer", "within", "later" };
	struct io_event events[ARRAY_SIZE(script)];

	for (size_t i = 0; i < ARRAY_SIZE(script); i++) {
		io_event_init(&events[i], script[i] ? IO_EVENT_CGROUP_LIMIT : IO_EVENT_CHECKPOINT,
			      i * NS_PER_S);
		events[i].text = script[i];
	}
	listen_to(events, ARRAY_SIZE(events), (struct cut_bounds){ 5 * NS_PER_S, 6 * NS_PER_S });
	ck_assert_str_eq(listener.texts, "older newer within ");
}
END_TEST

START_TEST(the_events_heard_pair_into_the_true_requests)
{
	struct workload workload = workload_make((uint64_t)_i + 1, 1500, true);
	struct cut_bounds cut = { workload.events[workload.event_count / 3].time_ns,
				  workload.events[workload.event_count * 2 / 3].time_ns };
	struct collector *replay = collector_start(&info);
	uint32_t crossing = 0;
	size_t found = 0;

	listen_to(workload.events, workload.event_count, cut);
	collector_feed(replay, listener.events, listener.count);
	collector_finish(replay);
	ck_assert_uint_eq(replay->audit.unmatched, 0);
	for (size_t i = 0; i < workload.request_count; i++) {
		const struct io_request *real = &workload.requests[i], *got;

		if (real->done_ns < cut.since_ns || real->issued_ns >= cut.until_ns)
			continue;
		while (found < replay->count && replay->requests[found].done_ns < real->done_ns)
			found++;
		ck_assert_uint_lt(found, replay->count);
		got = &replay->requests[found++];
		ck_assert_uint_eq(got->sector, real->sector);
		ck_assert_uint_eq(got->bytes, real->bytes);
		ck_assert_uint_eq(got->issued_ns, real->issued_ns);
		ck_assert_uint_eq(got->done_ns, real->done_ns);
		crossing += real->issued_ns < cut.since_ns || real->done_ns > cut.until_ns;
	}
	ck_assert_uint_gt(crossing, 0);
	collector_free(replay);
	workload_free(&workload);
}
END_TEST

TEST_FILE(cut)
{
	tcase_add_test(tests, facts_of_the_last_two_segments_are_kept);
	tcase_add_loop_test(tests, the_events_heard_pair_into_the_true_requests, 0, 20);
}
