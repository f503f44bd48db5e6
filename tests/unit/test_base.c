/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/crc32.h"
#include "base/text/escape.h"
#include "harness.h"
#include "import/scan.h"
#include "stats/histogram.h"

static uint64_t any_size(void)
{
	return random_below(UINT64_MAX) >> random_below(64);
}

static void assert_written(char *text, char *end, const char *expected)
{
	*end = '\0';
	if (strcmp(text, expected) != 0)
		ck_abort_msg("wrote %s for %s", text, expected);
}

START_TEST(digits_equal_printf)
{
	struct seconds_cache cache = { 0 };
	char text[128], expected[64];
	int64_t time_us = -3000000;

	for (uint32_t i = 0; i < 200000; i++) {
		uint64_t value = i < 40 ? powers_of_ten[i / 2] - i % 2 : any_size();

		snprintf(expected, sizeof(expected), "%" PRIu64, value);
		assert_written(text, put_u64(text, value), expected);
		value %= powers_of_ten[12];
		snprintf(expected, sizeof(expected), "%8.2f", (double)div_round(value, 10) / 100);
		assert_written(text, put_ms_right(text, value, 8), expected);
		time_us += (int64_t)random_below(300000) - 100000;
		snprintf(expected, sizeof(expected), "%.6f", (double)time_us / 1e6);
		assert_written(text, put_seconds_cached(text, time_us, &cache), expected);
	}
}
END_TEST

START_TEST(fast_scanning_equals_plain)
{
	static const char endings[] = " ./:\xb9";

	for (uint32_t i = 0; i < 200000; i++) {
		char memory[128] = "", *text = memory + 16;
		uint64_t fast = 0, plain = 0;
		uint32_t fast_decimals = 0, plain_decimals = 0;
		int length = snprintf(text, 64, "%" PRIu64, any_size());

		snprintf(text + length, 32, "%c%0*" PRIu64, endings[i % 5], (int)(i % 11),
			 any_size() % 1000);
		if (read_u64(text, &fast) != scan_u64(text, &plain) || fast != plain ||
		    back_over_digits(text, text + length) != text ||
		    read_scaled(text, 9, &fast, &fast_decimals) !=
			    scan_scaled(text, 9, &plain, &plain_decimals) ||
		    fast != plain || fast_decimals != plain_decimals)
			ck_abort_msg("%s", text);
	}
}
END_TEST

START_TEST(numbers_are_exact_or_refused)
{
	static const char *const bad[] = { "", "-", ".", "1x", "1e", "1e99", "nan", "1 " };
	uint64_t whole;
	int64_t value;

	ck_assert(parse_u64("18446744073709551615", &whole) && whole == UINT64_MAX);
	ck_assert(!parse_u64("18446744073709551616", &whole));
	ck_assert(parse_scaled("0.008513", 6, &value) && value == 8513);
	ck_assert(parse_scaled("-.5", 3, &value) && value == -500);
	ck_assert(parse_scaled("2.5e-3", 9, &value) && value == 2500000);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ck_assert_msg(!parse_scaled(bad[i], 9, &value), "'%s'", bad[i]);
	ck_assert_uint_eq(mul_div(UINT64_C(1) << 60, 1000, 4000), UINT64_C(1) << 58);
	ck_assert_uint_eq(crc32_of("123456789", 9), 0xcbf43926);
}
END_TEST

START_TEST(escapes)
{
	static const char nasty[] = "\033[2J\n<\"é\xff\xc2\x9b";
	char text[128];

	escape_into(text, sizeof(text), nasty, ESCAPE_TEXT);
	ck_assert_str_eq(text, "\\x1b[2J\\x0a<\"é\\xff\\xc2\\x9b");
	escape_into(text, sizeof(text), nasty, ESCAPE_JSON);
	ck_assert_str_eq(text, "\\u001b[2J\\u000a<\\\"é\\\\xff\\u009b");
	escape_into(text, sizeof(text), "<a&'>", ESCAPE_XML);
	ck_assert_str_eq(text, "&#60;a&#38;&#39;&#62;");
	escape_column(text, "ééé", 2);
	ck_assert_str_eq(text, "éé");
	escape_column(text, "写入盘", 5);
	ck_assert_str_eq(text, "写入 ");
	escape_column(text, "e\u0301", 2);
	ck_assert_str_eq(text, "e\u0301 ");
}
END_TEST

static int ascending(const void *a, const void *b)
{
	return *(const uint64_t *)a < *(const uint64_t *)b ? -1 : 1;
}

START_TEST(percentiles_are_within_one_percent)
{
	static const uint32_t permilles[] = { 500, 990, 999, 1000 };
	static struct histogram histogram;
	static uint64_t values[5000];
	size_t count = 1 + 1249 * (size_t)_i;

	random_seed((uint64_t)_i);
	for (size_t i = 0; i < count; i++) {
		values[i] = any_size() >> 24;
		histogram_add(&histogram, values[i], 1);
	}
	qsort(values, count, sizeof(values[0]), ascending);
	for (size_t i = 0; i < ARRAY_SIZE(permilles); i++) {
		uint64_t exact = values[(count * permilles[i] + 999) / 1000 - 1];
		uint64_t got = histogram_permille(&histogram, permilles[i]);

		ck_assert_uint_le(max_u64(got, exact) - min_u64(got, exact), exact / 100);
	}
	histogram_free(&histogram);
}
END_TEST

/* The values 1 to _i, largest first, in two histograms that are then merged. */
START_TEST(a_histogram_outgrows_its_list)
{
	struct histogram odd = { 0 }, all = { 0 };
	uint64_t count = (uint64_t)_i;

	for (uint64_t value = count; value; value--)
		histogram_add(value % 2 ? &odd : &all, value, 2);
	histogram_merge(&all, &odd);
	ck_assert_int_eq(all.buckets != NULL, count > HISTOGRAM_LISTED);
	ck_assert_uint_eq(histogram_permille(&all, 500), (count + 1) / 2);
	for (uint64_t value = 1; value <= count; value++)
		ck_assert_uint_eq(histogram_permille(&all, (uint32_t)(1000 * value / count)),
				  value);
	histogram_free(&odd);
	histogram_free(&all);
}
END_TEST

TEST_FILE(base)
{
	tcase_add_test(tests, digits_equal_printf);
	tcase_add_test(tests, fast_scanning_equals_plain);
	tcase_add_test(tests, numbers_are_exact_or_refused);
	tcase_add_test(tests, escapes);
	tcase_add_loop_test(tests, percentiles_are_within_one_percent, 0, 5);
	tcase_add_loop_test(tests, a_histogram_outgrows_its_list, HISTOGRAM_LISTED - 1,
			    2 * HISTOGRAM_LISTED + 4);
}
