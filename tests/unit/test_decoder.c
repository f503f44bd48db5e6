/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdio.h>

#include "fake_kernel.h"
#include "harness.h"

static char text[IO_TEXT_SIZE];

START_TEST(decodes_each_width_and_byte_order)
{
	struct decoder decoder = { .swap = _i & 1 };
	struct io_event sent = make_event(IO_EVENT_ISSUE, 0, "WFSM", 4000000000, 24, 4194303);
	struct io_event got;
	struct error err = { 0 };
	uint8_t record[64];
	size_t size;

	fake.narrow = _i & 2;
	decoder_add_format(&decoder, fake_format(IO_EVENT_ISSUE), IO_EVENT_ISSUE, &err);
	decoder_add_format(&decoder, fake_format(IO_EVENT_COMPLETE), IO_EVENT_COMPLETE, &err);
	assert_no_error(err);

	sent.dev = (struct io_dev){ 259, 70000 };
	size = fake_record(record, &sent, decoder.swap);
	ck_assert_int_eq(decoder_decode(&decoder, record, size, &got, text), DECODED_EVENT);
	ck_assert(got.dev.major == 259 && got.dev.minor == 70000);
	ck_assert(got.sector == 4000000000 && got.sectors == 24 && got.task.tid == 4194303);
	ck_assert(got.type.op == IO_WRITE && got.type.fua && !got.type.preflush);
	ck_assert_str_eq(got.task.comm, "task4194303");
	ck_assert_int_eq(decoder_decode(&decoder, record, size - 1, &got, text), DECODED_TOO_SHORT);

	sent = make_event(IO_EVENT_COMPLETE, 0, "FWS", SECTOR_UNSET, 0, 0);
	sent.error = -5;
	size = fake_record(record, &sent, decoder.swap);
	ck_assert_int_eq(decoder_decode(&decoder, record, size, &got, text), DECODED_EVENT);
	ck_assert(got.sector == SECTOR_UNSET && got.error == -5 && got.type.op == IO_FLUSH);

	sent.kind = IO_EVENT_REQUEUE;
	size = fake_record(record, &sent, decoder.swap);
	ck_assert_int_eq(decoder_decode(&decoder, record, size, &got, text), DECODED_NOTHING);
}
END_TEST

/* The kernel does not clear the field, and there are more types than the decoder keeps ready. */
START_TEST(flags_end_at_their_terminator_whatever_came_before)
{
	static const char *const types[] = { "W",  "WS",  "WSM", "FWS", "FWFSM", "R",	    "RA",
					     "RM", "RAM", "D",	 "DS",	"FF",	 "FWFASME", "N" };
	struct decoder decoder = { 0 };
	struct error err = { 0 };

	decoder_add_format(&decoder, fake_format(IO_EVENT_ISSUE), IO_EVENT_ISSUE, &err);
	assert_no_error(err);
	for (uint32_t i = 0; i < 8 * ARRAY_SIZE(types); i++) {
		const char *type = types[i / 4 % ARRAY_SIZE(types)];
		struct io_event got,
			sent = make_event(IO_EVENT_ISSUE, 0, type, 8, i & 2 ? 8 : 0, 7);
		uint8_t record[64];
		size_t size = fake_record(record, &sent, false);
		uint8_t *field = record + decoder.layouts[0].fields[FIELD_TYPE].offset;

		memset(field + strlen(type) + 1, 'A' + (int)i % 26, 7 - strlen(type));
		ck_assert(decoder_decode_block(&decoder, record, size, &got));
		ck_assert_mem_eq(&got.type, &sent.type, sizeof(got.type));
	}
}

START_TEST(a_missing_field_is_named)
{
	struct decoder decoder = { 0 };
	struct error err = { 0 };
	char format[1024];

	snprintf(format, sizeof(format), "%s", fake_format(IO_EVENT_ISSUE));
	*strstr(format, "rwbs") = 'x';
	ck_assert_int_eq(decoder_add_format(&decoder, format, IO_EVENT_ISSUE, &err), -1);
	assert_contains(err.text, "block_rq_issue event has no usable 'rwbs'");
}
END_TEST

START_TEST(values_go_to_their_named_members)
{
	static const char format[] =
		"name: task_newtask\nID: 300\nformat:\n"
		"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
		"\tfield:unsigned long clone_flags;\toffset:8;\tsize:4;\tsigned:0;\n"
		"\tfield:pid_t pid;\toffset:12;\tsize:4;\tsigned:1;\n\nprint fmt: \"\"\n";
	const struct {
		uint16_t id;
		int32_t parent;
		uint32_t flags;
		int32_t child;
	} record = { 300, 41, 0x80000000, -2 };
	struct decoder decoder = { 0 };
	struct error err = { 0 };
	struct io_event got;

	decoder_add_format(&decoder, format, IO_EVENT_NEW_TASK, &err);
	assert_no_error(err);
	ck_assert_int_eq(decoder_decode(&decoder, &record, sizeof(record), &got, text),
			 DECODED_EVENT);
	ck_assert_int_eq(got.kind, IO_EVENT_NEW_TASK);
	ck_assert_uint_eq(got.task.tid, 41);
	ck_assert_uint_eq(got.new_task.clone_flags, 0x80000000);
	ck_assert_int_eq((int64_t)got.new_task.child, -2);
}
END_TEST

START_TEST(each_kind_has_a_name_of_its_own)
{
	for (enum io_event_kind kind = 0; kind < IO_EVENT_KINDS; kind++) {
		const char *name = event_table[kind].name;
		enum io_event_kind found;

		ck_assert_msg(name && event_table_find(name, strlen(name), &found), "kind %d",
			      kind);
		ck_assert_int_eq(found, kind);
	}
}
END_TEST

START_TEST(flags_are_read_by_position)
{
	static const struct {
		const char *text;
		bool empty;
		enum io_op op;
	} cases[] = {
		{ "R", false, IO_READ },  { "WF", false, IO_WRITE }, { "FWFS", false, IO_WRITE },
		{ "FF", true, IO_FLUSH }, { "FWS", true, IO_FLUSH }, { "DE", false, IO_DISCARD },
		{ "ZR", true, IO_OTHER }, { "ZA", false, IO_WRITE }, { "N", true, IO_OTHER },
		{ "WS", true, IO_WRITE }, { "F", true, IO_FLUSH },
	};
	struct io_type type;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		io_type_parse(&type, cases[i].text, strlen(cases[i].text), cases[i].empty);
		ck_assert_msg(type.op == cases[i].op, "%s", cases[i].text);
	}
}
END_TEST

TEST_FILE(decoder)
{
	tcase_add_loop_test(tests, decodes_each_width_and_byte_order, 0, 4);
	tcase_add_test(tests, flags_end_at_their_terminator_whatever_came_before);
	tcase_add_test(tests, a_missing_field_is_named);
	tcase_add_test(tests, values_go_to_their_named_members);
	tcase_add_test(tests, each_kind_has_a_name_of_its_own);
	tcase_add_test(tests, flags_are_read_by_position);
}
