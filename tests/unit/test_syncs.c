/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Calls of fsync and pauses for dirty memory, from their events to what a sink is told. */
#include "harness.h"

#define DISK ((struct io_dev){ 8, 16 })
#define OTHER_DISK ((struct io_dev){ 8, 32 })
#define VOLUME ((struct io_dev){ 253, 0 })
#define assert_ms(ns, ms) ck_assert_uint_eq(ns, NS_PER_MS *(ms))

enum {
	JBD2 = 5,
	ANNA = 100,
	BORIS
};

static struct trace_info info;
static struct selection selection;
static struct pipeline pipeline;
static struct error err;
static struct {
	struct io_sync syncs[8];
	struct io_wait pauses[PAUSED_THREADS_MAX + 1];
	uint32_t sync_count, long_count, pause_count;
} told;

static void on_sync(struct sink *sink, const struct io_sync *sync)
{
	(void)sink;
	ck_assert_uint_lt(told.sync_count, ARRAY_SIZE(told.syncs));
	told.syncs[told.sync_count++] = *sync;
}

static void on_wait(struct sink *sink, const struct io_wait *wait)
{
	(void)sink;
	told.long_count += wait->kind == WAIT_SYNC && wait->state == WAIT_LONG;
	if (wait->kind != WAIT_DIRTY_PAUSE)
		return;
	ck_assert_uint_lt(told.pause_count, ARRAY_SIZE(told.pauses));
	told.pauses[told.pause_count++] = *wait;
}

static void set_up(void)
{
	static const struct sink_ops ops = { .flags = SINK_WAITS,
					     .sync = on_sync,
					     .wait = on_wait };
	static struct sink sink;

	sink = (struct sink){ .ops = &ops };
	info = (struct trace_info){ .features = TRACE_TIMES | TRACE_CREATIONS | TRACE_BIOS |
						TRACE_STACKS | TRACE_SYNCS,
				    .replays_live = true,
				    .has_start = true };
	memset(&told, 0, sizeof(told));
	memset(&pipeline, 0, sizeof(pipeline));
	device_table_add(&info.devices, VOLUME, "dm-0", &err)->stacked = true;
	pipeline_start(&pipeline, &info, &selection, &sink, &err);
}

static void tear_down(void)
{
	pipeline_free(&pipeline);
	device_table_free(&info.devices);
	assert_no_error(err);
}

static void feed(struct io_event event)
{
	static struct batch batch = { .event_count = 1 };

	batch.events[0] = event;
	pipeline_feed(&pipeline, &batch);
}

static struct io_event event_on(struct io_dev dev, uint64_t ms, enum io_event_kind kind,
				uint32_t tid)
{
	struct io_event event = make_event(kind, ms * NS_PER_MS, "WS", 800, 8, tid);

	event.dev = dev;
	event.text = "";
	return event;
}

static void at(uint64_t ms, enum io_event_kind kind, uint32_t tid)
{
	feed(event_on(DISK, ms, kind, tid));
}

static void write_to_disk(uint64_t from_ms, uint64_t to_ms, uint32_t tid)
{
	at(from_ms, IO_EVENT_BIO_QUEUE, tid);
	at(from_ms, IO_EVENT_CREATE, tid);
	at(from_ms, IO_EVENT_ISSUE, tid);
	at(to_ms, IO_EVENT_COMPLETE, 0);
}

static void lose_events_until(uint64_t ms)
{
	struct io_event event;

	io_event_lost(&event, 0, (struct io_loss){ .events = 1, .until_ns = ms * NS_PER_MS });
	feed(event);
}

static void finish_at(uint64_t ms)
{
	at(ms, IO_EVENT_TICK, 0);
	pipeline_finish(&pipeline);
}

static struct io_event sleep_event(uint64_t ms, uint32_t tid, uint64_t held_ms, uint64_t sleep_ms)
{
	struct io_event event = event_on((struct io_dev){ 0 }, ms, IO_EVENT_DIRTY_PAUSE, tid);

	event.text = "8:16";
	event.dirty_pause.held_ms = held_ms;
	event.dirty_pause.sleep_ms = sleep_ms;
	return event;
}

static void sleep_in_same_write(uint64_t ms, uint64_t sleep_ms)
{
	struct io_event event = sleep_event(ms, ANNA, 0, sleep_ms);

	event.dirty_pause.same_write = true;
	feed(event);
}

static void assert_pause(uint32_t index, uint64_t start_ms, uint64_t end_ms)
{
	ck_assert_uint_lt(index, told.pause_count);
	ck_assert(io_dev_equal(told.pauses[index].via, DISK));
	assert_ms(told.pauses[index].span.start_ns, start_ms);
	assert_ms(told.pauses[index].span.end_ns, end_ms);
}

START_TEST(a_call_is_split_into_parts)
{
	at(100, IO_EVENT_FSYNC_ENTER, ANNA);
	at(100, IO_EVENT_EXT4_SYNC_ENTER, ANNA);
	write_to_disk(101, 110, ANNA);
	at(112, IO_EVENT_COMMIT_START, JBD2);
	write_to_disk(113, 130, JBD2);
	at(132, IO_EVENT_COMMIT_END, JBD2);
	at(134, IO_EVENT_EXT4_SYNC_EXIT, ANNA);
	at(135, IO_EVENT_FSYNC_EXIT, ANNA);
	ck_assert_uint_eq(told.sync_count, 1);
	ck_assert_int_eq(told.syncs[0].state, SYNC_RETURNED);
	assert_ms(told.syncs[0].part_ns[SYNC_DATA], 10);
	assert_ms(told.syncs[0].part_ns[SYNC_JOURNAL], 20);
	assert_ms(told.syncs[0].part_ns[SYNC_OTHER], 5);
	assert_ms(io_sync_without_io_ns(&told.syncs[0]), 9);
}

START_TEST(a_running_call_is_told_once_and_at_the_end)
{
	at(100, IO_EVENT_EXT4_SYNC_ENTER, ANNA);
	at(1000, IO_EVENT_TICK, 0);
	ck_assert_uint_eq(told.long_count, 0);
	at(1200, IO_EVENT_TICK, 0);
	finish_at(3100);
	ck_assert_uint_eq(told.long_count, 1);
	ck_assert_uint_eq(told.sync_count, 1);
	ck_assert_int_eq(told.syncs[0].state, SYNC_RUNNING);
	ck_assert(!told.syncs[0].has_parts);
	assert_ms(io_sync_length_ns(&told.syncs[0]), 3000);
}

START_TEST(a_trace_of_entries_alone_has_no_running_call)
{
	info.has_start = false;
	at(100, IO_EVENT_EXT4_SYNC_ENTER, ANNA);
	finish_at(3100);
	ck_assert_uint_eq(told.long_count, 0);
	ck_assert_uint_eq(told.sync_count, 1);
	ck_assert_int_eq(told.syncs[0].state, SYNC_UNTIMED);
}

/* The kernel has no events for the system calls of a 32-bit task. */
START_TEST(without_system_calls_only_ext4_is_timed)
{
	feed(event_on(OTHER_DISK, 100, IO_EVENT_XFS_SYNC, ANNA));
	at(110, IO_EVENT_BTRFS_SYNC, ANNA);
	at(120, IO_EVENT_EXT4_SYNC_ENTER, ANNA);
	at(150, IO_EVENT_EXT4_SYNC_EXIT, ANNA);
	finish_at(3000);
	ck_assert_uint_eq(told.sync_count, 3);
	ck_assert_int_eq(told.syncs[0].state, SYNC_UNTIMED);
	ck_assert(io_dev_equal(told.syncs[0].dev, OTHER_DISK));
	ck_assert_int_eq(told.syncs[1].state, SYNC_UNTIMED);
	ck_assert(!told.syncs[1].has_dev);
	ck_assert_int_eq(told.syncs[2].state, SYNC_RETURNED);
	assert_ms(io_sync_length_ns(&told.syncs[2]), 30);
}

START_TEST(a_call_that_touches_no_device_is_left_out)
{
	at(100, IO_EVENT_FSYNC_ENTER, ANNA);
	at(900, IO_EVENT_FSYNC_EXIT, ANNA);
	ck_assert_uint_eq(told.sync_count, 0);
}

START_TEST(a_call_on_a_stack_has_its_time_in_each_layer)
{
	struct io_event remap = event_on(DISK, 170, IO_EVENT_BIO_REMAP, BORIS);

	remap.remap.from_dev = io_dev_to_kernel(VOLUME);
	remap.remap.from_sector = remap.sector;
	feed(event_on(VOLUME, 100, IO_EVENT_EXT4_SYNC_ENTER, ANNA));
	feed(event_on(VOLUME, 100, IO_EVENT_BIO_QUEUE, ANNA));
	feed(remap);
	write_to_disk(170, 180, BORIS);
	feed(event_on(VOLUME, 180, IO_EVENT_BIO_COMPLETE, 0));
	feed(event_on(VOLUME, 182, IO_EVENT_EXT4_SYNC_EXIT, ANNA));
	ck_assert_uint_eq(told.sync_count, 1);
	assert_ms(told.syncs[0].part_ns[SYNC_DATA], 80);
	ck_assert_uint_eq(told.syncs[0].io.count, 2);
	ck_assert_int_eq(told.syncs[0].io.list[0].where, WHERE_STACK);
	ck_assert(io_dev_equal(told.syncs[0].io.list[0].dev, VOLUME));
	assert_ms(told.syncs[0].io.list[0].ns, 70);
	ck_assert_int_eq(told.syncs[0].io.list[1].where, WHERE_DEVICE);
	ck_assert(io_dev_equal(told.syncs[0].io.list[1].dev, DISK));
	assert_ms(told.syncs[0].io.list[1].ns, 10);
}

static uint32_t sole_caller(struct io_dev dev)
{
	const struct io_task *task =
		syncs_sole_caller(&pipeline.leader->syncs, (struct io_position){ dev, 800, false });

	return task ? task->tid : 0;
}

START_TEST(a_commit_serves_the_only_caller_that_came_before_it)
{
	at(100, IO_EVENT_EXT4_SYNC_ENTER, ANNA);
	at(101, IO_EVENT_COMMIT_START, JBD2);
	ck_assert_uint_eq(sole_caller(DISK), ANNA);
	ck_assert_uint_eq(sole_caller(OTHER_DISK), 0);
	at(102, IO_EVENT_EXT4_SYNC_ENTER, BORIS);
	ck_assert_uint_eq(sole_caller(DISK), 0);
	at(103, IO_EVENT_EXT4_SYNC_EXIT, ANNA);
	ck_assert_uint_eq(sole_caller(DISK), 0);
	at(104, IO_EVENT_COMMIT_END, JBD2);
	ck_assert_uint_eq(sole_caller(DISK), BORIS);
}

START_TEST(no_call_is_timed_across_lost_events)
{
	at(100, IO_EVENT_EXT4_SYNC_ENTER, ANNA);
	lose_events_until(500);
	at(400, IO_EVENT_EXT4_SYNC_ENTER, BORIS);
	at(600, IO_EVENT_EXT4_SYNC_EXIT, ANNA);
	at(600, IO_EVENT_EXT4_SYNC_EXIT, BORIS);
	at(700, IO_EVENT_EXT4_SYNC_ENTER, ANNA);
	at(710, IO_EVENT_EXT4_SYNC_EXIT, ANNA);
	finish_at(3000);
	ck_assert_uint_eq(told.sync_count, 3);
	ck_assert_int_eq(told.syncs[0].state, SYNC_UNTIMED);
	ck_assert_int_eq(told.syncs[1].state, SYNC_UNTIMED);
	assert_ms(io_sync_length_ns(&told.syncs[2]), 10);
}

START_TEST(the_sleeps_of_one_visit_are_one_wait)
{
	feed(sleep_event(1000, ANNA, 0, 200));
	feed(sleep_event(1204, ANNA, 204, 200));
	feed(sleep_event(1408, ANNA, 408, 100));
	feed(sleep_event(1510, ANNA, 4, 40));
	at(2000, IO_EVENT_TICK, 0);
	ck_assert_uint_eq(told.pause_count, 2);
	assert_pause(0, 1000, 1508);
	assert_pause(1, 1506, 1550);
}

START_TEST(the_visits_of_one_write_are_one_wait_unless_it_worked_between_them)
{
	feed(sleep_event(1000, ANNA, 0, 30));
	sleep_in_same_write(1032, 30);
	sleep_in_same_write(1200, 30);
	finish_at(1300);
	ck_assert_uint_eq(told.pause_count, 2);
	assert_pause(0, 1000, 1062);
	assert_pause(1, 1200, 1230);
	ck_assert_int_eq(told.pauses[1].state, WAIT_ENDED);
}

START_TEST(a_pause_ends_with_the_trace_or_at_a_loss)
{
	feed(sleep_event(1000, ANNA, 0, 30));
	at(1030, IO_EVENT_TICK, 0);
	lose_events_until(1040);
	sleep_in_same_write(1050, 200);
	finish_at(1100);
	ck_assert_uint_eq(told.pause_count, 2);
	assert_pause(0, 1000, 1030);
	assert_pause(1, 1050, 1100);
	ck_assert_int_eq(told.pauses[1].state, WAIT_OPEN);
}

START_TEST(credit_and_pauses_for_no_disk_are_left_out)
{
	struct io_event on_nfs = sleep_event(1000, ANNA, 0, 30);

	on_nfs.text = "0:45";
	feed(on_nfs);
	feed(sleep_event(1100, ANNA, 0, (uint64_t)-8));
	feed(sleep_event(1200, ANNA, 0, 0));
	finish_at(2000);
	ck_assert_uint_eq(told.pause_count, 0);
}

START_TEST(every_one_of_too_many_paused_threads_is_told)
{
	for (uint32_t i = 0; i <= PAUSED_THREADS_MAX; i++)
		feed(sleep_event(1000, ANNA + i, 0, 30));
	finish_at(2000);
	ck_assert_uint_eq(told.pause_count, PAUSED_THREADS_MAX + 1);
}

TEST_FILE(syncs)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, a_call_is_split_into_parts);
	tcase_add_test(tests, a_running_call_is_told_once_and_at_the_end);
	tcase_add_test(tests, a_trace_of_entries_alone_has_no_running_call);
	tcase_add_test(tests, without_system_calls_only_ext4_is_timed);
	tcase_add_test(tests, a_call_that_touches_no_device_is_left_out);
	tcase_add_test(tests, a_call_on_a_stack_has_its_time_in_each_layer);
	tcase_add_test(tests, a_commit_serves_the_only_caller_that_came_before_it);
	tcase_add_test(tests, no_call_is_timed_across_lost_events);
	tcase_add_test(tests, the_sleeps_of_one_visit_are_one_wait);
	tcase_add_test(tests, the_visits_of_one_write_are_one_wait_unless_it_worked_between_them);
	tcase_add_test(tests, a_pause_ends_with_the_trace_or_at_a_loss);
	tcase_add_test(tests, credit_and_pauses_for_no_disk_are_left_out);
	tcase_add_test(tests, every_one_of_too_many_paused_threads_is_told);
}
