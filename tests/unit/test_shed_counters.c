/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the kernel's counters show while detail is shed. */
#include <inttypes.h>
#include <stdio.h>

#include "harness.h"
#include "kernel/facts/shed_counters.h"
#include "kernel/tracefs/tracer.h"
#include "tree.h"

#define SUSPENDED "sys/dev/block/253:0/dm/suspended"

static const struct io_dev volume = { 253, 0 };
static char proc[256], sys[256];
static const struct machine machine = { .proc = proc, .sys = sys };
static struct trace_info info;
static struct tracer tracer;
static struct facts facts;
static struct span stall; /* the latest that was told */

static void show(uint64_t reads, uint64_t read_ms, uint64_t in_flight)
{
	char text[256];

	snprintf(text, sizeof(text),
		 "253 0 dm-0 %" PRIu64 " 0 0 %" PRIu64 " 0 0 0 0 %" PRIu64 " 0 0\n", reads, read_ms,
		 in_flight);
	tree_write(tree_path("proc/diskstats"), text);
}

/* Returns whether the detail is needed then. A slow machine reads less often, so this insists. */
static bool round_at(uint64_t ms)
{
	static struct batch batch;

	/* When it is next due comes first in the finder's state. */
	*(uint64_t *)facts.running[0].state = 0;
	facts.clock_offset_ns = ms * NS_PER_MS - clock_ns(CLOCK_MONOTONIC);
	facts_collect(&facts, ms * NS_PER_MS, false);
	for (batch.event_count = 0; facts_are_queued(&facts); batch.event_count = 0) {
		facts_take(&facts, &batch);
		ck_assert_uint_eq(batch.events->condition.kind, CONDITION_STALLED);
		ck_assert(io_dev_equal(batch.events->dev, volume));
		stall = (struct span){ batch.events->condition.since_ns,
				       batch.events->condition.until_ns };
	}
	return tracer.merge.budget.needed_until_ns > ms * NS_PER_MS;
}

/* "leaked" are in flight at the start, by the kernel's count. */
static void begin_shedding(uint64_t leaked)
{
	static const struct fact_finder *const finders[] = { &shed_counters_finder, NULL };
	struct error err = { 0 };

	snprintf(proc, sizeof(proc), "%s", tree_path("proc"));
	snprintf(sys, sizeof(sys), "%s", tree_path("sys"));
	tree_write(tree_path(SUSPENDED), "0\n");
	tree_write(tree_path("proc/pressure/memory"), "some avg10=0.00 total=0\n");
	show(0, 0, leaked);
	info = (struct trace_info){ .features = TRACE_BIOS };
	device_table_add(&info.devices, volume, "dm-0", &err)->stacked = true;
	tracer.merge.budget = (struct budget){ .events_per_s = BUDGET_EVENTS_PER_S,
					       .is_shedding = true,
					       .detail_since_ns = UINT64_MAX };
	facts = (struct facts){ .tracer = &tracer, .sheddings = 1 };
	stall = (struct span){ 0 };
	ck_assert_uint_eq(facts_open(&facts, finders, &machine, &info, &err), 0);
	ck_assert(!round_at(1000));
	show(100, 100, leaked);
	ck_assert(!round_at(1200));
}

static void tear_down(void)
{
	facts_close(&facts);
	device_table_free(&info.devices);
}

START_TEST(a_long_queue_brings_the_detail_back)
{
	begin_shedding(0);
	show(200, 100 + 100 * (_i ? 50 : 49), 0);
	ck_assert_int_eq(round_at(1400), _i);
	ck_assert_uint_eq(stall.end_ns, 0);
}
END_TEST

START_TEST(and_so_does_a_lack_of_memory)
{
	begin_shedding(0);
	tree_write(tree_path("proc/pressure/memory"),
		   _i ? "some avg10=0.00 total=150000\n" : "some avg10=0.00 total=100\n");
	ck_assert_int_eq(round_at(1400), _i);
}
END_TEST

START_TEST(a_stall_is_told_until_it_ends_though_the_detail_is_back)
{
	begin_shedding(0);
	show(101, 101, _i ? 0 : 4);
	ck_assert(!round_at(1400));
	if (_i)
		tree_write(tree_path(SUSPENDED), "1\n");
	ck_assert(round_at(1600));
	tracer.merge.budget.is_shedding = false;
	tracer.merge.budget.detail_since_ns = 1600 * NS_PER_MS;
	ck_assert(round_at(9000));
	show(105, 101, 0);
	round_at(20000);
	ck_assert_uint_eq(stall.start_ns / NS_PER_S, 1);
	ck_assert_uint_eq(stall.end_ns / NS_PER_S, 9);
}
END_TEST

START_TEST(a_count_that_never_comes_back_to_zero_is_no_stall)
{
	begin_shedding(3);
	ck_assert(!round_at(1400) && !round_at(1600));
	ck_assert_uint_eq(stall.end_ns, 0);
}
END_TEST

START_TEST(nor_is_a_suspended_volume_that_nobody_was_using)
{
	begin_shedding(0);
	ck_assert(!round_at(5000));
	tree_write(tree_path(SUSPENDED), "1\n");
	ck_assert(!round_at(5200) && !round_at(5400));
	ck_assert_uint_eq(stall.end_ns, 0);
}
END_TEST

TEST_FILE(shed_counters)
{
	tcase_add_checked_fixture(tests, NULL, tear_down);
	tcase_add_loop_test(tests, a_long_queue_brings_the_detail_back, 0, 2);
	tcase_add_loop_test(tests, and_so_does_a_lack_of_memory, 0, 2);
	tcase_add_loop_test(tests, a_stall_is_told_until_it_ends_though_the_detail_is_back, 0, 2);
	tcase_add_test(tests, a_count_that_never_comes_back_to_zero_is_no_stall);
	tcase_add_test(tests, nor_is_a_suspended_volume_that_nobody_was_using);
}
