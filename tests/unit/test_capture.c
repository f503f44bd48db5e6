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

struct recording {
	struct capture_writer writer;
	struct outbuf out;
	struct trace_info info;
	struct error err;
};

static struct recording *record_start(void)
{
	static struct recording recording;
	struct trace_info *info = &recording.info;

	*info = (struct trace_info){
		.features = TRACE_TIMES | TRACE_CREATIONS | TRACE_MERGES | TRACE_FRONT_MERGES,
		.has_start = true,
		.start_ns = 5,
		.has_wall_clock = true,
		.wall_offset_ns = UINT64_MAX - 3,
		.host_name = "db1",
	};
	device_add_extent(
		device_table_add(&info->devices, (struct io_dev){ 8, 17 }, "sdb1", &recording.err),
		(struct io_extent){ { 8, 16 }, 2048, 4096 }, &recording.err);
	memcpy(info->devices.devices[0]->mount_point, "/my data", sizeof("/my data"));
	outbuf_init(&recording.out, open(tree_path("whole"), O_RDWR | O_CREAT | O_TRUNC, 0600),
		    "capture");
	capture_writer_init(&recording.writer, &recording.out);
	recording.writer.sink.info = info;
	recording.writer.sink.ops->start(&recording.writer.sink);
	return &recording;
}

static void record_event(struct recording *recording, struct io_event event)
{
	recording->writer.sink.ops->event(&recording->writer.sink, &event);
}

/* Leaves the capture in "bytes", and returns its length. */
static size_t record_finish(struct recording *recording)
{
	ssize_t length;

	recording->writer.sink.ops->finish(&recording->writer.sink, NULL);
	outbuf_finish(&recording->out, &recording->err);
	length = pread(recording->out.fd, bytes, sizeof(bytes), 0);
	assert_no_error(recording->err);
	ck_assert(length > 0 && length < FILE_MAX);
	close(recording->out.fd);
	device_table_free(&recording->info.devices);
	return (size_t)length;
}

static size_t record(const struct workload *workload)
{
	struct recording *recording = record_start();

	for (size_t i = 0; i < workload->event_count; i++)
		record_event(recording, workload->events[i]);
	return record_finish(recording);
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
	ck_assert_str_eq(source->info.host_name, "db1");
	ck_assert_str_eq(device->mount_point, "/my data");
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

static void seal_block(uint8_t *block, uint32_t size)
{
	store_le32(block + BLOCK_LENGTH_AT, size);
	store_le32(block + BLOCK_PAYLOAD_CRC_AT, crc32_of(block + BLOCK_HEADER_SIZE, size));
	store_le32(block + BLOCK_HEADER_CRC_AT, crc32_of(block, BLOCK_HEADER_CRC_AT));
}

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
	seal_block(block, size);
	collector = replay(length + sizeof(future));
	workload_assert_paired(&workload, collector->requests, collector->count);
	collector_free(collector);
	workload_free(&workload);
}
END_TEST

#define SEGMENTS 4
#define SEGMENT_READS 50

/*
 * Segment n starts at n seconds. One read is in flight across each border. sdc comes in the second.
 */
static size_t record_segments(void)
{
	struct recording *recording = record_start();
	struct io_event checkpoint;

	for (uint64_t segment = 0; segment < SEGMENTS; segment++) {
		uint64_t time_ns = segment * NS_PER_S + 100;

		if (segment) {
			io_event_init(&checkpoint, IO_EVENT_CHECKPOINT, segment * NS_PER_S);
			record_event(recording, checkpoint);
			record_event(recording,
				     make_event(IO_EVENT_COMPLETE, time_ns, "R", 0, 8, 0));
		}
		if (segment == 1)
			device_table_add(&recording->info.devices, (struct io_dev){ 8, 32 }, "sdc",
					 &recording->err);
		for (uint64_t i = 1; i <= SEGMENT_READS; i++) {
			record_event(recording,
				     make_event(IO_EVENT_ISSUE, time_ns, "R", 8 * i, 8, 7));
			time_ns += NS_PER_MS;
			record_event(recording,
				     make_event(IO_EVENT_COMPLETE, time_ns, "R", 8 * i, 8, 0));
		}
		record_event(recording, make_event(IO_EVENT_ISSUE, time_ns, "R", 0, 8, 7));
	}
	return record_finish(recording);
}

static size_t segment_at(size_t length, uint32_t index)
{
	const uint8_t *at = bytes;

	while (index--) {
		at = memmem(at + 1, length - (size_t)(at + 1 - bytes), CAPTURE_MAGIC,
			    CAPTURE_MAGIC_SIZE);
		ck_assert_ptr_nonnull(at);
	}
	return (size_t)(at - bytes);
}

/* Returns the new length. */
static size_t drop_segments(size_t length, uint32_t first, uint32_t count)
{
	size_t from = segment_at(length, first), to = segment_at(length, first + count);

	memmove(bytes + from, bytes + to, length - to);
	return length - (to - from);
}

START_TEST(dropping_the_first_segments_is_no_loss)
{
	uint32_t dropped = (uint32_t)_i, left = SEGMENTS - dropped;
	struct error err = { 0 };
	struct source *source = reopen(drop_segments(record_segments(), 0, dropped), &err);
	struct collector *collector;

	assert_no_error(err);
	ck_assert_uint_eq(source->info.start_ns, dropped ? dropped * NS_PER_S : 5);
	ck_assert_ptr_nonnull(device_table_find_name(&source->info.devices, "sdb1"));
	collector = collect_source(source);
	ck_assert_uint_eq(collector->count, left * SEGMENT_READS + left - 1);
	ck_assert_uint_eq(collector->audit.lost_events, 0);
	ck_assert(!collector->audit.loss_uncounted);
	collector_free(collector);
}
END_TEST

START_TEST(dropping_a_later_segment_is_loss)
{
	struct collector *collector = replay(drop_segments(record_segments(), 1, 1));

	ck_assert_uint_eq(collector->audit.lost_events, 2 * SEGMENT_READS + 2);
	ck_assert_uint_eq(collector->count, 3 * SEGMENT_READS + 1);
	collector_free(collector);
}
END_TEST

/* Reads to the end, and keeps the events of one kind. Returns how many there were. */
static size_t read_kind(struct source *source, enum io_event_kind kind, struct io_event *kept,
			size_t most, struct error *err)
{
	enum source_status status = SOURCE_MORE;
	static struct batch batch;
	size_t count = 0;

	while (status != SOURCE_END && status != SOURCE_FAILED) {
		batch.event_count = 0;
		status = source->ops->read(source, &batch, err);
		for (uint32_t i = 0; i < batch.event_count; i++) {
			if (batch.events[i].kind == kind && count++ < most)
				kept[count - 1] = batch.events[i];
		}
	}
	return count;
}

START_TEST(a_device_may_come_late)
{
	struct error err = { 0 };
	struct source *source = reopen(segment_at(record_segments(), 2), &err);

	ck_assert_ptr_null(device_table_find_name(&source->info.devices, "sdc"));
	ck_assert_uint_eq(read_kind(source, IO_EVENT_CHECKPOINT, NULL, 0, &err), 1);
	ck_assert_ptr_nonnull(device_table_find_name(&source->info.devices, "sdc"));
	assert_no_error(err);
	source_close(source);
}
END_TEST

START_TEST(a_cut_capture_cannot_be_joined_to_another)
{
	size_t length = segment_at(record_segments(), 2);
	struct error err = { 0 };
	struct source *source;

	memcpy(bytes + length, bytes, length);
	source = reopen(2 * length, &err);
	read_kind(source, IO_EVENT_ISSUE, NULL, 0, &err);
	assert_contains(err.text, "captures cannot be joined");
	source_close(source);
}
END_TEST

static size_t record_new_tasks(void)
{
	struct recording *recording = record_start();

	for (uint64_t i = 0; i < 3; i++) {
		struct io_event event = make_event(IO_EVENT_NEW_TASK, 10 + i, "", 0, 0, 41);

		event.new_task.child = 900 - i;
		event.new_task.clone_flags = UINT64_MAX << i;
		record_event(recording, event);
		record_event(recording, make_event(IO_EVENT_ISSUE, 10 + i, "R", 8 * i, 8, 7));
	}
	return record_finish(recording);
}

START_TEST(a_kind_that_goes_by_name_round_trips)
{
	struct error err = { 0 };
	struct source *source = reopen(record_new_tasks(), &err);
	struct io_event got[3];

	ck_assert_uint_eq(read_kind(source, IO_EVENT_NEW_TASK, got, 3, &err), 3);
	for (uint64_t i = 0; i < 3; i++) {
		ck_assert_uint_eq(got[i].time_ns, 10 + i);
		ck_assert_uint_eq(got[i].task.tid, 41);
		ck_assert_uint_eq(got[i].new_task.child, 900 - i);
		ck_assert_uint_eq(got[i].new_task.clone_flags, UINT64_MAX << i);
	}
	assert_no_error(err);
	source_close(source);
}
END_TEST

START_TEST(unknown_kinds_are_skipped)
{
	size_t length = record_new_tasks();
	uint8_t *block = bytes + block_after(CAPTURE_HEADER_SIZE);
	char *name = memmem(bytes, length, "task_newtask", strlen("task_newtask"));
	struct collector *collector;

	ck_assert_ptr_nonnull(name);
	*name = 'm';
	seal_block(block, load_le32(block + BLOCK_LENGTH_AT));
	collector = replay(length);
	ck_assert_uint_eq(collector->audit.in_flight, 3);
	ck_assert(!collector->audit.lost_events && !collector->audit.loss_uncounted);
	collector_free(collector);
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
	tcase_add_loop_test(tests, dropping_the_first_segments_is_no_loss, 0, SEGMENTS);
	tcase_add_test(tests, dropping_a_later_segment_is_loss);
	tcase_add_test(tests, a_device_may_come_late);
	tcase_add_test(tests, a_cut_capture_cannot_be_joined_to_another);
	tcase_add_test(tests, a_kind_that_goes_by_name_round_trips);
	tcase_add_test(tests, unknown_kinds_are_skipped);
	tcase_add_test(tests, a_newer_version_is_refused);
}
