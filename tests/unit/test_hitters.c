/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The error bounds of the heavy-hitter summary and of the history, against exact counts. */
#include "harness.h"
#include "stats/history.h"

#define KEYS 3000
#define CAPACITY 64

struct counted {
	struct hitter hitter;
	uint64_t copy; /* of the weight, as a payload */
};

static void combine_copies(void *into, const void *from)
{
	((struct counted *)into)->copy += ((const struct counted *)from)->copy;
}

/* Skewed noise, and in the last fifth one heavy key. */
static void add_stream(struct hitters *hitters, uint64_t heavy_key, uint64_t truth[KEYS])
{
	struct error err = { 0 };

	for (uint32_t i = 0; i < 20000; i++) {
		uint64_t key =
			i > 16000 && i % 2 ? heavy_key : random_below(1 + random_below(KEYS));
		uint64_t weight = 1 + random_below(1000);
		struct counted *counted = hitters_add(hitters, key, weight, &err);

		counted->copy += weight;
		truth[key] += weight;
	}
	assert_no_error(err);
}

static void assert_bounds(const struct hitters *hitters, const uint64_t truth[KEYS])
{
	bool present[KEYS] = { false };
	uint64_t total = 0;

	ck_assert_uint_le(hitters->count, CAPACITY);
	for (uint32_t i = 0; i < hitters->count; i++) {
		const struct counted *counted = hitters_at(hitters, i);
		const struct hitter *hitter = &counted->hitter;

		ck_assert(!present[hitter->key]);
		present[hitter->key] = true;
		ck_assert_uint_eq(counted->copy, hitter->weight);
		ck_assert_uint_le(hitter->weight, truth[hitter->key]);
		ck_assert_uint_ge(hitter->weight + hitter->missed, truth[hitter->key]);
		ck_assert_uint_le(hitter->missed, hitters->missed);
	}
	for (uint32_t key = 0; key < KEYS; key++) {
		ck_assert(present[key] || truth[key] <= hitters->missed);
		total += truth[key];
	}
	ck_assert_uint_gt(hitters->missed, 0);
	ck_assert_uint_le(hitters->missed, 2 * total / CAPACITY);
}

START_TEST(hitters_keep_their_bounds)
{
	struct hitters one = HITTERS_OF(struct counted, CAPACITY), other = one;
	uint64_t truth[KEYS] = { 0 };
	struct error err = { 0 };

	random_seed((uint64_t)_i);
	add_stream(&one, KEYS - 1, truth);
	assert_bounds(&one, truth);
	add_stream(&other, KEYS - 1 - (uint64_t)_i % 2, truth);
	ck_assert_int_eq(hitters_merge(&one, &other, combine_copies, &err), 0);
	assert_bounds(&one, truth);
	hitters_free(&one);
	hitters_free(&other);
}
END_TEST

/* Completion number N is at time N, so the truth for any moment is a difference of two sums. */
START_TEST(history_misses_a_seventeenth_at_most)
{
	enum {
		COMPLETIONS = 300000
	};
	static uint64_t weight_before[COMPLETIONS + 1];
	const struct owner owner = { .comm = "app" };
	struct history history = { 0 };
	struct error err = { 0 };

	random_seed((uint64_t)_i);
	for (uint32_t i = 0; i < COMPLETIONS; i++) {
		uint64_t bytes = i / 700 % 9 == (uint32_t)_i ? random_below(4 * MIB) : 4 * KIB;

		history_add(&history, i, &owner, bytes, &err);
		weight_before[i + 1] = weight_before[i] + request_weight(bytes);
	}
	assert_no_error(err);
	for (uint32_t back = 1; back <= COMPLETIONS; back += 1 + back / 50) {
		const struct name_tally *tally = history_since(&history, COMPLETIONS - back, &err);
		uint64_t truth = weight_before[COMPLETIONS] - weight_before[COMPLETIONS - back];

		ck_assert_uint_le(tally->weight, truth);
		ck_assert_uint_ge(tally->weight,
				  back <= HISTORY_LATEST ? truth : truth - truth / 17);
		ck_assert_uint_eq(name_tally_top(tally).requests, tally->requests);
	}
	history_free(&history);
}
END_TEST

TEST_FILE(hitters)
{
	tcase_add_loop_test(tests, hitters_keep_their_bounds, 0, 6);
	tcase_add_loop_test(tests, history_misses_a_seventeenth_at_most, 0, 3);
}
