/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/containers/pool.h"
#include "harness.h"

struct numbered {
	struct list_head link;
	uint32_t number;
};

START_TEST(entries_stay_in_place_and_keep_their_contents_as_spares)
{
	const uint32_t count = 2 * POOL_CHUNK_ENTRIES + 1;
	struct error err = { 0 };
	struct pool pool = { 0 };
	struct list_head taken;
	struct numbered *entry;

	list_init(&taken);
	for (uint32_t number = 1; number <= count; number++) {
		if (!pool.spare)
			ck_assert_int_eq(pool_grow(&pool, sizeof(*entry), &err), 0);
		entry = pool_take(&pool);
		ck_assert_uint_eq(entry->number, 0);
		entry->number = number;
		list_add_tail(&entry->link, &taken);
	}
	ck_assert_uint_eq(pool.chunk_count, 3);
	for (uint32_t number = 1; number <= count; number++) {
		entry = (struct numbered *)list_next(&taken, &taken);
		ck_assert_uint_eq(entry->number, number);
		list_del(&entry->link);
		pool_put(&pool, &entry->link);
	}
	ck_assert_ptr_null(list_next(&taken, &taken));
	entry = pool_take(&pool);
	ck_assert_uint_eq(entry->number, count);
	pool_free(&pool);
}
END_TEST

TEST_FILE(pool)
{
	tcase_add_test(tests, entries_stay_in_place_and_keep_their_contents_as_spares);
}
