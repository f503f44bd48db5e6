/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <inttypes.h>
#include <stdio.h>

#include "harness.h"
#include "kernel/machine/diskstats.h"
#include "kernel/machine/survey.h"
#include "tree.h"

static void add(const char *folder, const char *number, const char *file, const char *text)
{
	const char *slash = strrchr(folder, '/');

	if (number)
		tree_write(tree_path("sys/devices/%s/dev", folder), number);
	tree_write(tree_path("sys/devices/%s/%s", folder, file), text);
	tree_link(tree_path("sys/class/block/%s", slash ? slash + 1 : folder),
		  tree_path("sys/devices/%s", folder));
}

static void add_partition(const char *folder, const char *number, const char *start)
{
	add(folder, number, "partition", "1\n");
	tree_write(tree_path("sys/devices/%s/start", folder), start);
	tree_write(tree_path("sys/devices/%s/size", folder), "1000\n");
}

static void build_machine(void)
{
	add("sda", "8:0\n", "mq/0", "");
	add_partition("sda/sda1", "8:1\n", "2048\n");
	add("sdb", "8:16\n", "queue/scheduler", "noop deadline [cfq]\n");
	add("md0", "9:0\n", "slaves/sda1", "");
	tree_write(tree_path("sys/devices/md0/slaves/sdb"), "");
	add("dm-0", "253:0\n", "slaves/md0", "");
	add("dm-1", "253:1\n", "slaves/sdb", "");
	tree_write(tree_path("sys/devices/dm-1/mq/0"), "");
	add("zram0", "252:0\n", "queue/scheduler", "none\n");
	add("nvme0n1", "259:2\n", "size", "9999\n");
	add_partition("nvme0n1/nvme0n1p1", "259:3\n", "64\n");
	add("nvme0c0n1", NULL, "mq/0", "");
	add("nvme0c1n1", NULL, "mq/0", "");
	add("nvme0c0n11", NULL, "mq/0", "");
	tree_write(tree_path("proc/diskstats"), " 259 0 nvme0c0n1 0 0 0 0 0 0 0 0 0 0 0\n"
						" 259 1 nvme0c1n1 0 0 0 0 0 0 0 0 0 0 0\n"
						" 259 9 nvme0c0n11 0 0 0 0 0 0 0 0 0 0 0\n");
}

static const char *const answers[][2] = {
	{ "sda", "8,0 " },
	{ "8:0", "8,0 " },
	{ "8,16", "8,16 " },
	{ "sda1", "8,0@2048-3048 " },
	{ "dm-1", "253,1 " }, /* makes requests itself, as multipath does */
	{ "nvme0n1", "259,0 259,1 " },
	{ "nvme0n1p1", "259,0@64-1064 259,1@64-1064 " },
	{ "zram0", "zram0 makes no block requests" },
	{ "sdz", "there is no block device 'sdz'" },
	{ "8,99", "there is no block device '8,99'" },
	{ "dm-0", "8,0@2048-3048 8,16 " },
	{ "md0", "8,0@2048-3048 8,16 " },
};

START_TEST(resolves)
{
	struct device_table table = { 0 };
	const struct device *device;
	struct error err = { 0 };
	struct machine machine;
	char text[256] = "";

	build_machine();
	machine = (struct machine){ tree_path("sys"), tree_path("proc"), tree_path("dev") };
	sysfs_list_devices(&machine, &table, &err);
	device = sysfs_find(&machine, &table, answers[_i][0], &err);
	for (uint32_t i = 0; device && i < device->extent_count; i++) {
		const struct io_extent *extent = &device->extents[i];

		snprintf(text + strlen(text), 64,
			 extent->first ? "%u,%u@%" PRIu64 "-%" PRIu64 " " : "%u,%u ",
			 extent->disk.major, extent->disk.minor, extent->first, extent->end);
	}
	/* The last two have both slaves, in the order of a directory. */
	if (_i >= 10)
		ck_assert(device && device->stacked);
	if (_i >= 10 && !strcmp(text, "8,16 8,0@2048-3048 "))
		snprintf(text, sizeof(text), "8,0@2048-3048 8,16 ");
	if (device)
		ck_assert_str_eq(text, answers[_i][1]);
	else
		assert_contains(err.text, answers[_i][1]);
	device_table_free(&table);
}
END_TEST

START_TEST(never_selects_device_zero)
{
	struct error err = { 0 }, refusal = { 0 };
	struct device_table table = { 0 };
	const struct device *device;
	struct machine machine;

	build_machine();
	/* As Linux 5.10 has it. */
	tree_write(tree_path("proc/diskstats"), " 0 0 nvme0c0n11 0 0 0 0 0 0 0 0 0 0 0\n"
						" 0 0 nvme0c0n1 0 0 0 0 0 0 0 0 0 0 0\n");
	machine = (struct machine){ tree_path("sys"), tree_path("proc"), tree_path("dev") };
	sysfs_list_devices(&machine, &table, &err);
	ck_assert_ptr_null(device_table_find(&table, (struct io_dev){ 0, 0 }));

	device = sysfs_find(&machine, &table, "nvme0n1p1", &err);
	assert_no_error(err);
	ck_assert_int_eq(sysfs_check_numbers(device, &refusal), -1);
	assert_contains(refusal.text, "hides the numbers of the NVMe paths that nvme0n1p1 uses");

	/* The remedy that it names. */
	device = sysfs_find(&machine, &table, "259,1", &err);
	assert_no_error(err);
	ck_assert_int_eq(sysfs_check_numbers(device, &err), 0);
	ck_assert_uint_eq(device->extent_count, 1);
	ck_assert(io_dev_equal(device->extents[0].disk, (struct io_dev){ 259, 1 }));
	device_table_free(&table);
}
END_TEST

START_TEST(survey_sees_a_name_change_hands)
{
	struct trace_info info = { .light = true };
	struct survey survey = { 0 };
	char sys[4096];
	const struct device *device;
	struct error err = { 0 };
	struct machine machine;

	build_machine();
	tree_write(tree_path("sys/devices/dm-0/dm/name"), "snapshot\n");
	snprintf(sys, sizeof(sys), "%s", tree_path("sys"));
	machine = (struct machine){ sys, sys, sys };
	sysfs_list_devices(&machine, &info.devices, &err);
	survey_update(&survey, &machine, &info, &err);
	device = device_table_find_name(&info.devices, "dm-0");
	ck_assert_uint_eq(device->extent_count, 2);

	tree_remove(tree_path("sys/devices/dm-0/slaves/md0"));
	tree_write(tree_path("sys/devices/dm-0/slaves/sdb"), "");
	tree_write(tree_path("sys/devices/dm-0/dm/name"), "scratch\n");
	tree_write(tree_path("sys/kernel/uevent_seqnum"), "7\n");
	survey_update(&survey, &machine, &info, &err);
	assert_no_error(err);
	ck_assert_str_eq(device->label, "scratch");
	ck_assert_uint_eq(device->extent_count, 1);
	ck_assert(io_dev_equal(device->extents[0].disk, (struct io_dev){ 8, 16 }));
	survey_close(&survey);
	device_table_free(&info.devices);
}
END_TEST

START_TEST(a_disk_that_only_discards_or_flushes_is_not_hung)
{
	struct diskstats stats = { 0 };

	tree_write(tree_path("diskstats"), "8 0 sda 1 0 8 0 20 0 8 0 3 0 0\n"
					   "8 16 sdb 1 0 8 0 20 0 8 0 3 0 0 300 0 8 0\n"
					   "8 32 sdc 1 0 8 0 20 0 8 0 3 0 0 300 0 8 0 4000 0\n");
	diskstats_read_file(&stats, tree_path("diskstats"));
	ck_assert_uint_eq(stats.count, 3);
	ck_assert_uint_eq(stats.rows[0].completed, 21);
	ck_assert_uint_eq(stats.rows[1].completed, 321);
	ck_assert_uint_eq(stats.rows[2].completed, 4321);
	diskstats_free(&stats);
}
END_TEST

TEST_FILE(sysfs)
{
	tcase_add_test(tests, a_disk_that_only_discards_or_flushes_is_not_hung);
	tcase_add_test(tests, survey_sees_a_name_change_hands);
	tcase_add_test(tests, never_selects_device_zero);
	tcase_add_loop_test(tests, resolves, 0, ARRAY_SIZE(answers));
}
