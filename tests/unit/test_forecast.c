/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loads whose waits under a limit follow from Little's law. */
#include <stdlib.h>

#include "harness.h"
#include "sizing/forecast.h"

#define MS NS_PER_MS

static struct forecast forecast;
static struct error err;

static void start(uint64_t iops, uint64_t target_ns)
{
	forecast = (struct forecast){ .target_ns = target_ns, .sink.err = &err };
	forecast_init(&forecast, &(struct sizing_limits){ .iops = iops });
}

static void add(const char *comm, uint32_t tid, const char *type, uint64_t at_ns, uint64_t wait_ns)
{
	bool is_flush = !strcmp(type, "FF");
	struct io_task task;
	struct io_request request = { .created_ns = at_ns,
				      .issued_ns = at_ns,
				      .latency_ns = wait_ns,
				      .bytes = is_flush ? 0 : 4096,
				      .owner = &task };

	io_task_set(&task, tid, tid, comm, strlen(comm));
	io_type_parse(&request.type, type, strlen(type), is_flush);
	forecast.sink.ops->request(&forecast.sink, &request);
}

static struct device_forecast peek(void)
{
	struct forecast_summary summary;
	struct device_forecast result;

	ck_assert_int_eq(forecast_summarize(&forecast, 0, &summary, &err), 0);
	ck_assert_uint_eq(summary.count, 1);
	result = summary.devices[0];
	free(summary.devices);
	return result;
}

static struct device_forecast finish(void)
{
	struct device_forecast result = peek();

	forecast_free(&forecast);
	return result;
}

#define assert_near_ms(time_ns, ms) \
	ck_assert_double_eq_tol((double)(time_ns) / 1e6, ms, (ms) / 50.0)

START_TEST(a_thread_keeps_its_depth)
{
	start(100, 0);
	for (uint64_t i = 0; i < 1000; i++)
		add("app", 1, "R", i * MS, 8 * MS);
	ck_assert(peek().has_async_threads);
	assert_near_ms(finish().predicted.p99_ns, 80);
}
END_TEST

START_TEST(ample_limits_reproduce_any_trace)
{
	struct device_forecast result;

	random_seed(1);
	start(UINT32_MAX, 0);
	for (uint64_t i = 0; i < 2 * (uint64_t)FORECAST_REQUESTS; i++)
		add("app", (uint32_t)random_below(9), i % 3 ? "WS" : "R", random_below(1000) * MS,
		    random_below(4) * random_below(4) * MS);
	result = finish();
	ck_assert_mem_eq(&result.predicted, &result.traced, sizeof(result.traced));
}
END_TEST

START_TEST(writers_that_take_turns_stay_serial)
{
	struct device_forecast result;

	start(100, 0);
	for (uint32_t i = 0; i < 1000; i++) {
		add("db", i % 4, "WS", 3 * MS * i, MS);
		add("db", i % 4, "FF", 3 * MS * i + MS, MS);
	}
	result = finish();
	ck_assert(result.has_serial_writers);
	/* Of each 10 ms, the flush takes one, free of charge, and thinking another. */
	assert_near_ms(result.predicted.max_ns, 8);
}
END_TEST

START_TEST(independent_writers_queue_up)
{
	struct device_forecast result;

	random_seed(1);
	start(10, 0);
	for (uint32_t tid = 0; tid < 4; tid++) {
		for (uint64_t i = 0; i < 250; i++)
			add("app", tid, "WS", 4 * MS * i + random_below(3 * MS), MS);
	}
	result = finish();
	ck_assert(!result.has_serial_writers && !result.has_async_threads);
	assert_near_ms(result.predicted.p99_ns, 400);
}
END_TEST

START_TEST(a_script_runs_one_process_at_a_time)
{
	start(100, 0);
	for (uint32_t i = 0; i < 1000; i++)
		add("cat", i, "R", 2 * MS * i, MS);
	assert_near_ms(finish().predicted.max_ns, 9);
}
END_TEST

START_TEST(writeback_fills_the_queue)
{
	start(100, 0);
	for (uint64_t i = 0; i < 1000; i++)
		add("kworker/u4:1", 1, "W", i * MS / 10, MS / 10);
	assert_near_ms(finish().predicted.max_ns, 1280);
}
END_TEST

START_TEST(a_long_trace_is_replayed_in_stretches)
{
	const uint64_t count = 3 * FORECAST_REQUESTS + 1000;
	struct device_forecast result;

	start(1000, 3 * MS);
	for (uint64_t i = 0; i < count; i++) {
		/* Only the second stretch has a depth of 8. */
		add("app", 1, "R", i * MS / 100, (i / FORECAST_REQUESTS == 1 ? 8 : 1) * MS / 100);
		if (i == FORECAST_REQUESTS / 2)
			ck_assert_uint_eq(peek().needed.iops, 340);
	}
	ck_assert_uint_le(forecast.kept, FORECAST_REQUESTS);
	result = finish();
	ck_assert_double_eq_tol((double)result.predicted.duration_ns / 1e6,
				0.99 * (double)count - 100, 2);
	assert_near_ms(result.predicted.p99_ns, 8);
	ck_assert_uint_eq(result.needed.iops, 2700);
	ck_assert_uint_eq(result.needed.bytes_per_s, 11 * MIB);
	ck_assert(result.meets_target);
}
END_TEST

TEST_FILE(forecast)
{
	tcase_add_test(tests, a_thread_keeps_its_depth);
	tcase_add_test(tests, ample_limits_reproduce_any_trace);
	tcase_add_test(tests, writers_that_take_turns_stay_serial);
	tcase_add_test(tests, independent_writers_queue_up);
	tcase_add_test(tests, a_script_runs_one_process_at_a_time);
	tcase_add_test(tests, writeback_fills_the_queue);
	tcase_add_test(tests, a_long_trace_is_replayed_in_stretches);
}
