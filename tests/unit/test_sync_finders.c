/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which events of writers the kernel is asked for, and what is made of the returns from write(). */
#include "harness.h"
#include "kernel/facts/write_watch.h"
#include "kernel/tracefs/filter.h"

static struct facts facts;

static bool observe(struct io_event *event, enum io_event_kind kind)
{
	*event = make_event(kind, facts.now_ns + NS_PER_US, "W", 0, 0, 100);
	event->text = "";
	return facts_observe(&facts, event);
}

static bool pauses_in_same_write(void)
{
	struct io_event event;

	ck_assert(observe(&event, IO_EVENT_DIRTY_PAUSE));
	return event.dirty_pause.same_write;
}

static void return_from_writes(uint32_t count)
{
	struct io_event event;

	while (count--)
		ck_assert(!observe(&event, IO_EVENT_WRITE_EXIT));
}

START_TEST(pauses_are_of_one_write_only_while_returns_would_show)
{
	static const struct fact_finder *const finders[] = { &write_watch_finder, NULL };
	struct trace_info info = { .features = TRACE_DIRTY_PAUSES };
	struct error err = { 0 };

	ck_assert_uint_eq(facts_open(&facts, finders, NULL, &info, &err), 0);
	ck_assert(!pauses_in_same_write());
	ck_assert(!pauses_in_same_write());
	return_from_writes(1);
	ck_assert(!pauses_in_same_write());
	ck_assert(pauses_in_same_write());
	facts_note_loss(&facts, &(struct io_loss){ .until_ns = facts.now_ns });
	ck_assert(!pauses_in_same_write());
	ck_assert(pauses_in_same_write());
	return_from_writes(WATCHED_WRITES_PER_S);
	ck_assert(!pauses_in_same_write());
	ck_assert(!pauses_in_same_write());
	facts_close(&facts);
}

static struct device *add_ext4(struct device_table *table, struct io_dev dev, struct io_dev disk)
{
	struct error err = { 0 };
	struct device *device = device_table_add(table, dev, NULL, &err);

	device_add_extent(device, (struct io_extent){ disk, 2048, 4096 }, &err);
	strcpy(device->fs_type, "ext4");
	assert_no_error(err);
	return device;
}

START_TEST(file_systems_on_other_disks_are_filtered_out)
{
	struct device_table table = { 0 };
	struct filter_spec spec = { .devices = &table };
	char filter[FILTER_SIZE];

	add_ext4(&table, (struct io_dev){ 8, 1 }, (struct io_dev){ 8, 0 });
	filter_build(filter, &spec, IO_EVENT_EXT4_SYNC_ENTER);
	ck_assert_str_eq(filter, "");
	add_ext4(&table, (struct io_dev){ 8, 17 }, (struct io_dev){ 8, 16 })->chosen = true;
	filter_build(filter, &spec, IO_EVENT_COMMIT_END);
	ck_assert_str_eq(filter, "dev != 8388609");
	filter_build(filter, &spec, IO_EVENT_FSYNC_ENTER);
	ck_assert_str_eq(filter, "");
	device_table_free(&table);
}

TEST_FILE(sync_finders)
{
	tcase_add_test(tests, pauses_are_of_one_write_only_while_returns_would_show);
	tcase_add_test(tests, file_systems_on_other_disks_are_filtered_out);
}
