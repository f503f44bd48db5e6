/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tree.h"

static uint64_t random_state;

void random_seed(uint64_t seed)
{
	random_state = seed * UINT64_C(0x9e3779b97f4a7c15) + 1;
}

uint64_t random_below(uint64_t limit)
{
	random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (random_state ^ random_state >> 33) % limit;
}

static struct collector *collector_of(struct sink *sink)
{
	return container_of(sink, struct collector, sink);
}

static void on_issue(struct sink *sink, const struct io_request *request, bool again)
{
	(void)request;
	(void)again;
	collector_of(sink)->depth++;
}

static void on_withdraw(struct sink *sink, const struct io_request *request)
{
	(void)request;
	collector_of(sink)->depth--;
}

static void on_request(struct sink *sink, const struct io_request *request)
{
	struct collector *collector = collector_of(sink);

	collector->depth--;
	collector->requests =
		alloc_grow(collector->requests, collector->count, sizeof(*request), sink->err);
	collector->requests[collector->count++] = *request;
	io_request_hold_tasks(request);
}

struct collector *collector_start(const struct trace_info *info)
{
	static const struct sink_ops ops = {
		.flags = SINK_STEADY_TIME | SINK_IN_FLIGHT,
		.issue = on_issue,
		.withdraw = on_withdraw,
		.request = on_request,
	};
	struct collector *collector = calloc(1, sizeof(*collector));

	ck_assert_ptr_nonnull(collector);
	collector->sink.ops = &ops;
	pipeline_start(&collector->pipeline, info, &collector->selection, &collector->sink,
		       &collector->err);
	return collector;
}

void collector_feed(struct collector *collector, const struct io_event *events, size_t count)
{
	static struct batch batch = { .event_count = 1 };

	for (size_t i = 0; i < count; i++) {
		batch.events[0] = events[i];
		pipeline_feed(&collector->pipeline, &batch);
	}
}

void collector_finish(struct collector *collector)
{
	collector->audit = pipeline_finish(&collector->pipeline);
	pipeline_free(&collector->pipeline);
}

struct collector *collect_source(struct source *source)
{
	struct collector *collector = collector_start(&source->info);
	enum source_status status;
	static struct batch batch;

	do {
		batch.event_count = batch.request_count = 0;
		status = source->ops->read(source, &batch, &collector->err);
		pipeline_feed(&collector->pipeline, &batch);
	} while (status != SOURCE_END && status != SOURCE_FAILED);
	collector_finish(collector);
	source_close(source);
	assert_no_error(collector->err);
	return collector;
}

void collector_free(struct collector *collector)
{
	for (size_t i = 0; i < collector->count; i++)
		io_request_release_tasks(&collector->requests[i]);
	free(collector->requests);
	free(collector);
}

struct io_event make_event(enum io_event_kind kind, uint64_t time_ns, const char *type,
			   uint64_t sector, uint32_t sectors, uint32_t tid)
{
	struct io_event event = { .kind = kind,
				  .time_ns = time_ns,
				  .dev = { 8, 16 },
				  .sector = sector,
				  .sectors = sectors };
	char comm[IO_COMM_SIZE];

	snprintf(comm, sizeof(comm), "task%u", tid);
	io_task_set(&event.task, tid, tid, comm, sizeof(comm));
	io_type_parse(&event.type, type, strlen(type), !sectors);
	return event;
}

static Suite *suite;

void harness_register(const char *name, void (*add)(TCase *tests))
{
	TCase *tests = tcase_create(name);

	if (!suite)
		suite = suite_create("blksnoop");
	tcase_set_timeout(tests, 120);
	tcase_add_checked_fixture(tests, NULL, tree_remove_all);
	add(tests);
	suite_add_tcase(suite, tests);
}

int main(void)
{
	SRunner *runner = srunner_create(suite);
	bool passed;

	srunner_set_tap(runner, "-");
	srunner_run_all(runner, CK_SILENT);
	/* A misspelt CK_RUN_CASE runs nothing. */
	passed = srunner_ntests_run(runner) > 0 && !srunner_ntests_failed(runner);
	srunner_free(runner);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
