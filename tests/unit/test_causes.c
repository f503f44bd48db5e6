/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whose work each bio is, what its process and cgroup are called, and the sums by cause. */
#include "diagnose/disk/load.h"
#include "harness.h"
#include "kernel/machine/titles.h"
#include "model/cgroup.h"
#include "model/file.h"
#include "stats/loads.h"
#include "track/origin/causes.h"

#define DISK ((struct io_dev){ 8, 0 })
#define PARTITION(n) ((struct io_dev){ 8, n })
#define CONTAINER "3f2a9c1b7d44e5f60718293a4b5c6d7e8f90a1b2c3d4e5f60718293a4b5c6d7e"

enum {
	FLUSHER = 5,
	JBD2,
	THROTTLE,
	ANNA = 100,
	BORIS,
	CARLA
};

static struct trace_info info;
static struct error err;
static struct causes causes;
static uint64_t now_ns;

static struct io_event event_by(enum io_event_kind kind, uint32_t pid)
{
	const char *comm = pid == FLUSHER  ? "kworker/u4:1" :
			   pid == JBD2	   ? "jbd2/sda1-8" :
			   pid == THROTTLE ? "kworker/0:1" :
					     "app";
	struct io_event event;

	io_event_init(&event, kind, now_ns += NS_PER_MS);
	io_task_set(&event.task, pid, pid, comm, IO_COMM_SIZE);
	return event;
}

static void introduce(uint32_t pid, const char *cgroup)
{
	struct io_event event = event_by(IO_EVENT_PROCESS, pid);

	event.text = cgroup;
	event.process.is_kernel_thread = pid < ANNA;
	causes_event(&causes, &event);
}

static void set_up(void)
{
	static const uint32_t pids[] = { FLUSHER, JBD2, THROTTLE, ANNA, BORIS, CARLA };

	info = (struct trace_info){ 0 };
	causes = (struct causes){ .info = &info, .err = &err };
	for (uint32_t n = 1; n <= 2; n++)
		device_add_extent(device_table_add(&info.devices, PARTITION(n), NULL, &err),
				  (struct io_extent){ DISK, n * MIB, (n + 1) * MIB }, &err);
	for (size_t i = 0; i < ARRAY_SIZE(pids); i++)
		introduce(pids[i], "/a.service");
}

static void tear_down(void)
{
	causes_free(&causes);
	device_table_free(&info.devices);
	assert_no_error(err);
}

static void dirty_page(uint32_t pid, uint64_t inode)
{
	struct io_event event = event_by(IO_EVENT_PAGE_DIRTIED, pid);

	event.text = "8:0";
	event.dirty.inode = inode;
	causes_event(&causes, &event);
}

static void dirty_inode(uint32_t pid, uint32_t partition, uint64_t inode)
{
	struct io_event event = event_by(IO_EVENT_INODE_DIRTIED, pid);

	event.dev = PARTITION(partition);
	event.dirty.inode = inode;
	causes_event(&causes, &event);
}

static const struct io_cause *submit(uint32_t pid, const char *type, struct io_file file,
				     uint32_t syncer)
{
	struct io_event queue = event_by(IO_EVENT_BIO_QUEUE, pid),
			sync = event_by(IO_EVENT_TICK, syncer);
	struct io_bio_origin origin = { .submitter = &queue.task, .file = &file };

	io_type_parse(&queue.type, type, strlen(type), false);
	return causes_of_bio(&causes, &queue, &origin, syncer ? &sync.task : NULL);
}

static const struct io_cause *write_file(uint32_t pid, uint32_t partition, uint64_t inode)
{
	return submit(pid, "W",
		      (struct io_file){
			      .kind = FILE_REGULAR, .dev = PARTITION(partition), .inode = inode },
		      0);
}

START_TEST(writeback_belongs_to_the_dirtier_even_after_its_id_is_reused)
{
	dirty_inode(ANNA, 1, 12);
	dirty_page(ANNA, 12);
	introduce(ANNA, "/b.service");
	now_ns += 35 * NS_PER_S;
	ck_assert_uint_eq(write_file(FLUSHER, 1, 12)->pid, ANNA);
	ck_assert_str_eq(write_file(BORIS, 1, 12)->cgroup, "/a.service");
	ck_assert_int_eq(write_file(FLUSHER, 1, 13)->kind, CAUSE_WRITEBACK);
	ck_assert_int_eq(write_file(THROTTLE, 1, 13)->kind, CAUSE_UNKNOWN);
}

START_TEST(writeback_has_a_title_that_was_learnt_after_the_dirtying)
{
	struct io_event title;

	dirty_inode(ANNA, 1, 12);
	dirty_page(ANNA, 12);
	title = event_by(IO_EVENT_TITLE, 0);
	title.title.pid = ANNA;
	title.text = "server: log writer";
	causes_event(&causes, &title);
	ck_assert_str_eq(write_file(FLUSHER, 1, 12)->title, "server: log writer");
}

static void pass_checkpoint(void)
{
	struct io_event event = event_by(IO_EVENT_CHECKPOINT, 0);

	causes_event(&causes, &event);
}

START_TEST(processes_that_come_and_go_are_forgotten_unless_they_matter)
{
	uint32_t pid = 1000;

	dirty_page(ANNA, 12);
	for (int round = 0; round < 100; round++) {
		introduce(BORIS, "/a.service");
		for (int i = 0; i < 300; i++)
			introduce(pid++, "/jobs");
		pass_checkpoint();
		ck_assert_ptr_nonnull(causes_find_process(&causes, pid - 300));
		ck_assert_ptr_nonnull(causes_find_process(&causes, BORIS));
	}
	ck_assert_uint_lt(causes.copies.count, 1500);
	ck_assert_ptr_nonnull(causes_find_process(&causes, ANNA));
	ck_assert_ptr_null(causes_find_process(&causes, CARLA));
	introduce(CARLA, "/b.service");
	ck_assert_str_eq(causes_find_process(&causes, CARLA)->cgroup, "/b.service");
}

/* As on XFS and btrfs, where a new file seldom has the number of an old one. */
START_TEST(a_trickle_of_new_files_takes_no_more_room_and_a_flood_loses_none)
{
	uint64_t inode = 1000;

	for (uint32_t job = 0; job < 30000; job++) {
		now_ns += 2 * NS_PER_S;
		introduce(1000 + job, "/jobs");
		dirty_inode(1000 + job, 1, inode);
		dirty_page(1000 + job, inode++);
		if (job % 3 == 0)
			pass_checkpoint();
	}
	ck_assert_uint_lt(causes.copies.count, 5000);
	for (uint64_t i = 0; i < 20000; i++) {
		introduce(ANNA + i % 2, "/a.service");
		dirty_inode(ANNA + i % 2, 1, inode + i);
		dirty_page(ANNA + i % 2, inode + i);
	}
	for (uint64_t i = 0; i < 20000; i++)
		ck_assert_uint_eq(write_file(FLUSHER, 1, inode + i)->pid, ANNA + i % 2);
}

START_TEST(equal_inode_numbers_on_two_partitions_give_no_wrong_process)
{
	dirty_page(ANNA, 12);
	dirty_inode(ANNA, 1, 12);
	dirty_inode(BORIS, 2, 12);
	dirty_page(BORIS, 12);
	ck_assert_uint_eq(write_file(FLUSHER, 1, 12)->pid, ANNA);
	ck_assert_uint_eq(write_file(FLUSHER, 2, 12)->pid, BORIS);

	/* The twin was dirty before the trace. */
	dirty_inode(BORIS, 2, 13);
	dirty_page(BORIS, 13);
	ck_assert_int_eq(write_file(FLUSHER, 1, 13)->kind, CAUSE_WRITEBACK);
	dirty_page(CARLA, 13);
	ck_assert_int_eq(write_file(FLUSHER, 1, 13)->kind, CAUSE_UNKNOWN);
}

/* Both inodes were dirty before the trace, so no event says which of them a page is of. */
START_TEST(a_dirtier_is_not_guessed_while_two_partitions_are_written)
{
	struct io_file journal = { .kind = FILE_JOURNAL, .dev = PARTITION(2) };

	dirty_page(ANNA, 12);
	ck_assert_uint_eq(write_file(FLUSHER, 1, 12)->pid, ANNA);
	submit(JBD2, "WSM", journal, 0);
	dirty_page(CARLA, 13);
	ck_assert_int_eq(write_file(FLUSHER, 1, 13)->kind, CAUSE_UNKNOWN);
	ck_assert_uint_eq(write_file(CARLA, 1, 13)->pid, CARLA);

	now_ns += CLEAN_AFTER_S * NS_PER_S;
	dirty_page(CARLA, 13);
	ck_assert_uint_eq(write_file(FLUSHER, 1, 13)->pid, CARLA);
}

START_TEST(a_reused_inode_number_has_no_dirtier)
{
	dirty_page(ANNA, 12);
	dirty_inode(ANNA, 1, 12);
	dirty_inode(BORIS, 1, 12);
	ck_assert_uint_eq(write_file(BORIS, 1, 12)->pid, BORIS);
}

START_TEST(a_partition_of_a_stacked_device_has_the_bdi_of_the_whole)
{
	static const char *const names[][2] = { { "md0", "md0p3" }, { "nvme0n1", "nvme0n1p3" } };

	device_table_add(&info.devices, DISK, names[_i][0], &err)->stacked = true;
	device_table_add(&info.devices, PARTITION(3), names[_i][1], &err)->stacked = true;
	dirty_inode(ANNA, 3, 12);
	dirty_page(ANNA, 12);
	ck_assert_uint_eq(write_file(FLUSHER, 3, 12)->pid, ANNA);
}

START_TEST(a_forgotten_dirtier_is_unknown_and_not_the_kernel)
{
	uint64_t start_ns = now_ns;

	for (uint64_t inode = 12; inode < 4 * (uint64_t)DIRTIERS_MAX; inode++) {
		now_ns = start_ns + (inode > 12 ? NS_PER_S : 0);
		dirty_page(ANNA, inode);
	}
	ck_assert_int_eq(write_file(FLUSHER, 1, 12)->kind, CAUSE_UNKNOWN);
	now_ns += CLEAN_AFTER_S * NS_PER_S;
	ck_assert_int_eq(write_file(FLUSHER, 1, 12)->kind, CAUSE_WRITEBACK);
}

START_TEST(after_a_loss_writeback_is_unknown)
{
	struct io_event loss;

	dirty_page(ANNA, 12);
	ck_assert_uint_eq(write_file(FLUSHER, 1, 12)->pid, ANNA);
	io_event_lost(&loss, 0, (struct io_loss){ .events = 1, .until_ns = now_ns });
	causes_event(&causes, &loss);
	ck_assert_int_eq(write_file(FLUSHER, 1, 12)->kind, CAUSE_UNKNOWN);
}

/* Each CPU reports its own loss, so the one that ends first may be told last. */
START_TEST(a_short_loss_does_not_end_a_longer_one)
{
	struct io_event loss;

	io_event_lost(&loss, 0,
		      (struct io_loss){ .events = 1, .until_ns = now_ns + 10 * NS_PER_S });
	causes_event(&causes, &loss);
	loss.loss.until_ns = now_ns;
	causes_event(&causes, &loss);
	dirty_page(ANNA, 12);
	ck_assert_int_eq(write_file(FLUSHER, 1, 12)->kind, CAUSE_UNKNOWN);
	now_ns += (CLEAN_AFTER_S + 5) * NS_PER_S;
	ck_assert_int_eq(write_file(FLUSHER, 1, 13)->kind, CAUSE_UNKNOWN);
	now_ns += 10 * NS_PER_S;
	ck_assert_int_eq(write_file(FLUSHER, 1, 14)->kind, CAUSE_WRITEBACK);
}

START_TEST(a_commit_belongs_to_the_only_task_in_fsync)
{
	struct io_file journal = { .kind = FILE_JOURNAL }, metadata = { .kind = FILE_METADATA };

	ck_assert_uint_eq(submit(JBD2, "WSM", journal, ANNA)->pid, ANNA);
	ck_assert_int_eq(submit(JBD2, "WSM", journal, 0)->kind, CAUSE_JOURNAL);
	ck_assert_int_eq(submit(FLUSHER, "WM", metadata, ANNA)->kind, CAUSE_METADATA);
	ck_assert_int_eq(submit(BORIS, "WM", metadata, 0)->kind, CAUSE_METADATA);
	ck_assert_uint_eq(submit(ANNA, "WM", metadata, ANNA)->pid, ANNA);
	ck_assert_uint_eq(submit(BORIS, "RM", metadata, ANNA)->pid, BORIS);
}

START_TEST(the_largest_of_many_processes_is_right_and_the_rows_add_up)
{
	struct disk_load recent = { 0 };
	struct loads loads = { 0 };
	struct loads_summary summary;
	struct load_summary_of_span lately;
	struct task_table tasks = { 0 };
	uint64_t requests = 0, bytes = 0;

	for (uint32_t i = 0; i < 100000; i++) {
		bool is_large = i >= 90000 && i % 2;
		uint32_t pid = is_large ? 999999 : 1000 + i;
		struct io_event event = event_by(IO_EVENT_TICK, pid);
		struct io_request request = { .done_ns = NS_PER_S + i * NS_PER_MS,
					      .bytes = is_large ? MIB : 4096,
					      .type.op = IO_WRITE,
					      .latency_ns =
						      i % 100 == 1 ? 50 * NS_PER_MS : NS_PER_MS };

		introduce(pid, "/a.service");
		request.cause = causes_of_task(&causes, &event.task);
		request.owner = request.issuer = task_table_get(&tasks, &event.task, &err);
		request.created_ns = request.issued_ns = request.done_ns - request.latency_ns;
		loads_add(&loads, &request, 0, &err);
		disk_load_add(&recent, &request, NS_PER_MS, 0, &err);
	}
	loads_summarize(&loads, LOADS_LISTED, 100 * NS_PER_S, &summary, &err);
	ck_assert_uint_eq(summary.list[0].cause.pid, 999999);
	ck_assert_uint_eq(summary.list[0].write_bytes, 5000 * MIB);
	ck_assert_double_eq_tol((double)summary.list[0].p99_ns, 50e6, 1.6e6);
	ck_assert(summary.list[LOADS_LISTED].is_remainder);
	for (uint32_t i = 0; i < summary.count; i++) {
		requests += summary.list[i].requests.part;
		bytes += summary.list[i].bytes.part;
	}
	ck_assert_uint_eq(requests, 100000);
	ck_assert_uint_eq(bytes, 5000 * MIB + 95000 * UINT64_C(4096));
	disk_load_sum(&recent, (struct span){ 100899 * NS_PER_MS, 101 * NS_PER_S }, NULL, &lately);
	ck_assert_uint_eq(lately.top.party.pid, 999999);
	ck_assert_double_eq_tol((double)lately.top.bytes.part, 50.0 * MIB, 1.0 * MIB);
	loads_summary_free(&summary);
	loads_free(&loads);
	disk_load_free(&recent);
	task_table_free(&tasks);
}

START_TEST(a_title_holds_no_argument)
{
	static const char *const cases[][2] = {
		{ "postgres: checkpointer ", "postgres: checkpointer" },
		{ "postgres: 15/main: background writer ", "postgres: background writer" },
		{ "postgres: shop orders 10.0.0.1(5432) UPDATE", "postgres: shop orders" },
		{ "nginx: master process /usr/sbin/nginx -g secret", "nginx: master process" },
		{ "sshd: /usr/sbin/sshd -D", "" },
		{ "tool: -psecret", "" },
		{ "tool: run key=secret", "tool: run" },
		{ "mysql -psecret", "" },
		{ "", "" },
	};
	char title[CAUSE_NAME_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		title_from_command(title, cases[i][0]);
		ck_assert_str_eq(title, cases[i][1]);
	}
}

START_TEST(cgroups_are_named_as_people_know_them)
{
	static const char *const cases[][2] = {
		{ "/system.slice/backup.service/payload", "backup.service" },
		{ "/system.slice/docker-" CONTAINER ".scope", "docker 3f2a9c1b7d44" },
		{ "/kubepods/burstable/pod8e1f02aa-1111/" CONTAINER, "pod 8e1f02aa/3f2a9c1b7d44" },
		{ "/kubepods.slice/kubepods-pod8e1f02aa_1111.slice", "pod 8e1f02aa" },
		{ "/batch/jobs", "/batch/jobs" },
		{ "/", "" },
	};
	char name[CGROUP_NAME_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		ck_assert_str_eq(cgroup_known_name(cases[i][0], name), cases[i][1]);
	ck_assert(cgroup_is_within("/batch/jobs", "/batch"));
	ck_assert(cgroup_is_within("/batch", "/"));
	ck_assert(!cgroup_is_within("/batches", "/batch"));
	ck_assert(!cgroup_is_within(NULL, "/"));
}

TEST_FILE(causes)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, writeback_belongs_to_the_dirtier_even_after_its_id_is_reused);
	tcase_add_test(tests, writeback_has_a_title_that_was_learnt_after_the_dirtying);
	tcase_add_test(tests, processes_that_come_and_go_are_forgotten_unless_they_matter);
	tcase_add_test(tests, a_trickle_of_new_files_takes_no_more_room_and_a_flood_loses_none);
	tcase_add_test(tests, equal_inode_numbers_on_two_partitions_give_no_wrong_process);
	tcase_add_test(tests, a_dirtier_is_not_guessed_while_two_partitions_are_written);
	tcase_add_test(tests, a_reused_inode_number_has_no_dirtier);
	tcase_add_loop_test(tests, a_partition_of_a_stacked_device_has_the_bdi_of_the_whole, 0, 2);
	tcase_add_test(tests, a_forgotten_dirtier_is_unknown_and_not_the_kernel);
	tcase_add_test(tests, after_a_loss_writeback_is_unknown);
	tcase_add_test(tests, a_short_loss_does_not_end_a_longer_one);
	tcase_add_test(tests, a_commit_belongs_to_the_only_task_in_fsync);
	tcase_add_test(tests, the_largest_of_many_processes_is_right_and_the_rows_add_up);
	tcase_add_test(tests, a_title_holds_no_argument);
	tcase_add_test(tests, cgroups_are_named_as_people_know_them);
}
