/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a disk's writes are divided among processes and files, and who comes first. */
#include "harness.h"
#include "wear/wear.h"

#define DISK ((struct io_dev){ 179, 0 })
#define PARTITION ((struct io_dev){ 179, 2 })
#define KERNEL_THREAD 7

static struct trace_info info;
static struct error err;
static struct wear wear;
static struct intern_table copies;
static const struct io_file *journal, *metadata, *log_file, *other_file;

static const struct io_cause logger = { .kind = CAUSE_PROCESS, .pid = 90, .comm = "logger" };
static const struct io_cause other = { .kind = CAUSE_PROCESS, .pid = 91, .comm = "other" };

static const struct io_file *make_file(enum file_kind kind, uint64_t inode, const char *path)
{
	struct io_file file = { .id = inode, .inode = inode, .dev = PARTITION, .kind = kind };
	const struct io_file *copy = intern_get(&copies, &file, sizeof(file), &err);

	if (path)
		((struct io_file *)intern_payload(copy))->path =
			memcpy(intern_attach(copy, strlen(path) + 1, &err), path, strlen(path) + 1);
	return copy;
}

static void set_up(void)
{
	info = (struct trace_info){ 0 };
	wear = (struct wear){ .sink = { .info = &info, .err = &err, .now_ns = 1, .start_ns = 1 } };
	wear_init(&wear);
	device_add_extent(device_table_add(&info.devices, PARTITION, NULL, &err),
			  (struct io_extent){ DISK, 0, MIB }, &err);
	copies = (struct intern_table){ .limit = 16, .key_length = offsetof(struct io_file, path) };
	journal = make_file(FILE_JOURNAL, 0, "/data");
	metadata = make_file(FILE_METADATA, 0, "/data");
	log_file = make_file(FILE_REGULAR, 12, "/data/log");
	other_file = make_file(FILE_REGULAR, 13, "/data/other");
}

static void tear_down(void)
{
	wear_free(&wear);
	intern_release(journal);
	intern_release(metadata);
	intern_release(log_file);
	intern_release(other_file);
	intern_table_free(&copies);
	device_table_free(&info.devices);
	assert_no_error(err);
}

static void dirty_inode(const struct io_cause *cause, uint64_t inode)
{
	wear.sink.ops->file_change(&wear.sink,
				   &(struct io_file_change){ cause, NULL, PARTITION, inode, 0 });
}

static void write_file(const struct io_cause *cause, const struct io_file *file, uint64_t bytes)
{
	dirty_inode(cause, file->inode);
	wear.sink.ops->file_change(
		&wear.sink, &(struct io_file_change){ cause, file, PARTITION, file->inode, bytes });
}

static void submit(uint32_t pid, const struct io_cause *cause, const struct io_file *file,
		   uint64_t bytes)
{
	struct io_task task = { .tid = pid, .pid = pid };
	struct io_bio bio = { .sectors = (uint32_t)(bytes / SECTOR_BYTES),
			      .origin = { .submitter = &task, .cause = cause, .file = file } };

	wear.sink.ops->request(&wear.sink, &(struct io_request){ .dev = DISK,
								 .bytes = bytes,
								 .type.op = IO_WRITE,
								 .bios = &bio });
}

/* "committer" is the cause of the commit, which is the process only if it syncs alone. */
static void log_line(const struct io_cause *cause, const struct io_file *file,
		     const struct io_cause *committer)
{
	write_file(cause, file, 100);
	submit(cause->pid, cause, file, 4 * KIB);
	submit(KERNEL_THREAD, committer, journal, 12 * KIB);
	wear.sink.ops->sync(
		&wear.sink,
		&(struct io_sync){ .task.pid = cause->pid, .dev = PARTITION, .has_dev = true });
}

static const struct wear_disk_summary *finish_at(uint64_t seconds)
{
	const struct wear_disk_summary *disk;
	uint64_t bytes = 0;

	wear.sink.now_ns = wear.sink.start_ns + seconds * NS_PER_S;
	wear_summarize(&wear);
	ck_assert_uint_eq(wear.summary.count, 1);
	disk = wear.summary.disks;
	for (uint32_t i = 0; i < disk->count; i++)
		bytes += disk->writers[i].device_bytes;
	ck_assert_uint_eq(bytes + disk->other_bytes, disk->bytes);
	return disk;
}

START_TEST(a_synced_line_ranks_above_a_large_file)
{
	const struct wear_disk_summary *disk;

	write_file(&other, other_file, 64 * MIB);
	for (uint32_t i = 0; i < 100; i++, wear.sink.now_ns += NS_PER_S)
		log_line(&logger, log_file, &logger);
	submit(KERNEL_THREAD, &other, other_file, 64 * MIB);
	disk = finish_at(100);
	ck_assert_uint_eq(disk->count, 2);
	ck_assert_str_eq(disk->writers[0].path, "/data/log");
	ck_assert_uint_eq(disk->writers[0].pid, 90);
	ck_assert_uint_eq(disk->writers[0].application_bytes, 10000);
	ck_assert_uint_eq(disk->writers[0].device_bytes, 1600 * KIB);
	ck_assert_uint_eq(disk->writers[0].syncs, 100);
	ck_assert_double_eq_tol(disk->writers[0].bytes_per_day, 16384.0 * 86400, 1);
	ck_assert(!disk->writers[1].repeats);
	ck_assert_uint_eq(disk->once_bytes, 64 * MIB);
}

START_TEST(a_steady_stream_ranks_above_the_logger)
{
	for (uint32_t i = 0; i < 100; i++, wear.sink.now_ns += NS_PER_S) {
		log_line(&logger, log_file, &logger);
		write_file(&other, other_file, MIB);
		submit(KERNEL_THREAD, &other, other_file, MIB);
	}
	ck_assert_str_eq(finish_at(100)->writers[0].path, "/data/other");
}

START_TEST(common_commits_are_divided_by_syncs)
{
	const struct wear_disk_summary *disk;

	/* Each counts once more, for the interval in which it wrote. */
	for (uint32_t i = 0; i < 29; i++)
		log_line(&logger, log_file, io_cause_of_kind(CAUSE_JOURNAL));
	for (uint32_t i = 0; i < 9; i++)
		log_line(&other, other_file, io_cause_of_kind(CAUSE_JOURNAL));
	disk = finish_at(100);
	ck_assert_uint_eq(disk->count, 2);
	ck_assert_uint_eq(disk->writers[0].shared_bytes, 342 * KIB);
	ck_assert_uint_eq(disk->writers[1].shared_bytes, 114 * KIB);
}

START_TEST(a_writer_is_not_blamed_for_anothers_inodes)
{
	const struct wear_disk_summary *disk;

	write_file(&logger, log_file, 100);
	for (uint64_t inode = 100; inode < 199; inode++)
		dirty_inode(&other, inode);
	submit(KERNEL_THREAD, io_cause_of_kind(CAUSE_METADATA), metadata, 100 * KIB);
	disk = finish_at(100);
	ck_assert_str_eq(disk->writers[0].comm, "other");
	ck_assert_ptr_null(disk->writers[0].path);
	ck_assert_uint_eq(disk->writers[0].device_bytes, 99 * KIB);
	ck_assert_uint_eq(disk->writers[1].device_bytes, KIB);
}

START_TEST(o_sync_counts_without_any_call)
{
	const struct wear_disk_summary *disk;

	for (uint32_t i = 0; i < 5; i++) {
		write_file(&logger, log_file, 100);
		submit(logger.pid, &logger, log_file, 512);
		submit(logger.pid, io_cause_of_kind(CAUSE_METADATA), metadata, 512);
		submit(logger.pid, &logger, NULL, 1024);
	}
	disk = finish_at(100);
	ck_assert_uint_eq(disk->count, 1);
	ck_assert_uint_eq(disk->writers[0].syncs, 5);
	ck_assert_uint_eq(disk->writers[0].device_bytes, 10 * KIB);
}

START_TEST(a_sync_by_another_process_is_the_writers)
{
	const struct wear_disk_summary *disk;

	write_file(&logger, log_file, 100);
	submit(other.pid, &other, log_file, 4 * KIB);
	submit(KERNEL_THREAD, &other, journal, 12 * KIB);
	disk = finish_at(100);
	ck_assert_uint_eq(disk->count, 1);
	ck_assert_uint_eq(disk->writers[0].pid, logger.pid);
	ck_assert_uint_eq(disk->writers[0].device_bytes, 16 * KIB);
}

START_TEST(a_flood_of_files_is_bounded_and_hides_no_large_writer)
{
	const struct wear_disk_summary *disk;

	for (uint64_t inode = 100; inode < 5100; inode++) {
		const struct io_file *file = make_file(FILE_REGULAR, inode, NULL);

		submit(KERNEL_THREAD, &other, file, 512);
		intern_release(file);
		log_line(&logger, log_file, &logger);
	}
	disk = finish_at(100);
	ck_assert_uint_le(copies.count, WEAR_WRITERS_MAX + 16);
	ck_assert_uint_eq(disk->writers[0].application_bytes, 500000);
	ck_assert_uint_eq(disk->writers[0].device_bytes, 80000 * KIB);
}

TEST_FILE(wear)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, a_synced_line_ranks_above_a_large_file);
	tcase_add_test(tests, a_steady_stream_ranks_above_the_logger);
	tcase_add_test(tests, common_commits_are_divided_by_syncs);
	tcase_add_test(tests, a_writer_is_not_blamed_for_anothers_inodes);
	tcase_add_test(tests, o_sync_counts_without_any_call);
	tcase_add_test(tests, a_sync_by_another_process_is_the_writers);
	tcase_add_test(tests, a_flood_of_files_is_bounded_and_hides_no_large_writer);
}
