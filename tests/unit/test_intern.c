/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdio.h>

#include "base/containers/intern.h"
#include "harness.h"

static const char *get_text(struct intern_table *table, const char *text)
{
	struct error err = { 0 };
	const char *copy = intern_get(table, text, (uint32_t)strlen(text) + 1, &err);

	ck_assert_pstr_eq(copy, text);
	return copy;
}

START_TEST(equal_values_share_a_copy_that_outlives_its_table)
{
	struct intern_table table = { .limit = 8 };
	const char *first = get_text(&table, "/var"), *other = get_text(&table, "/var/log");

	ck_assert_ptr_eq(get_text(&table, "/var"), first);
	ck_assert_uint_ne(intern_serial(first), intern_serial(other));
	intern_release(first);
	intern_release(other);
	intern_table_free(&table);
	ck_assert_str_eq(first, "/var");
	intern_release(first);
}
END_TEST

START_TEST(only_unheld_values_are_evicted_and_no_serial_returns)
{
	struct intern_table table = { .limit = 100 };
	const char *held = get_text(&table, "held");
	uint64_t last_serial = intern_serial(held);

	intern_release(held);
	ck_assert_ptr_eq(get_text(&table, "held"), held);
	for (int i = 0; i < 5000; i++) {
		char text[200];
		const char *copy;

		snprintf(text, sizeof(text), "%*d", i % 150, i);
		copy = get_text(&table, text);
		ck_assert_uint_gt(intern_serial(copy), last_serial);
		last_serial = intern_serial(copy);
		intern_release(copy);
	}
	ck_assert_uint_eq(table.count, 100);
	ck_assert_str_eq(held, "held");
	intern_release(held);
	intern_table_free(&table);
}
END_TEST

START_TEST(held_values_may_exceed_the_limit)
{
	struct intern_table table = { .limit = 1 };
	const char *first = get_text(&table, "a"), *second = get_text(&table, "b");

	ck_assert_str_eq(first, "a");
	intern_release(first);
	intern_release(second);
	intern_release(get_text(&table, "c"));
	ck_assert_uint_eq(table.count, 2);
	intern_table_free(&table);
}
END_TEST

TEST_FILE(intern)
{
	tcase_add_test(tests, equal_values_share_a_copy_that_outlives_its_table);
	tcase_add_test(tests, only_unheld_values_are_evicted_and_no_serial_returns);
	tcase_add_test(tests, held_values_may_exceed_the_limit);
}
