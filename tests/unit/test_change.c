/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pairs of simulated runs: equal ones are the same, and a real change never is. */
#include <math.h>

#include "cmd/compare/change.h"
#include "harness.h"

#define PAIRS 40
#define UNIT 1000000

struct disk {
	const char *name;
	uint32_t requests;
	double spread;	   /* of the logarithm of a latency */
	double drift;	   /* the same, of a level that changes every 500 requests */
	double slow_share; /* of requests, which take twenty times as long */
};

static const struct disk disks[] = {
	{ "steady", 300, 0.02, 0, 0 },
	{ "skewed", 5000, 0.5, 0, 0 },
	{ "wide", 20000, 1, 0, 0 },
	{ "drifting", 20000, 0.3, 0.1, 0 },
	{ "with outliers", 8000, 0.3, 0, 0.03 },
	{ "p99 on an edge", 10000, 0.2, 0, 0.01 },
	{ "median on an edge", 5000, 0.2, 0, 0.5 },
};

static double uniform(void)
{
	return ((double)random_below(UNIT) + 0.5) / UNIT;
}

static double normal(void)
{
	double radius = sqrt(-2 * log(uniform()));

	return radius * cos(2 * M_PI * uniform());
}

/* "tail" stretches only the slowest twentieth. */
static void simulate(struct batches *run, const struct disk *disk, double factor, double tail)
{
	struct histogram plain = { 0 };
	static uint64_t values[20000];
	double level = 0;
	uint64_t p95;

	for (uint32_t i = 0; i < disk->requests; i++) {
		double value = 1e6 * factor * exp(disk->spread * normal());

		level = i % 500 ? level : disk->drift * normal();
		values[i] =
			(uint64_t)(value * exp(level) * (uniform() < disk->slow_share ? 20 : 1));
		histogram_add(&plain, values[i], 1);
	}
	p95 = histogram_permille(&plain, 950);
	for (uint32_t i = 0; i < disk->requests; i++)
		batches_add(run,
			    values[i] > p95 ? (uint64_t)((double)values[i] * tail) : values[i]);
	histogram_free(&plain);
}

struct tally {
	const char *name;
	uint32_t of[CHANGE_WORSE + 1];
};

static struct tally judge_pairs(const struct disk *disk, double factor, double tail,
				uint64_t resolution_ns)
{
	struct tally tally = { .name = disk->name };

	random_seed(1);
	for (uint32_t i = 0; i < PAIRS; i++) {
		struct batches before = { 0 }, after = { 0 };
		struct findings findings = { 0 };

		simulate(&before, disk, 1, 1);
		simulate(&after, disk, factor, tail);
		for (enum percentile at = 0; at < PERCENTILES; at++) {
			struct percentile_change found =
				change_judge(&before, &after, at, resolution_ns);

			findings_add(&findings, &found);
		}
		tally.of[findings_verdict(&findings)]++;
		batches_free(&before);
		batches_free(&after);
	}
	return tally;
}

#define assert_tally(tally, holds)                                                         \
	ck_assert_msg(holds, "%s: %u same, %u unclear, %u better, %u worse", (tally).name, \
		      (tally).of[0], (tally).of[1], (tally).of[2], (tally).of[3])

START_TEST(equal_loads_are_the_same)
{
	struct tally tally = judge_pairs(&disks[_i], 1, 1, 1);

	assert_tally(tally, tally.of[CHANGE_SAME] >= PAIRS - 2 && !tally.of[CHANGE_BETTER] &&
				    !tally.of[CHANGE_WORSE]);
}
END_TEST

START_TEST(a_fifth_in_the_median_is_not)
{
	struct tally slower = judge_pairs(&disks[_i], 1.2, 1, 1);
	struct tally faster = judge_pairs(&disks[_i], 0.8, 1, 1);
	bool has_clear_median = disks[_i].slow_share < 0.5;

	assert_tally(slower, slower.of[CHANGE_SAME] <= 2 && !slower.of[CHANGE_BETTER]);
	assert_tally(faster, !faster.of[CHANGE_SAME] && !faster.of[CHANGE_WORSE]);
	assert_tally(slower, !has_clear_median || slower.of[CHANGE_WORSE] >= PAIRS * 9 / 10);
	assert_tally(faster, !has_clear_median || faster.of[CHANGE_BETTER] >= PAIRS * 9 / 10);
}
END_TEST

START_TEST(nor_is_a_half_in_the_tail)
{
	struct tally tally = judge_pairs(&disks[_i], 1, 1.5, 1);

	assert_tally(tally, !tally.of[CHANGE_SAME] && !tally.of[CHANGE_BETTER]);
	assert_tally(tally,
		     disks[_i].slow_share == 0.01 || tally.of[CHANGE_WORSE] >= PAIRS * 9 / 10);
}
END_TEST

START_TEST(weak_evidence_gives_no_verdict)
{
	const struct disk few = { "", 15, 0.02, 0, 0 }, uneven = { "", 8000, 0.1, 0.4, 0 };
	struct tally tally = judge_pairs(&uneven, 1, 1, 1);

	ck_assert_uint_ge(tally.of[CHANGE_TOO_LITTLE_DATA], PAIRS * 8 / 10);
	ck_assert_uint_eq(judge_pairs(&few, 2, 1, 1).of[CHANGE_TOO_LITTLE_DATA], PAIRS);
	ck_assert_uint_eq(judge_pairs(&disks[0], 1.2, 1, NS_PER_MS).of[CHANGE_TOO_LITTLE_DATA],
			  PAIRS);
}
END_TEST

/* Half a minute of a database's commits, of which some wait for one before them. */
static const struct disk short_runs[] = {
	{ "a thin tail", 600, 0.3, 0, 0.01 },
	{ "a wide tail", 600, 0.6, 0, 0 },
	{ "two steps", 3000, 0.02, 0, 0.5 },
};

START_TEST(short_runs_get_an_answer)
{
	struct tally equal = judge_pairs(&short_runs[_i], 1, 1, 1);
	struct tally slower = judge_pairs(&short_runs[_i], 2, 1, 1);

	assert_tally(equal, equal.of[CHANGE_SAME] >= PAIRS * 8 / 10);
	assert_tally(equal, !equal.of[CHANGE_BETTER] && !equal.of[CHANGE_WORSE]);
	assert_tally(slower, slower.of[CHANGE_WORSE] >= PAIRS * 9 / 10);
	assert_tally(slower, !slower.of[CHANGE_SAME] && !slower.of[CHANGE_BETTER]);
}
END_TEST

START_TEST(a_thin_tail_gives_way)
{
	struct percentile_change fell = { .change = CHANGE_BETTER,
					  .before_ns = 90,
					  .after_ns = 30 };
	struct percentile_change rose = {
		.change = CHANGE_WORSE, .before_ns = 4, .after_ns = 16, .is_thin = true
	};
	struct findings findings = { 0 }, other;

	findings_add(&findings, &rose);
	ck_assert_int_eq(findings_verdict(&findings), CHANGE_WORSE);
	findings_add(&findings, &fell);
	ck_assert_int_eq(findings_verdict(&findings), CHANGE_BETTER);
	other = findings;
	rose.is_thin = false;
	findings_add(&other, &rose);
	ck_assert_int_eq(findings_verdict(&other), CHANGE_WORSE);
	rose.is_thin = true;
	rose.after_ns = 100;
	findings_add(&findings, &rose);
	ck_assert_int_eq(findings_verdict(&findings), CHANGE_WORSE);
}
END_TEST

START_TEST(a_few_microseconds_are_no_change)
{
	static const struct {
		uint64_t before_us, after_us;
		enum change change;
	} medians[] = { { 10, 13, CHANGE_SAME },
			{ 10, 15, CHANGE_WORSE },
			{ 25, 30, CHANGE_WORSE } };

	for (size_t i = 0; i < ARRAY_SIZE(medians); i++) {
		struct batches before = { 0 }, after = { 0 };

		for (uint32_t j = 0; j < 100; j++) {
			batches_add(&before, medians[i].before_us * NS_PER_US);
			batches_add(&after, medians[i].after_us * NS_PER_US);
		}
		ck_assert_int_eq(change_judge(&before, &after, PERCENTILE_MEDIAN, 1).change,
				 medians[i].change);
		batches_free(&before);
		batches_free(&after);
	}
}
END_TEST

/* A quick device on a busy machine: each twentieth request waits 3 ms for a CPU. */
START_TEST(nor_are_a_few_more_beside_a_long_tail)
{
	static const uint64_t medians_us[] = { 25, 30, 60 };
	struct batches runs[ARRAY_SIZE(medians_us)] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
		for (uint32_t j = 0; j < 1000; j++)
			batches_add(&runs[i], (j % 20 ? medians_us[i] : 3000) * NS_PER_US);
	}
	ck_assert_int_eq(change_judge(runs, &runs[1], PERCENTILE_MEDIAN, 1).change, CHANGE_SAME);
	ck_assert_int_eq(change_judge(runs, &runs[2], PERCENTILE_MEDIAN, 1).change, CHANGE_WORSE);
	for (size_t i = 0; i < ARRAY_SIZE(runs); i++)
		batches_free(&runs[i]);
}
END_TEST

START_TEST(one_very_bad_stretch_is_not_the_same)
{
	struct batches before = { 0 }, after = { 0 };
	struct findings findings = { 0 };
	struct percentile_change found;

	for (uint32_t i = 0; i < 1000; i++) {
		batches_add(&before, NS_PER_MS);
		batches_add(&after, (i < 22 ? 50 + i : 1) * NS_PER_MS);
	}
	found = change_judge(&before, &after, PERCENTILE_TAIL, 1);
	findings_add(&findings, &found);
	ck_assert_int_ne(findings_verdict(&findings), CHANGE_SAME);
	batches_free(&before);
	batches_free(&after);
}
END_TEST

TEST_FILE(change)
{
	tcase_add_loop_test(tests, equal_loads_are_the_same, 0, ARRAY_SIZE(disks));
	tcase_add_loop_test(tests, a_fifth_in_the_median_is_not, 0, ARRAY_SIZE(disks));
	tcase_add_loop_test(tests, nor_is_a_half_in_the_tail, 0, ARRAY_SIZE(disks));
	tcase_add_loop_test(tests, short_runs_get_an_answer, 0, ARRAY_SIZE(short_runs));
	tcase_add_test(tests, a_thin_tail_gives_way);
	tcase_add_test(tests, a_few_microseconds_are_no_change);
	tcase_add_test(tests, nor_are_a_few_more_beside_a_long_tail);
	tcase_add_test(tests, one_very_bad_stretch_is_not_the_same);
	tcase_add_test(tests, weak_evidence_gives_no_verdict);
}
