/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a batch keeps the texts of its events. */
#include "harness.h"

static struct batch batch;

static void add_text(const char *text)
{
	batch.events[batch.event_count].text =
		io_text_set(batch_next_text(&batch), text, IO_TEXT_SIZE);
	batch_add_event(&batch);
}

START_TEST(short_texts_are_packed)
{
	batch.event_count = 0;
	add_text("one");
	io_event_tick(&batch.events[batch.event_count], 1);
	batch_add_event(&batch);
	add_text("two");
	ck_assert_mem_eq(batch.texts[0], "one\0two", sizeof("one\0two"));
}

START_TEST(the_longest_fit_in_batch_after_batch)
{
	static char text[IO_TEXT_SIZE];

	memset(text, 'x', sizeof(text) - 1);
	for (uint32_t first = 0; first < 3; first++) {
		for (batch.event_count = first; batch.event_count < BATCH_SIZE;)
			add_text(text);
		ck_assert_uint_le(batch.texts_used, sizeof(batch.texts));
		for (uint32_t i = first; i < BATCH_SIZE; i++)
			ck_assert_uint_eq(strlen(batch.events[i].text), sizeof(text) - 1);
	}
}

TEST_FILE(batch)
{
	tcase_add_test(tests, short_texts_are_packed);
	tcase_add_test(tests, the_longest_fit_in_batch_after_batch);
}
