/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/incidents.h"
#include "cmd/watch/unfinished.h"
#include "harness.h"

static struct symptom sleep_of(uint32_t tid, uint64_t start_ms, uint64_t end_ms, bool unfinished)
{
	return (struct symptom){ .kind = SYMPTOM_WAIT,
				 .span = { start_ms * NS_PER_MS, end_ms * NS_PER_MS },
				 .unfinished = unfinished,
				 .dev = { 8, 0 },
				 .task.tid = tid };
}

START_TEST(a_wait_whose_end_is_told_late_no_longer_goes_on)
{
	static struct incidents incidents;
	static struct unfinished_table table;
	const struct device_table devices = { 0 };
	struct unfinished longest = { .symptom = sleep_of(7, 1000, 3200, true) };
	struct unfinished other = { .symptom = sleep_of(8, 2000, 3200, true) };
	struct symptom end = sleep_of(7, 1000, 3000, false);

	unfinished_add(&table, &longest);
	unfinished_add(&table, &other);
	incidents_add(&incidents, &longest.symptom, 3200 * NS_PER_MS);
	incidents_add(&incidents, &other.symptom, 3200 * NS_PER_MS);
	ck_assert(unfinished_goes_on(&table, &devices, &incidents.open.longest_wait));

	unfinished_forget_thread(&table, 7, end.span.end_ns);
	incidents_add(&incidents, &end, 3250 * NS_PER_MS);
	ck_assert_uint_eq(incidents.open.longest_wait.task.tid, 7);
	ck_assert(!unfinished_goes_on(&table, &devices, &incidents.open.longest_wait));
	ck_assert(unfinished_goes_on(&table, &devices, &other.symptom));
}
END_TEST

START_TEST(a_stall_that_goes_on_is_one_incident)
{
	static struct incidents incidents;
	struct symptom stall = { .kind = SYMPTOM_STALL, .dev = { 253, 0 }, .span = { NS_PER_S } };

	for (uint64_t now_ns = 2 * NS_PER_S; now_ns < 3000 * NS_PER_S; now_ns += NS_PER_S / 4) {
		stall.span.end_ns = now_ns;
		incidents_add(&incidents, &stall, now_ns);
		if (incidents_is_due(&incidents, now_ns))
			ck_assert(incidents_close(&incidents, now_ns).ongoing);
	}
	ck_assert_uint_eq(incidents.count, 1);
	ck_assert_uint_eq(incidents.untold, 0);
}

TEST_FILE(incidents)
{
	tcase_add_test(tests, a_stall_that_goes_on_is_one_incident);
	tcase_add_test(tests, a_wait_whose_end_is_told_late_no_longer_goes_on);
}
