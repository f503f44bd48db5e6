/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/crc32.h"
#include "capture/write.h"
#include "harness.h"
#include "run/input.h"
#include "tree.h"
#include "workload.h"

#define FILE_MAX (1024 * 1024)

static uint8_t bytes[FILE_MAX];

/* Leaves the capture in "bytes", and returns its length. */
static size_t record(const struct workload *workload)
{
	static struct capture_writer writer;
	static struct outbuf out;
	struct trace_info info = {
		.features = TRACE_TIMES | TRACE_CREATIONS | TRACE_MERGES | TRACE_FRONT_MERGES,
		.has_start = true,
		.start_ns = 5,
		.has_wall_clock = true,
		.wall_offset_ns = UINT64_MAX - 3,
	};
	int fd = open(tree_path("whole"), O_RDWR | O_CREAT | O_TRUNC, 0600);
	struct error err = { 0 };
	ssize_t length;

	device_add_extent(device_table_add(&info.devices, (struct io_dev){ 8, 17 }, "sdb1", &err),
			  (struct io_extent){ { 8, 16 }, 2048, 4096 }, &err);
	outbuf_init(&out, fd, "capture");
	capture_writer_init(&writer, &out);
	writer.sink.info = &info;
	writer.sink.ops->start(&writer.sink);
	for (size_t i = 0; i < workload->event_count; i++)
		writer.sink.ops->event(&writer.sink, &workload->events[i]);
	writer.sink.ops->finish(&writer.sink, NULL);
	outbuf_finish(&out, &err);
	length = pread(fd, bytes, sizeof(bytes), 0);
	assert_no_error(err);
	ck_assert(length > 0 && length < FILE_MAX);
	close(fd);
	device_table_free(&info.devices);
	return (size_t)length;
}

static struct source *reopen(size_t length, struct error *err)
{
	int fd = open(tree_path("edited"), O_WRONLY | O_CREAT | O_TRUNC, 0600);

	ck_assert(write(fd, bytes, length) == (ssize_t)length && !close(fd));
	return input_open(tree_path("edited"), err);
}

static struct collector *replay(size_t length)
{
	struct error err = { 0 };
	struct source *source = reopen(length, &err);

	assert_no_error(err);
	return collect_source(source);
}

static size_t block_after(size_t block)
{
	return block + BLOCK_HEADER_SIZE + load_le32(bytes + block + BLOCK_LENGTH_AT);
}

START_TEST(round_trips)
{
	struct workload workload = workload_make((uint64_t)_i, 4000, true);
	struct error err = { 0 };
	struct source *source = reopen(record(&workload), &err);
	const struct device *device = device_table_find_name(&source->info.devices, "sdb1");
	struct collector *collector;

	ck_assert(source->info.start_ns == 5 && source->info.wall_offset_ns == UINT64_MAX - 3);
	ck_assert(device && device->extent_count == 1 && device->extents[0].end == 4096);
	collector = collect_source(source);
	workload_assert_paired(&workload, collector->requests, collector->count);
	ck_assert_uint_eq(collector->audit.lost_events, 0);
	collector_free(collector);
	workload_free(&workload);
}
END_TEST

START_TEST(damage_is_lost_events_and_never_a_false_latency)
{
	struct workload workload = workload_make(50 + (uint64_t)_i, 4000, true);
	size_t length = record(&workload);
	size_t block = block_after(block_after(CAPTURE_HEADER_SIZE)), next = block_after(block);
	uint64_t events = load_le64(bytes + next + BLOCK_EVENTS_BEFORE_AT) -
			  load_le64(bytes + block + BLOCK_EVENTS_BEFORE_AT);
	size_t place = block + (size_t)random_below(_i % 2 ? BLOCK_HEADER_SIZE : next - block);
	const struct io_request *want = workload.requests;
	struct collector *collector;
	size_t compared = 0;

	/* A changed byte, or a missing one. */
	if (_i % 4 < 2)
		bytes[place] ^= 0x10;
	else
		memmove(bytes + place, bytes + place + 1, --length - place);
	collector = replay(length);
	ck_assert_uint_eq(collector->audit.lost_events, events);
	for (size_t i = 0; i < collector->count; i++) {
		while (want->done_ns < collector->requests[i].done_ns)
			want++;
		/* The rest of a request whose first part was lost looks like a smaller one. */
		if (collector->requests[i].bytes < want->bytes)
			continue;
		ck_assert_uint_eq(collector->requests[i].bytes, want->bytes);
		ck_assert_uint_eq(collector->requests[i].issued_ns, want->issued_ns);
		compared++;
	}
	ck_assert_uint_gt(compared, 3000);
	collector_free(collector);
	workload_free(&workload);
}
END_TEST

START_TEST(a_cut_file_reads_to_its_last_whole_block)
{
	struct workload workload = workload_make(7, 4000, true);
	size_t length = record(&workload);
	size_t block = block_after(block_after(CAPTURE_HEADER_SIZE));
	struct collector *whole = replay(block), *cut = replay(block + 1 + 500 * (size_t)_i);

	ck_assert_uint_lt(block + 5000, length);
	ck_assert_uint_gt(whole->count, 100);
	ck_assert_uint_eq(cut->count, whole->count);
	collector_free(whole);
	collector_free(cut);
	workload_free(&workload);
}
END_TEST

START_TEST(unknown_records_are_skipped)
{
	static const uint8_t future[] = { 0, 99, 3, 1, 2, 3 };
	struct workload workload = workload_make(8, 100, true);
	size_t length = record(&workload);
	uint8_t *block = bytes + (_i ? block_after(CAPTURE_HEADER_SIZE) : CAPTURE_HEADER_SIZE);
	uint8_t *payload = block + BLOCK_HEADER_SIZE;
	uint32_t size = load_le32(block + BLOCK_LENGTH_AT) + (uint32_t)sizeof(future);
	struct collector *collector;

	memmove(payload + sizeof(future), payload, length - (size_t)(payload - bytes));
	memcpy(payload, future, sizeof(future));
	store_le32(block + BLOCK_LENGTH_AT, size);
	store_le32(block + BLOCK_PAYLOAD_CRC_AT, crc32_of(payload, size));
	store_le32(block + BLOCK_HEADER_CRC_AT, crc32_of(block, BLOCK_HEADER_CRC_AT));
	collector = replay(length + sizeof(future));
	workload_assert_paired(&workload, collector->requests, collector->count);
	collector_free(collector);
	workload_free(&workload);
}
END_TEST

START_TEST(a_newer_version_is_refused)
{
	struct error err = { 0 };
	size_t length = record(&(struct workload){ 0 });

	bytes[CAPTURE_MAGIC_SIZE] = CAPTURE_VERSION + 1;
	ck_assert_ptr_null(reopen(length, &err));
	assert_contains(err.text, "use a newer one");
}
END_TEST

TEST_FILE(capture)
{
	tcase_add_loop_test(tests, round_trips, 0, 8);
	tcase_add_loop_test(tests, damage_is_lost_events_and_never_a_false_latency, 0, 8);
	tcase_add_loop_test(tests, a_cut_file_reads_to_its_last_whole_block, 0, 3);
	tcase_add_loop_test(tests, unknown_records_are_skipped, 0, 2);
	tcase_add_test(tests, a_newer_version_is_refused);
}
