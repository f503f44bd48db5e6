/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdlib.h>

#include "harness.h"
#include "kernel/fs/file_mappings.h"
#include "kernel/fs/file_names.h"
#include "kernel/tracefs/tracer.h"
#include "model/bio.h"
#include "stats/file_totals.h"
#include "track/origin/files.h"

static const struct io_dev disk = { 8, 0 }, first_part = { 8, 1 }, second_part = { 8, 2 };
static struct error err;

static void tell(struct files *files, enum io_event_kind kind, uint64_t sector, uint64_t sectors,
		 struct io_dev filesystem, uint64_t id, uint64_t flags, const char *text)
{
	struct io_event fact;

	io_event_init(&fact, kind, 100);
	fact.dev = disk;
	fact.sector = sector;
	fact.text = text;
	fact.task.tid = 7;
	fact.file.sectors = sectors;
	fact.file.id = id;
	fact.file.inode = id ? 12 : 0;
	fact.file.filesystem = io_dev_to_kernel(filesystem);
	fact.file.flags = flags;
	files_event(files, &fact);
}

/* Two partitions, with a file of the same inode number on each. */
static struct files *two_filesystems(void)
{
	struct files *files = calloc(1, sizeof(*files));

	files_init(files, &err);
	tell(files, IO_EVENT_FILE_RANGE, 0, UINT64_MAX, disk, 0, FILE_DEVICE, "/dev/sda");
	tell(files, IO_EVENT_FILE_RANGE, 1000, 1000, first_part, 0, FILE_METADATA, "/a");
	tell(files, IO_EVENT_FILE_RANGE, 2000, 1000, second_part, 0, FILE_METADATA, "/b");
	tell(files, IO_EVENT_FILE_EXTENT, 1100, 100, first_part, 1, FILE_REGULAR, "");
	tell(files, IO_EVENT_FILE_EXTENT, 2100, 100, second_part, 2, FILE_REGULAR, "");
	tell(files, IO_EVENT_FILE_NAME, 0, 0, first_part, 1, FILE_REGULAR, "/a/one");
	return files;
}

static void discard(struct files *files)
{
	assert_no_error(err);
	files_free(files);
	free(files);
}

static const char *label(struct files *files, const char *type, uint64_t sector, uint32_t tid)
{
	static char title[FILE_TITLE_SIZE];
	struct io_event queue = make_event(IO_EVENT_BIO_QUEUE, 200, type, sector, 8, tid);

	queue.dev = disk;
	return io_file_title(files_label(files, &queue), title);
}

START_TEST(bios_are_labelled_by_place_flag_and_extent)
{
	struct files *files = two_filesystems();

	tell(files, IO_EVENT_FILE_EXTENT, 1500, 100, first_part, 0, FILE_JOURNAL, "");
	tell(files, IO_EVENT_FILE_RANGE, 1104, 8, first_part, 0, FILE_SWAP, "");
	ck_assert_str_eq(label(files, "R", 8, 1), "/dev/sda");
	ck_assert_str_eq(label(files, "W", 1120, 1), "/a/one");
	ck_assert_str_eq(label(files, "W", 1104, 1), "swap");
	ck_assert_str_eq(label(files, "W", 2100, 1), "inode 12");
	ck_assert_str_eq(label(files, "WM", 2100, 1), "metadata of /b");
	ck_assert_str_eq(label(files, "WSM", 1500, 1), "journal of /a");
	ck_assert_str_eq(label(files, "W", 1508, 1), "journal of /a");
	ck_assert_str_eq(label(files, "W", 1196, 1), "unknown"); /* half of it is not mapped */
	discard(files);
}
END_TEST

START_TEST(a_turn_is_for_one_thread_direction_and_length)
{
	struct files *files = two_filesystems();

	tell(files, IO_EVENT_FILE_UPCOMING, 0, 8, first_part, 1, FILE_REGULAR | FILE_FACT_READS,
	     "");
	ck_assert_str_eq(label(files, "R", 1800, 7 + FILE_UPCOMING_MAX), "unknown");
	ck_assert_str_eq(label(files, "W", 1800, 7), "unknown");
	ck_assert_str_eq(label(files, "R", 2800, 7), "unknown");
	ck_assert_str_eq(label(files, "R", 1800, 7), "/a/one");
	ck_assert_str_eq(label(files, "R", 1808, 7), "unknown");
	discard(files);
}
END_TEST

START_TEST(what_is_left_of_a_turn_is_not_for_a_later_read)
{
	struct files *files = two_filesystems();
	struct io_event queue = make_event(IO_EVENT_BIO_QUEUE, 200, "R", 1800, 8, 7);
	struct io_bio bio = { .submitted_ns = 200, .type = queue.type };

	tell(files, IO_EVENT_FILE_UPCOMING, 0, 800, first_part, 1, FILE_REGULAR | FILE_FACT_READS,
	     "");
	queue.dev = disk;
	bio.origin.submitter = &queue.task;
	bio.origin.file = files_label(files, &queue);
	ck_assert_str_eq(label(files, "R", 1700, 7), "/a/one");
	files_request_ended(files, &(struct io_request){ .bios = &bio });
	ck_assert_str_eq(label(files, "R", 1708, 7), "/a/one");
	ck_assert_str_eq(label(files, "R", 1000, 7), "unknown");

	/* The file had only a hole there. */
	tell(files, IO_EVENT_FILE_UPCOMING, 0, 800, first_part, 1, FILE_REGULAR | FILE_FACT_READS,
	     "");
	queue.time_ns += 2 * NS_PER_S;
	ck_assert_ptr_null(files_label(files, &queue));
	discard(files);
}
END_TEST

START_TEST(nothing_is_guessed_after_a_loss)
{
	struct files *files = two_filesystems();
	struct io_event loss;

	tell(files, IO_EVENT_FILE_UPCOMING, 0, 800, first_part, 1, FILE_REGULAR, "");
	io_event_lost(&loss, 0, (struct io_loss){ .events = 1, .until_ns = 150 });
	files_event(files, &loss);
	ck_assert_str_eq(label(files, "W", 1100, 7), "unknown");
	tell(files, IO_EVENT_FILE_EXTENT, 1100, 100, first_part, 1, FILE_REGULAR, "");
	ck_assert_str_eq(label(files, "W", 1100, 7), "unknown"); /* told inside the gap */
	ck_assert_str_eq(label(files, "WM", 1100, 7), "metadata of /a");
	discard(files);
}
END_TEST

/* The first map has room for all, and the second forgets. */
START_TEST(extents_agree_with_an_array)
{
	enum {
		SIZE = 500
	};
	struct extents extents = { .capacity = _i ? 16 : 100000 };
	struct intern_table table = { .limit = 8 };
	const struct io_file *truth[SIZE] = { 0 };

	random_seed(1);
	for (int step = 0; step < 5000; step++) {
		struct io_file value = { .id = random_below(6) };
		const struct io_file *file =
			value.id ? intern_get(&table, &value, sizeof(value), &err) : NULL;
		uint64_t first = random_below(SIZE), end = min_u64(first + random_below(40), SIZE);
		bool agree = true;

		extents_assign(&extents, first, end, file, false, &err);
		intern_release(file);
		for (uint64_t i = first; i < end; i++)
			truth[i] = file;
		for (uint64_t i = 0; i < SIZE; i++) {
			const struct extent *found = extents_find(&extents, i);
			bool may_forget = _i && (i < first || i >= end);

			agree &= found ? found->file == truth[i] : may_forget || !truth[i];
		}
		ck_assert(agree);
	}
	extents_free(&extents);
	intern_table_free(&table);
}
END_TEST

/* The file that the answer names was born at 500. The inode is freed before that, or after. */
START_TEST(a_name_is_not_given_to_an_earlier_file_of_that_inode)
{
	static const struct fact_finder idle = { .feature = TRACE_FILES, .size = 1 };
	static const struct fact_finder *const finders[] = { &idle, NULL };
	struct trace_info info = { .features = TRACE_FILES, .start_ns = 100 };
	struct file_names *names = calloc(1, sizeof(*names));
	struct file_key key = { .mount = 1, .inode = 12 };
	struct fs_answer answer = { .question = { .serial = 1, .inode = 12 },
				    .found = true,
				    .path = "/a/new" };
	struct facts facts = { 0 };

	facts_open(&facts, finders, &this_machine, &info, &err);
	answer.question.id = file_names_use(names, &facts, key, first_part, 8)->id;
	file_names_answer(names, &facts, &answer, 500);
	facts.now_ns = _i ? 600 : 400;
	file_names_end(names, &facts, key, false);
	ck_assert_uint_ne(file_names_use(names, &facts, key, first_part, 8)->id,
			  answer.question.id);
	facts.now_ns = 700;
	file_names_tell_due(names, &facts, true);
	ck_assert_uint_eq(facts.queued, (uint32_t)_i);
	file_names_forget(names);
	facts_close(&facts);
	free(names);
}
END_TEST

START_TEST(among_a_million_files_the_largest_is_right_and_few_are_kept)
{
	struct files *files = two_filesystems();
	struct io_task task = { 0 };
	struct io_bio bio = { .sectors = 8 };
	struct io_request request = { .bytes = 4096, .bios = &bio, .owner = &task };
	struct io_event queue = make_event(IO_EVENT_BIO_QUEUE, 200, "W", 0, 8, 1);
	struct file_totals totals = { 0 };
	struct files_summary summary = { 0 };
	uint64_t sum = 0;

	request.type = queue.type;
	queue.dev = disk;
	tell(files, IO_EVENT_FILE_RANGE, 0, UINT64_MAX, first_part, 0, FILE_METADATA, "/a");
	for (uint64_t i = 0; i < 1000000; i++) {
		queue.sector = 8 * i;
		tell(files, IO_EVENT_FILE_EXTENT, queue.sector, 8, first_part, i % 100 ? i + 2 : 1,
		     FILE_REGULAR, "");
		bio.origin.file = files_label(files, &queue);
		file_totals_add(&totals, &request, 0, &err);
	}
	ck_assert_uint_le(files->copies.count, FILE_EXTENTS_MAX + FILES_COUNTED + 100);
	file_totals_summarize(&totals, NS_PER_S, &summary, &err);
	ck_assert_str_eq(summary.list[0].path, "/a/one");
	ck_assert_uint_eq(summary.list[0].write_bytes, UINT64_C(10000) * 4096);
	for (uint32_t i = 0; i < summary.listed; i++)
		sum += summary.list[i].write_bytes;
	ck_assert_uint_eq(sum, UINT64_C(1000000) * 4096);
	files_summary_free(&summary);
	file_totals_free(&totals);
	discard(files);
}
END_TEST

START_TEST(a_late_small_user_is_not_a_files_cause)
{
	static const struct {
		struct io_cause cause;
		uint32_t requests;
	} users[] = {
		{ { .kind = CAUSE_PROCESS, .comm = "postgres" }, 40 },
		{ { .kind = CAUSE_PROCESS, .comm = "rsync" }, 35 },
		{ { .kind = CAUSE_PROCESS, .comm = "tar" }, 35 },
		{ { .kind = CAUSE_PROCESS, .comm = "grep" }, 6 },
	};
	struct io_task task = { 0 };
	struct io_bio bio = { .sectors = 8 };
	struct io_request request = { .bytes = 4096, .bios = &bio, .owner = &task };
	struct file_totals totals = { 0 };
	struct files_summary summary = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(users); i++) {
		bio.origin.cause = &users[i].cause;
		for (uint32_t done = 0; done < users[i].requests; done++)
			file_totals_add(&totals, &request, 0, &err);
	}
	file_totals_summarize(&totals, NS_PER_S, &summary, &err);
	ck_assert_str_eq(summary.list[0].comm, "postgres");
	files_summary_free(&summary);
	file_totals_free(&totals);
	assert_no_error(err);
}
END_TEST

START_TEST(writes_show_who_dirtied_a_file_where_pages_cannot)
{
	static const struct {
		uint32_t ms, tid, inode;
		bool is_news;
	} writes[] = { { 100, 7, 12, true },
		       { 101, 7, 12, false },
		       { 102, 8, 12, true },
		       { 103, 8, 13, true },
		       { 200, 8, 13, true } };
	static struct file_finder finder;
	static struct tracer tracer;
	static struct batch batch;
	static struct queued_fact queue[2];
	static char texts[2 * IO_TEXT_SIZE];
	struct trace_info info = { .features = TRACE_FILES | TRACE_CAUSES };
	struct facts facts = { .info = &info, .tracer = &tracer, .queue = queue, .texts = texts };
	struct volume volume = { .dev = first_part, .disk = disk };
	struct io_event event;

	tracer.bdi_names_may_oops = _i;
	for (size_t i = 0; i < ARRAY_SIZE(writes); i++) {
		io_event_init(&event, IO_EVENT_EXT4_DELAYED_WRITE, writes[i].ms * NS_PER_MS);
		event.task.tid = writes[i].tid;
		mapping_tell_write(
			&(struct mapping){
				&finder, &facts, &event, &volume, { .inode = writes[i].inode } },
			4096);
		ck_assert_uint_eq(facts.queued, _i && writes[i].is_news);
		if (!facts.queued)
			continue;
		batch.event_count = 0;
		facts_take(&facts, &batch);
		ck_assert_int_eq(batch.events->kind, IO_EVENT_PAGE_DIRTIED);
		ck_assert_str_eq(batch.events->text, "8:0");
		ck_assert_uint_eq(batch.events->task.tid, writes[i].tid);
		ck_assert_uint_eq(batch.events->dirty.inode, writes[i].inode);
	}
}

TEST_FILE(files)
{
	tcase_add_loop_test(tests, writes_show_who_dirtied_a_file_where_pages_cannot, 0, 2);
	tcase_add_test(tests, bios_are_labelled_by_place_flag_and_extent);
	tcase_add_test(tests, a_turn_is_for_one_thread_direction_and_length);
	tcase_add_test(tests, what_is_left_of_a_turn_is_not_for_a_later_read);
	tcase_add_test(tests, nothing_is_guessed_after_a_loss);
	tcase_add_loop_test(tests, extents_agree_with_an_array, 0, 2);
	tcase_add_loop_test(tests, a_name_is_not_given_to_an_earlier_file_of_that_inode, 0, 2);
	tcase_add_test(tests, among_a_million_files_the_largest_is_right_and_few_are_kept);
	tcase_add_test(tests, a_late_small_user_is_not_a_files_cause);
}
