/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Summaries can be taken at any time, and one list of columns gives every form of a table. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness.h"
#include "render/table.h"
#include "report/report.h"

#define REQUESTS 3000

static struct outbuf out;

static void begin_output(void)
{
	outbuf_init(&out, memfd_create("output", 0), "memory");
}

static char *end_output(void)
{
	size_t size;
	char *text;

	outbuf_flush(&out);
	size = (size_t)lseek(out.fd, 0, SEEK_END);
	text = calloc(1, size + 1);
	ck_assert_int_eq(pread(out.fd, text, size, 0), (ssize_t)size);
	close(out.fd);
	return text;
}

static char *all_forms(const struct report_summary *summary)
{
	struct error err = { 0 };

	begin_output();
	report_write_text(summary, &out, false);
	report_write_json(summary, &out);
	report_write_html(summary, &out, &err);
	assert_no_error(err);
	return end_output();
}

static void feed_event(struct pipeline *pipeline, enum io_event_kind kind, uint64_t time_ns,
		       uint32_t request)
{
	static struct batch batch = { .event_count = 1 };

	batch.events[0] = make_event(kind, time_ns, "W", UINT64_C(64) * request,
				     8 + request % 5 * 8, 1 + request % 7);
	pipeline_feed(pipeline, &batch);
}

/* Runs a load with three stalls, and returns its report. Takes a summary every so many requests. */
static char *report_of_load(uint32_t every)
{
	static const struct trace_info info = { .kind = "a test", .features = TRACE_TIMES };
	struct report report = { .ledger.limits.iops = 500, .wants_heat = true };
	struct report_summary first = { 0 }, later;
	struct selection selection = { 0 };
	struct pipeline pipeline = { 0 };
	char *first_then = NULL, *text;
	uint64_t now_ns = NS_PER_S;
	struct error err = { 0 };

	random_seed(1);
	report_init(&report);
	pipeline_start(&pipeline, &info, &selection, &report.ledger.sink, &err);
	for (uint32_t i = 1; i <= REQUESTS; i++) {
		feed_event(&pipeline, IO_EVENT_ISSUE, now_ns, i);
		now_ns += i % 900 ? 100000 + random_below(2 * NS_PER_MS) : 300 * NS_PER_MS;
		feed_event(&pipeline, IO_EVENT_COMPLETE, now_ns, i);
		if (i % every)
			continue;
		report_take_summary(&report, &(struct io_audit){ 0 }, &later);
		ck_assert_uint_eq(later.devices[0].ops[IO_WRITE].count, i);
		ck_assert_uint_eq(later.devices[0].stalls.count, i / 900);
		if (first_then) {
			report_summary_free(&later);
		} else {
			first = later;
			first_then = all_forms(&first);
		}
	}
	pipeline_finish(&pipeline);
	assert_no_error(err);
	text = all_forms(&report.summary);
	pipeline_free(&pipeline);
	report_free(&report);
	if (first_then) {
		char *first_now = all_forms(&first);

		ck_assert_msg(!strcmp(first_then, first_now),
			      "a summary changed after it was taken");
		free(first_now);
	}
	free(first_then);
	report_summary_free(&first);
	return text;
}

START_TEST(summaries_taken_midway_change_nothing)
{
	char *undisturbed = report_of_load(REQUESTS + 1), *disturbed = report_of_load(37);

	ck_assert(strstr(undisturbed, "stalled 3 times"));
	ck_assert_msg(!strcmp(undisturbed, disturbed), "the last summary differs");
	free(undisturbed);
	free(disturbed);
}
END_TEST

START_TEST(a_bio_that_never_gets_a_request_is_stuck_in_admission)
{
	static const struct trace_info info = {
		.kind = "a test",
		.features = TRACE_TIMES | TRACE_CREATIONS | TRACE_BIOS | TRACE_FRONT_MERGES,
		.replays_live = true,
	};
	struct selection selection = { 0 };
	struct pipeline pipeline = { 0 };
	struct report report = { 0 };
	struct error err = { 0 };

	report_init(&report);
	pipeline_start(&pipeline, &info, &selection, &report.ledger.sink, &err);
	feed_event(&pipeline, IO_EVENT_BIO_QUEUE, NS_PER_S, 2);
	feed_event(&pipeline, IO_EVENT_CREATE, NS_PER_S + 1, 2);
	feed_event(&pipeline, IO_EVENT_ISSUE, NS_PER_S + 2, 2);
	feed_event(&pipeline, IO_EVENT_COMPLETE, NS_PER_S + 3, 2);
	feed_event(&pipeline, IO_EVENT_BIO_QUEUE, 2 * NS_PER_S, 1);
	feed_event(&pipeline, IO_EVENT_BIO_QUEUE, 17 * NS_PER_S, 3);
	pipeline_finish(&pipeline);
	assert_no_error(err);
	ck_assert_uint_eq(report.summary.diagnosis.count, 1);
	ck_assert_str_eq(where_name(report.summary.diagnosis.faults[0].where), "admission");
	pipeline_free(&pipeline);
	report_free(&report);
}
END_TEST

struct job {
	char comm[16];
	uint64_t worst_ns, bytes;
};

static bool was_never_timed(const void *row, const void *context)
{
	(void)context;
	return !((const struct job *)row)->worst_ns;
}

START_TEST(one_list_of_columns_gives_every_form)
{
	static const struct column columns[] = {
		{ "name", "comm", COLUMN_FIELD(struct job, comm, TEXT) },
		{ "worst", "worst_us", COLUMN_FIELD(struct job, worst_ns, LATENCY),
		  .is_absent = was_never_timed },
		{ NULL, "bytes", COLUMN_FIELD(struct job, bytes, BYTES) },
	};
	static const struct job jobs[] = { { "a<b", 1500000, 4096 }, { "dd", 0, 0 } };
	struct table table = TABLE_OF(columns, jobs, 2);
	char *text;

	begin_output();
	table_write_text(&table, &out, "Jobs", 6, 80);
	table_write_json(&table, &(struct json){ .out = &out }, NULL);
	table_write_html(&table, &out);
	text = end_output();
	ck_assert_str_eq(text, "Jobs  name   worst\n"
			       "      a<b   1.5 ms\n"
			       "      dd         -\n"
			       "[{\"comm\":\"a<b\",\"worst_us\":1500,\"bytes\":4096},"
			       "{\"comm\":\"dd\",\"worst_us\":null,\"bytes\":0}]\n"
			       "<table>\n<tr><th class=\"l\">name</th><th>worst</th></tr>\n"
			       "<tr><td class=\"l\">a&#60;b</td><td>1.5 ms</td></tr>\n"
			       "<tr><td class=\"l\">dd</td><td>-</td></tr>\n</table>");
	free(text);
}
END_TEST

START_TEST(a_path_that_is_cut_keeps_its_end)
{
	struct path_row {
		char path[2 * CELL_SIZE];
		uint64_t bytes;
	} files[] = { { "/srv/data/mail/inbox.db", 1 }, { "/srv/fits/so", 2 } };
	static const struct column columns[] = {
		{ "file", NULL, COLUMN_FIELD(struct path_row, path, TEXT), .keeps_end = true },
		{ "size", NULL, COLUMN_FIELD(struct path_row, bytes, BYTES) },
	};
	struct path_row huge = { .bytes = 3 };
	char *text;

	memset(huge.path, 'x', CELL_SIZE);
	memcpy(huge.path + CELL_SIZE, "/last", sizeof("/last"));
	begin_output();
	table_write_text(&TABLE_OF(columns, files, 2), &out, "", 0, 18);
	table_write_text(&TABLE_OF(columns, &huge, 1), &out, "", 0, 18);
	text = end_output();
	ck_assert_str_eq(text, "file          size\n"
			       ".../inbox.db   1 B\n"
			       "/srv/fits/so   2 B\n"
			       "file          size\n"
			       "...xxxx/last   3 B\n");
	free(text);
}
END_TEST

TEST_FILE(summary)
{
	tcase_add_test(tests, summaries_taken_midway_change_nothing);
	tcase_add_test(tests, a_bio_that_never_gets_a_request_is_stuck_in_admission);
	tcase_add_test(tests, one_list_of_columns_gives_every_form);
	tcase_add_test(tests, a_path_that_is_cut_keeps_its_end);
}
