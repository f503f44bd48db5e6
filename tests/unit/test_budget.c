/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <errno.h>

#include "harness.h"
#include "kernel/tracefs/budget.h"

#define START_NS NS_PER_S
#define STEP_NS (10 * NS_PER_MS)

static struct budget budget;
static uint64_t now_ns, sector;

static void begin(void)
{
	budget = (struct budget){ .events_per_s = BUDGET_EVENTS_PER_S };
	now_ns = START_NS;
	budget_review(&budget, now_ns);
}

static bool admit(enum io_event_kind kind, uint64_t at)
{
	struct io_event event = make_event(kind, now_ns, "R", at, 8, 7);

	return budget_admits(&budget, &event);
}

/* Quick requests with two events of detail each. Returns for how long those were shed. */
static uint64_t load(uint64_t iops, uint64_t length_ns)
{
	uint64_t shed_ns = 0;

	for (uint64_t end_ns = now_ns + length_ns; now_ns < end_ns;) {
		for (uint64_t i = 0; i < iops * STEP_NS / NS_PER_S; i++) {
			sector += 8;
			if (!budget.is_shedding) {
				admit(IO_EVENT_BIO_QUEUE, sector);
				admit(IO_EVENT_CREATE, sector);
			}
			admit(IO_EVENT_ISSUE, sector);
			admit(IO_EVENT_COMPLETE, sector);
		}
		shed_ns += budget.is_shedding ? STEP_NS : 0;
		now_ns += STEP_NS;
		if (budget_review(&budget, now_ns) && !budget.is_shedding)
			budget.detail_since_ns = now_ns;
	}
	return shed_ns;
}

START_TEST(a_load_within_the_budget_keeps_its_detail_and_so_does_a_burst)
{
	begin();
	ck_assert_uint_eq(load(9900, 20 * NS_PER_S), 0);
	ck_assert_uint_eq(load(30000, 20 * NS_PER_MS), 0);
	ck_assert_uint_eq(load(1000, NS_PER_S), 0);
}
END_TEST

START_TEST(a_flood_for_a_slow_disk_may_spend_more_at_once)
{
	begin();
	for (uint32_t i = 0; i < 4000; i++)
		admit(IO_EVENT_BIO_QUEUE, i);
	ck_assert_uint_eq(load(100, NS_PER_S), 0);
}
END_TEST

START_TEST(a_fast_load_has_detail_only_for_short_tries)
{
	begin();
	/* The burst's 1,000 events last for one step, at the start and after each 10 s. */
	ck_assert_uint_eq(load(100000, 25 * NS_PER_S), 25 * NS_PER_S - 3 * STEP_NS);
	ck_assert(!admit(IO_EVENT_BIO_QUEUE, 0));
	ck_assert(!admit(IO_EVENT_EXT4_CACHED_EXTENT, 0));
	ck_assert(admit(IO_EVENT_ISSUE, 0) && admit(IO_EVENT_REQUEUE, 0));
	ck_assert(admit(IO_EVENT_EXT4_SYNC_ENTER, 0) && admit(IO_EVENT_PAGES_DIRTIED, 0));
	ck_assert(admit(IO_EVENT_NEW_TASK, 0));
}
END_TEST

START_TEST(detail_returns_when_the_rate_falls)
{
	begin();
	load(100000, NS_PER_S);
	ck_assert_uint_eq(load(20000, NS_PER_S), NS_PER_S);
	ck_assert_uint_le(load(4000, NS_PER_S), 200 * NS_PER_MS);
	ck_assert(admit(IO_EVENT_BIO_QUEUE, 0));
}
END_TEST

START_TEST(one_slow_request_among_many_brings_detail_back_while_it_lasts)
{
	begin();
	load(100000, NS_PER_S);
	admit(IO_EVENT_ISSUE, 1);
	ck_assert_uint_le(load(100000, NS_PER_S), RISEN_LATENCY_NS + 100 * NS_PER_MS);
	ck_assert_uint_eq(load(100000, 2 * NS_PER_S), 0);
	/* Its completion may have been lost. */
	load(100000, 500 * NS_PER_MS);
	ck_assert(budget.is_shedding);
}
END_TEST

START_TEST(nothing_is_shed_while_requests_are_slow)
{
	begin();
	for (uint32_t i = 0; i < 10; i++) {
		admit(IO_EVENT_ISSUE, 1);
		load(0, RISEN_LATENCY_NS);
		admit(IO_EVENT_COMPLETE, 1);
		ck_assert_uint_eq(load(100000, 2 * NS_PER_S), 0);
	}
}
END_TEST

START_TEST(a_bio_that_fails_is_never_shed_and_brings_detail_back)
{
	struct io_event failed;

	begin();
	load(100000, NS_PER_S);
	failed = make_event(IO_EVENT_BIO_COMPLETE, now_ns, "W", 8, 8, 7);
	ck_assert(!budget_admits(&budget, &failed));
	failed.error = -EIO;
	ck_assert(budget_admits(&budget, &failed));
	ck_assert_uint_eq(load(100000, NS_PER_S), STEP_NS);
}
END_TEST

START_TEST(a_storm_of_switches_alone_sheds_nothing)
{
	begin();
	for (uint32_t i = 0; i < 100000; i++)
		admit(IO_EVENT_SCHED_SWITCH, 0);
	ck_assert_uint_eq(load(4000, NS_PER_S), 0);
}
END_TEST

TEST_FILE(budget)
{
	tcase_add_test(tests, a_load_within_the_budget_keeps_its_detail_and_so_does_a_burst);
	tcase_add_test(tests, a_flood_for_a_slow_disk_may_spend_more_at_once);
	tcase_add_test(tests, a_fast_load_has_detail_only_for_short_tries);
	tcase_add_test(tests, detail_returns_when_the_rate_falls);
	tcase_add_test(tests, one_slow_request_among_many_brings_detail_back_while_it_lasts);
	tcase_add_test(tests, nothing_is_shed_while_requests_are_slow);
	tcase_add_test(tests, a_bio_that_fails_is_never_shed_and_brings_detail_back);
	tcase_add_test(tests, a_storm_of_switches_alone_sheds_nothing);
}
