/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which member of a stack is called slow, and above all when none is. */
#include "harness.h"
#include "report/report.h"
#include "report/verdict.h"

#define MS NS_PER_MS
#define WRITES 200
#define PERIOD_NS (100 * MS)

/* What one disk does. Zero is: a random write of 4 KiB in each period. */
struct member {
	uint64_t least_us, most_us; /* a write takes one or the other, in turn */
	uint32_t writes, sectors;
	uint32_t burst;	  /* writes are saved up until there are this many */
	uint32_t reads;	  /* in each period */
	uint32_t delay_s; /* before it starts */
	bool sequential;
	int32_t error;
};

/* clang-format off */
#define FAST .least_us = 300, .most_us = 400
#define SLOW .least_us = 12000, .most_us = 14000

static const struct {
	const char *name;
	struct member sda, sdb;
	bool apart; /* in no common stack */
	const char *verdict; /* how the first one starts, if a member is slow */
} cases[] = {
	{ "slow leg", { FAST }, { SLOW },
	  .verdict = "md0: sdb took 40 times as long as sda for the same writes." },
	{ "the fast leg also reads", { FAST, .reads = 2 }, { SLOW },
	  .verdict = "md0: sdb took 40 times as long as sda for the same writes." },
	{ "slow enough to stall", { .least_us = 1200000, .most_us = 1200000 },
	  { .least_us = 10000, .most_us = 10000 },
	  .verdict = "md0: sda took 120 times as long as sdb for the same writes." },
	{ "no stack", { FAST }, { SLOW }, .apart = true },
	{ "twice as long", { .least_us = 6000, .most_us = 7000 }, { SLOW }, .verdict = NULL },
	{ "microseconds", { .least_us = 20, .most_us = 20 }, { FAST }, .verdict = NULL },
	{ "noisy peer", { .least_us = 300, .most_us = 15000 }, { SLOW }, .verdict = NULL },
	{ "coarse clock", { .least_us = 0, .most_us = 4000 }, { SLOW }, .verdict = NULL },
	{ "few writes", { FAST, .writes = 20 }, { SLOW, .writes = 20 }, .verdict = NULL },
	{ "more writes", { FAST, .writes = 100 }, { SLOW }, .verdict = NULL },
	{ "larger writes", { FAST }, { SLOW, .sectors = 1024 }, .verdict = NULL },
	{ "seeks", { FAST, .sequential = true }, { SLOW }, .verdict = NULL },
	{ "reads beside", { FAST }, { SLOW, .reads = 1 }, .verdict = NULL },
	{ "bursts", { FAST }, { SLOW, .burst = 5 }, .verdict = NULL },
	{ "at other times", { FAST }, { SLOW, .delay_s = 20 }, .verdict = NULL },
	{ "peer fails at once", { FAST, .error = -5 }, { SLOW }, .verdict = NULL },
};
/* clang-format on */

static void run_request(struct sink *sink, struct io_request request)
{
	static struct task_table tasks;

	request.owner = request.inserter = request.issuer =
		task_table_get(&tasks, &(struct io_task){ 0 }, sink->err);
	request.created_ns = request.queued_ns = request.issued_ns;
	request.done_ns = request.issued_ns + request.latency_ns;
	sink->now_ns = max_u64(sink->now_ns, request.done_ns);
	sink->ops->issue(sink, &request, false);
	sink->ops->request(sink, &request);
}

static void run_member(struct sink *sink, struct io_dev dev, const struct member *member)
{
	uint64_t sectors = member->sectors ? member->sectors : 8;

	for (uint64_t i = 0; i < (member->writes ? member->writes : WRITES); i++) {
		uint64_t period = member->burst ? i - i % member->burst : i;
		struct io_request request = {
			.dev = dev,
			.type.op = IO_WRITE,
			.issued_ns = member->delay_s * NS_PER_S + period * PERIOD_NS,
			.latency_ns = (i % 2 ? member->least_us : member->most_us) * NS_PER_US,
			.sector = (member->sequential ? i : 3 * i) * sectors,
			.bytes = sectors * SECTOR_BYTES,
			.error = member->error,
		};

		run_request(sink, request);
		request.type.op = IO_READ;
		for (uint32_t j = 0; j < member->reads; j++)
			run_request(sink, request);
	}
}

START_TEST(only_the_same_work_is_compared)
{
	const struct io_dev sda = { 8, 0 }, sdb = { 8, 16 };
	struct trace_info info = { .features = TRACE_TIMES };
	struct report report = { 0 };
	struct error err = { 0 };
	struct device *md0 = device_table_add(&info.devices, (struct io_dev){ 9, 0 }, "md0", &err);
	const struct device_summary *first;
	struct prose verdict;

	device_table_add(&info.devices, sda, "sda", &err);
	device_table_add(&info.devices, sdb, "sdb", &err);
	device_add_whole_disk(md0, sda, &err);
	device_add_whole_disk(md0, cases[_i].apart ? (struct io_dev){ 8, 32 } : sdb, &err);
	report_init(&report);
	report.ledger.sink.info = &info;
	report.ledger.sink.err = &err;
	run_member(&report.ledger.sink, sda, &cases[_i].sda);
	run_member(&report.ledger.sink, sdb, &cases[_i].sdb);
	report.ledger.sink.ops->finish(&report.ledger.sink, &(struct io_audit){ 0 });
	assert_no_error(err);

	first = &report.summary.devices[0];
	verdict = verdict_prose(&report.summary, first);
	ck_assert_msg((first->slow_member.factor > 0) == (cases[_i].verdict != NULL), "%s: %s",
		      cases[_i].name, verdict.text);
	ck_assert_msg(report.summary.devices[1].slow_member.factor <= 0, "%s", cases[_i].name);
	if (cases[_i].verdict) {
		assert_contains(verdict.text, cases[_i].verdict);
		ck_assert_str_eq(finding_name(first->finding), "slow");
	}
	report_free(&report);
	device_table_free(&info.devices);
}
END_TEST

TEST_FILE(members)
{
	tcase_add_loop_test(tests, only_the_same_work_is_compared, 0, (int)ARRAY_SIZE(cases));
}
