/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/iosnoop_cli/condition.h"
#include "harness.h"

static const struct {
	const char *text;
	bool holds;
} conditions[] = {
	{ "COMM == 'jbd2/sda1-8'", true },
	{ "COMM != \"main\" & BYTES == 128 * 1024", true },
	{ "(PID > 500) | (TYPE == 'R')", false },
	{ "PID == 1 or PID == 212 and TYPE == 'R'", false },
	{ "~(LATms < 8.46) and not LATms > 8.46", true },
	{ "LATms.eq(8.46) & STARTs == 100.000001 & STARTs_DIFF.lt(-0.25)", true },
	{ "BYTES.between(0, 2 ** 17)", true },
	{ "BYTES.between(131073, 262144)", false },
	{ "PID.ne(1) & PID.gt(211) & PID.ge(212) & PID.le(212)", true },
	{ "PID.isin([1, 212]) & TYPE in ['WS', 'W',] & DEV not in ('8,16')", true },
	{ "PID.eq(1) | PID.ne(212) | PID.gt(212) | PID.ge(213) | PID.lt(212) | PID.le(211)",
	  false },
	{ "PID.isin([1, 2]) | TYPE in ['W'] | DEV not in ('8,0')", false },
	{ "COMM == 'jbd2' | COMM != 'jbd2/sda1-8' | ENDs < STARTs", false },
	{ "COMM.str.startswith('-8') | COMM.str.endswith('jbd')", false },
	{ "PID in []", false },
	{ "1 < LATms < 5", false },
	{ "BLOCK == -(3 - 10) // 2 + 7 % 4 + 1e3 / 4", true },
	{ "ENDs > STARTs", true },
	{ "COMM.str.contains('kblockd|jbd\\d')", true },
	{ "COMM.str.match('(?:jb)+?d\\d{1,2}/.*-[\\d]$')", true },
	{ "COMM.str.contains('JBD2')", false },
	{ "COMM.str.match(r'\\D{3}\\d\\W\\S+\\Z')", true },
	{ "COMM.str.match(r'\\D{4}')", false },
	{ "COMM.str.match(r'[\\w]{4}[^\\w\\s][\\w\\-]+$')", true },
	{ "COMM.str.match(r'[\\W\\d]')", false },
	{ "COMM.str.match(r'[]a-j^]{,3}[[:digit:]]')", true },
	{ "COMM.str.contains(r'[\\]\\\\^]')", false },
	{ "COMM.str.contains(r'[\\^]|\\<jbd')", false },
	{ "COMM.str.contains(r'\\A[^B]B', case=False)", true },
	{ "COMM.str.contains(r'\\bsda')", true },
	{ "COMM.str.contains(r'JBD2', case=False)", true },
	{ "COMM.str.contains('j.d', regex=False)", false },
	{ "COMM.str.match('sda|jbd') & ~COMM.str.match('sda')", true },
	{ "COMM.str.startswith('jbd') & COMM.str.endswith('-8')", true },
};

static const char *const faults[][2] = {
	{ "COMM = 'a'", "column 6, \"COMM <HERE>= 'a'\": write ==" },
	{ "SIZE > 1", "column 1, \"<HERE>SIZE > 1\": unknown column; there are STARTs" },
	{ "BYTES > 'a'", "column 9, \"BYTES > <HERE>'a'\": expected a number" },
	{ "BYTES", "needs a comparison" },
	{ "(PID == 1", "column 10, \"(PID == 1<HERE>\": expected ')'" },
	{ "COMM == 'a", "no closing quote" },
	{ "COMM.str.contains('(')", "column 19" },
	{ "COMM.str.contains('a********')", "it repeats a repeat" },
	{ "COMM.str.contains('((a{99}){99}){99}')", "too many repeats" },
	{ "COMM.str.contains(r'\\q')", "escape is not supported" },
	{ "COMM.str.contains('\\bsda')", "write r'...'" },
	{ "COMM.str.match('a)|(b')", "parentheses do not pair" },
	{ "COMM.str.contains(r'[\\w-z]')", "range" },
	{ "BYTES.str.match('a')", "needs a text column" },
	{ "BYTES / 2 > 1", "constant numbers only" },
	{ "BYTES > 1 / 0", "not a finite number" },
	{ "__import__('os').system('id')", "unknown column" },
	{ "", "expected a column" },
};

START_TEST(evaluates)
{
	struct io_request request = {
		.issuer = &(struct io_task){ .tid = 212, .comm = "jbd2/sda1-8" },
		.type.text = "WS",
		.sector = 256,
		.bytes = 131072,
	};
	struct table_row row = { &request, "8,0", 100000001, 100008461, -500000, 8460 };
	struct condition condition;
	struct error err = { 0 };

	condition_parse(&condition, conditions[_i].text, &err);
	assert_no_error(err);
	ck_assert_msg(condition_holds(&condition, &row) == conditions[_i].holds, "%s",
		      conditions[_i].text);
	condition_free(&condition);
}
END_TEST

START_TEST(points_at_the_fault)
{
	struct condition condition;
	struct error err = { 0 };

	ck_assert_int_eq(condition_parse(&condition, faults[_i][0], &err), -1);
	assert_contains(err.text, faults[_i][1]);
	condition_free(&condition);
}
END_TEST

START_TEST(refuses_deep_nesting)
{
	static char text[100000];
	struct condition condition;
	struct error err = { 0 };

	memset(text, _i ? '(' : '-', sizeof(text) - 1);
	condition_parse(&condition, text, &err);
	assert_contains(err.text, "nested too deeply");
	condition_free(&condition);
}
END_TEST

TEST_FILE(condition)
{
	tcase_add_loop_test(tests, evaluates, 0, ARRAY_SIZE(conditions));
	tcase_add_loop_test(tests, points_at_the_fault, 0, ARRAY_SIZE(faults));
	tcase_add_loop_test(tests, refuses_deep_nesting, 0, 2);
}
