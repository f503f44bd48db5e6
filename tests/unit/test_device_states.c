/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What drivers, the kernel's log, dm, md and loop devices tell of a device's condition. */
#include <errno.h>
#include <linux/dm-ioctl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "harness.h"
#include "kernel/facts/drivers.h"
#include "kernel/facts/stack_states.h"
#include "kernel/machine/dm_status.h"
#include "kernel/machine/mountinfo.h"
#include "kernel/tracefs/tracer.h"
#include "tree.h"

#define NONE CONDITION_KINDS

enum {
	SDA,
	SDB,
	SDC,
	NVME,
	MMC
};

static const struct {
	const char *name, *parent;
	struct io_dev dev;
} disks[] = {
	{ "sda", "pci0000:00/0000:00:1f.2/ata1/host0/target0:0:0/0:0:0:0/block", { 8, 0 } },
	{ "sdb", "pci0000:00/0000:00:1f.2/ata10/host10/target10:0:0/10:0:0:0/block", { 8, 16 } },
	{ "sdc",
	  "pci0000:00/0000:00:14.0/usb1/1-5/1-5:1.0/host6/target6:0:0/6:0:0:0/block",
	  { 8, 32 } },
	{ "nvme0n1", "pci0000:00/0000:00:1c.0/0000:01:00.0/nvme/nvme0", { 259, 0 } },
	{ "mmcblk0", "platform/ee100000.sd/mmc_host/mmc0/mmc0:0001/block", { 179, 0 } },
};

static const struct io_dev md0 = { 9, 0 }, volume = { 253, 1 }, loop0 = { 7, 0 };
static char folders[3][256];
static const struct machine machine = { folders[0], folders[1], folders[2] };
static struct trace_info info;
static struct tracer tracer;
static struct facts facts;
static struct batch told;
static int log_fd;

static void set_up(void)
{
	static const char *const names[] = { "sys", "proc", "dev" };
	struct error err = { 0 };
	char target[256];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		snprintf(folders[i], sizeof(folders[i]), "%s", tree_path("%s", names[i]));
	info = (struct trace_info){ .features = TRACE_CONDITIONS | TRACE_KERNEL_LOG };
	for (size_t i = 0; i < ARRAY_SIZE(disks); i++) {
		snprintf(target, sizeof(target), "../devices/%s/%s", disks[i].parent,
			 disks[i].name);
		tree_link(tree_path("sys/block/%s", disks[i].name), target);
		device_add_whole_disk(
			device_table_add(&info.devices, disks[i].dev, disks[i].name, &err),
			disks[i].dev, &err);
	}
	device_table_add(&info.devices, md0, "md0", &err);
	assert_no_error(err);
}

static void tear_down(void)
{
	facts_close(&facts);
	device_table_free(&info.devices);
}

static void start(const struct fact_finder *finder)
{
	struct error err = { 0 };

	facts.tracer = &tracer;
	ck_assert_uint_eq(facts_open(&facts, (const struct fact_finder *[]){ finder, NULL },
				     &machine, &info, &err),
			  0);
}

/* Leaves the conditions that are queued in "told". */
static uint32_t take(void)
{
	told.event_count = 0;
	while (facts_are_queued(&facts)) {
		facts_take(&facts, &told);
		told.event_count -= told.events[told.event_count - 1].kind != IO_EVENT_CONDITION;
	}
	return told.event_count;
}

static uint32_t collect(void)
{
	facts_collect(&facts, facts.now_ns + 150 * NS_PER_MS, false);
	return take();
}

/* The test's time limit ends the wait for an answer that never comes. */
static void await_condition(void)
{
	while (!collect())
		usleep(1000);
}

static void assert_told(struct io_dev dev, enum condition_kind kind, const char *text)
{
	ck_assert_uint_eq(told.event_count, 1);
	ck_assert_uint_eq(told.events->condition.kind, kind);
	ck_assert(io_dev_equal(told.events->dev, dev));
	ck_assert_str_eq(told.events->text, text);
}

/* Like /dev/kmsg, the socket gives one record for each read. It takes the place of the file. */
static void start_log(void)
{
	int ends[2], next;

	tree_write(tree_path("dev/kmsg"), "");
	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends), 0);
	next = dup(ends[0]);
	close(next);
	start(&kernel_log_finder);
	ck_assert_int_eq(dup2(ends[0], next), next);
	close(ends[0]);
	log_fd = ends[1];
}

static void print_to_log(uint32_t priority, const char *message)
{
	char record[512];
	int length =
		snprintf(record, sizeof(record),
			 "%u,812,5140900,-;%s\n SUBSYSTEM=scsi\n DEVICE=+scsi:0:0:0:0 timeout\n",
			 priority, message);

	ck_assert_int_eq(write(log_fd, record, (size_t)length), length);
}

/* clang-format off */
static const struct {
	uint32_t priority;
	const char *message;
	enum condition_kind kind;
	uint32_t disk;
} lines[] = {
	{ 3, "sd 0:0:0:0: timing out command, waited 180s", CONDITION_TIMEOUT, SDA },
	{ 3, "sd 10:0:0:0: [sdb] tag#7 timing out command, waited 180s", CONDITION_TIMEOUT, SDB },
	{ 4, "sd 6:0:0:0: Power-on or device reset occurred", CONDITION_RESET, SDC },
	{ 6, "usb 1-5: reset high-speed USB device number 5 using xhci_hcd", CONDITION_RESET, SDC },
	{ 3, "ata1.00: exception Emask 0x0 SAct 0x4 SErr 0x0 action 0x6 frozen", CONDITION_COMMAND_ERROR, SDA },
	{ 3, "ata1.00: cmd 60/08:10:00:08:00/00:00:00:00:00/40 tag 2 ncq dma 4096 in\\x0a"
	     "         res 40/00:00:00:00:00/00:00:00:00:00/00 Emask 0x4 (timeout)", CONDITION_TIMEOUT, SDA },
	{ 6, "ata10: hard resetting link", CONDITION_RESET, SDB },
	{ 4, "nvme 0000:01:00.0: Cancelling I/O 12 QID 1", CONDITION_RESET, NVME },
	{ 4, "nvme 0000:01:00.0: Aborting I/O 12 QID 1", CONDITION_TIMEOUT, NVME },
	{ 4, "nvme nvme0: I/O 12 QID 1 timeout, aborting", CONDITION_TIMEOUT, NVME },
	{ 4, "nvme nvme0: I/O tag 12 (100c) QID 3 timeout, completion polled", CONDITION_TIMEOUT, NVME },
	{ 4, "nvme nvme0: controller is down; will reset: CSTS=0xffffffff, PCI_STATUS=0x10", CONDITION_RESET, NVME },
	{ 4, "nvme nvme0: resetting controller", CONDITION_RESET, NVME },
	{ 3, "mmc0: Timeout waiting for hardware interrupt.", CONDITION_TIMEOUT, MMC },
	{ 3, "sh_mobile_sdhi ee100000.sd: timeout waiting for hardware interrupt (CMD25)", CONDITION_TIMEOUT, MMC },
	{ 3, "mmc0: Card stuck being busy! __mmc_poll_for_busy", CONDITION_TIMEOUT, MMC },
	{ 3, "mmcblk0: error -84 transferring data, sector 2048, nr 8, cmd response 0x900, card status 0xb00",
	  CONDITION_COMMAND_ERROR, MMC },

	{ 6, "nvme nvme0: Shutdown timeout set to 8 seconds", NONE, 0 },
	{ 3, "pcieport 0000:00:1c.0:    [12] Replay Timer Timeout", NONE, 0 },
	{ 4, "nvme 0000:01:00.0:    [12] Timeout", NONE, 0 },
	{ 4, "nvme nvme1: I/O 12 QID 1 timeout, aborting", NONE, 0 },
	{ 3, "mmc1: Timeout waiting for hardware interrupt.", NONE, 0 },
	{ 6, "usb 1-6: reset full-speed USB device number 3 using xhci_hcd", NONE, 0 },
	{ 6, "ata1: SATA link up 6.0 Gbps (SStatus 133 SControl 300)", NONE, 0 },
	{ 3, "block: timeout", NONE, 0 },
	{ 3, "timeout", NONE, 0 },
	{ 3, "BTRFS error (device ): timeout", NONE, 0 },
	/* A process wrote this one. */
	{ 11, "nvme nvme0: I/O 12 QID 1 timeout, aborting", NONE, 0 },
};
/* clang-format on */

START_TEST(a_line_of_the_log_becomes_a_fact_without_its_text)
{
	start_log();
	print_to_log(lines[_i].priority, lines[_i].message);
	ck_assert_msg(collect() == (lines[_i].kind != NONE), "%s", lines[_i].message);
	if (lines[_i].kind != NONE)
		assert_told(disks[lines[_i].disk].dev, lines[_i].kind, "");
	ck_assert_uint_eq(collect(), 0);
}

/* Returns how many conditions hold in the round after that message. */
static uint32_t lasting_after(const char *message)
{
	print_to_log(6, message);
	collect();
	return collect();
}

START_TEST(btrfs_work_lasts_until_its_own_end)
{
	start_log();
	lasting_after("BTRFS info (device sda): scrub: started on devid 1");
	assert_told(disks[SDA].dev, CONDITION_MAINTENANCE, "scrub");
	lasting_after("BTRFS info (device sda): scrub: started on devid 2");
	lasting_after("BTRFS info (device sdb): scrub: finished on devid 1 with status: 0");
	lasting_after("BTRFS info (device sda): balance: ended with status: 0");
	lasting_after("BTRFS info (device sda): scrub: finished on devid 2 with status: 0");
	assert_told(disks[SDA].dev, CONDITION_MAINTENANCE, "scrub");
	ck_assert_uint_eq(
		lasting_after(
			"BTRFS info (device sda): scrub: not finished on devid 1 with status: -125"),
		0);

	ck_assert_uint_eq(lasting_after("BTRFS info (device sdb): balance: resume skipped"), 0);
	lasting_after("BTRFS info (device sdb state M): balance: resume -dusage=90");
	assert_told(disks[SDB].dev, CONDITION_MAINTENANCE, "balance");
	ck_assert_uint_eq(lasting_after("BTRFS info (device sdb): balance: paused"), 0);
}

START_TEST(without_a_log_the_feature_is_missing)
{
	struct error err = { 0 };

	ck_assert_uint_eq(facts_open(&facts,
				     (const struct fact_finder *[]){ &kernel_log_finder, NULL },
				     &machine, &info, &err),
			  TRACE_KERNEL_LOG);
}

/* "subject" is a name, or NULL for the SCSI device 10:0:0:0. */
static uint32_t complete(enum io_event_kind kind, const char *subject, uint64_t result)
{
	struct io_event event;

	io_event_init(&event, kind, facts.now_ns + NS_PER_MS);
	event.text = subject;
	if (subject) {
		event.command.error = result;
	} else {
		event.scsi.host = 10;
		event.scsi.result = result;
	}
	ck_assert(!facts_observe(&facts, &event));
	return take();
}

static const struct {
	enum io_event_kind event;
	const char *subject;
	uint64_t result;
	enum condition_kind kind;
	uint32_t disk;
} outcomes[] = {
	{ IO_EVENT_SCSI_TIMEOUT, NULL, 0, CONDITION_TIMEOUT, SDB },
	{ IO_EVENT_SCSI_DONE, NULL, 0x30000, CONDITION_TIMEOUT, SDB },
	{ IO_EVENT_SCSI_DONE, NULL, 0x80000, CONDITION_RESET, SDB },
	{ IO_EVENT_SCSI_DONE, NULL, 0x8000002, CONDITION_COMMAND_ERROR, SDB },
	/* Busy, and "task set full". */
	{ IO_EVENT_SCSI_DONE, NULL, 0x08, NONE, 0 },
	{ IO_EVENT_SCSI_DONE, NULL, 0x28, NONE, 0 },
	{ IO_EVENT_NVME_DONE, "nvme0n1", 0x371, CONDITION_RESET, NVME },
	{ IO_EVENT_NVME_DONE, "nvme0n1", 0x4281, CONDITION_COMMAND_ERROR, NVME },
	/* An admin command has no disk. */
	{ IO_EVENT_NVME_DONE, "", 0x4002, NONE, 0 },
	{ IO_EVENT_MMC_DONE, "mmc0", (uint64_t)-ETIMEDOUT, CONDITION_TIMEOUT, MMC },
	{ IO_EVENT_MMC_DONE, "mmc0", (uint32_t)-ETIMEDOUT, CONDITION_TIMEOUT, MMC },
	{ IO_EVENT_MMC_DONE, "mmc0", (uint64_t)-EILSEQ, CONDITION_COMMAND_ERROR, MMC },
	{ IO_EVENT_MMC_DONE, "mmc1", (uint64_t)-ETIMEDOUT, NONE, 0 },
};

START_TEST(a_drivers_outcome_becomes_a_fact)
{
	start(&driver_event_finder);
	ck_assert_uint_eq(complete(outcomes[_i].event, outcomes[_i].subject, outcomes[_i].result),
			  outcomes[_i].kind != NONE);
	if (outcomes[_i].kind != NONE)
		assert_told(disks[outcomes[_i].disk].dev, outcomes[_i].kind, "");
}

START_TEST(a_flood_of_errors_hides_no_reset_and_asks_sysfs_once)
{
	start(&driver_event_finder);
	ck_assert_uint_eq(complete(IO_EVENT_SCSI_DONE, NULL, 2), 1);
	tree_remove(tree_path("sys/block"));
	ck_assert_uint_eq(complete(IO_EVENT_SCSI_DONE, NULL, 2), 0);
	complete(IO_EVENT_SCSI_DONE, NULL, 0x80000);
	assert_told(disks[SDB].dev, CONDITION_RESET, "");
	facts.checkpoints++;
	ck_assert_uint_eq(complete(IO_EVENT_SCSI_TIMEOUT, NULL, 0), 0);
}

static void bio(enum io_event_kind kind, struct io_dev dev)
{
	struct io_event event = make_event(kind, facts.now_ns + NS_PER_MS, "W", 64, 8, 100);

	event.dev = dev;
	event.text = "";
	ck_assert(facts_observe(&facts, &event));
}

static const char *const actions[][2] = {
	{ "check", "md0_resync" },   { "repair", "md0_resync" },   { "resync", "md0_resync" },
	{ "recover", "md0_resync" }, { "reshape", "md0_reshape" },
};

/* A loop device's answer comes after all that were asked before it. */
static uint32_t told_before_an_answer(void)
{
	uint32_t count = collect();

	tree_write(tree_path("sys/dev/block/7:0/loop/backing_file"), "/image\n");
	facts.checkpoints++;
	bio(IO_EVENT_BIO_QUEUE, loop0);
	for (;;) {
		await_condition();
		for (uint32_t i = 0; i < told.event_count; i++, count++) {
			if (told.events[i].condition.kind == CONDITION_LOOP)
				return count;
		}
	}
}

START_TEST(an_arrays_work_is_told_only_while_a_bio_is_slow)
{
	char line[16];

	snprintf(line, sizeof(line), "%s\n", actions[_i][0]);
	tree_write(tree_path("sys/dev/block/9:0/md/sync_action"), line);
	start(&stack_state_finder);
	bio(IO_EVENT_BIO_QUEUE, md0);
	bio(IO_EVENT_BIO_COMPLETE, md0);
	ck_assert_uint_eq(told_before_an_answer(), 0);
	bio(IO_EVENT_BIO_QUEUE, md0);
	await_condition();
	ck_assert_uint_eq(told.events->condition.kind, CONDITION_MAINTENANCE);
	ck_assert_str_eq(told.events->text, actions[_i][0]);
	ck_assert_str_eq(told.events->task.comm, actions[_i][1]);
}

START_TEST(an_idle_array_has_no_condition)
{
	tree_write(tree_path("sys/dev/block/9:0/md/sync_action"), _i ? "frozen\n" : "idle\n");
	start(&stack_state_finder);
	bio(IO_EVENT_BIO_QUEUE, md0);
	ck_assert_uint_eq(told_before_an_answer(), 0);
}

/* Old kernels take the array's lock for any of its attributes. Opening a FIFO waits as long. */
START_TEST(an_array_that_hangs_does_not_stop_the_reader)
{
	tree_write(tree_path("sys/dev/block/9:0/md/level"), "raid1\n");
	ck_assert_int_eq(mkfifo(tree_path("sys/dev/block/9:0/md/sync_action"), 0600), 0);
	tree_write(tree_path("sys/dev/block/253:1/dm/suspended"), "1\n");
	start(&stack_state_finder);
	bio(IO_EVENT_BIO_QUEUE, md0);
	for (int i = 0; i < 1000; i++)
		ck_assert_uint_eq(collect(), 0);
	bio(IO_EVENT_BIO_QUEUE, volume);
	collect();
	assert_told(volume, CONDITION_SUSPENDED, "");
}

static const char mounts[] = "20 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
			     "21 20 8:17 / /srv rw - xfs /dev/sdb1 rw\n"
			     "22 20 8:33 / /media/My\\040Disk rw - vfat /dev/sdc1 rw\n"
			     "23 21 0:30 / /srv/tmp rw - tmpfs tmpfs rw\n"
			     "24 20 8:18 / /srv rw - ext4 /dev/sdb2 rw\n"
			     "25 20 0:31 / /home rw - nfs4 server:/home rw\n"
			     "cut short - \n";

static const struct {
	const char *path;
	struct io_dev dev;
} backing_files[] = {
	{ "/image\n", { 8, 1 } },
	{ "/srv2/image\n", { 8, 1 } },
	{ "/srv/image (deleted)\n", { 8, 18 } },
	{ "/media/My Disk/image\n", { 8, 33 } },
	{ "/srv/tmp/image\n", { 0, 0 } },
	{ "/home/image\n", { 0, 0 } },
	{ "/memfd:image (deleted)\n", { 0, 0 } },
};

START_TEST(a_loop_device_lies_on_the_device_of_its_file)
{
	tree_write(tree_path("proc/self/mountinfo"), mounts);
	tree_write(tree_path("sys/dev/block/7:0/loop/backing_file"), backing_files[_i].path);
	start(&stack_state_finder);
	bio(IO_EVENT_BIO_QUEUE, loop0);
	await_condition();
	assert_told(loop0, CONDITION_LOOP, "");
	ck_assert_uint_eq(told.events->condition.amount, io_dev_to_kernel(backing_files[_i].dev));
	ck_assert_uint_eq(mountinfo_device_of_id(tree_path("proc/self"), 21).minor, 17);
}

/* The device mapper, where 253:1 is the volume and 253:0 what it lies on. */
static const struct mapper {
	const char *target, *status, *pool_status;
	bool is_full;
} * mapper, mappers[] = {
	{ "linear", "", NULL, false },
	{ "snapshot-origin", "", NULL, false },
	{ "thin", "2048 2047", "1 20/512 16/64 - rw discard_passdown queue_if_no_space - 128 ",
	  false },
	{ "thin", "2048 2047",
	  "1 20/512 64/64 - out_of_data_space discard_passdown queue_if_no_space - 128 ", true },
	{ "thin-pool", "1 20/512 64/64 - out_of_data_space no_discard_passdown error_if_no_space ",
	  NULL, true },
};

static void answer_as_mapper(unsigned long command, struct dm_ioctl *header)
{
	char *data = (char *)header + header->data_start;
	struct dm_target_spec spec = { 0 };
	bool is_pool = header->dev == makedev(253, 0);

	/* A table may hold a key, and without that flag a pool commits its metadata. */
	ck_assert_uint_eq(header->flags, DM_NOFLUSH_FLAG);
	header->target_count = 1;
	if ((uint32_t)command == (uint32_t)DM_TABLE_DEPS) {
		memcpy(data, &(uint32_t){ 1 }, sizeof(uint32_t));
		memcpy(data + offsetof(struct dm_target_deps, dev), &(uint64_t){ makedev(253, 0) },
		       sizeof(uint64_t));
		return;
	}
	ck_assert_uint_eq((uint32_t)command, (uint32_t)DM_TABLE_STATUS);
	snprintf(spec.target_type, sizeof(spec.target_type), "%s",
		 is_pool ? "thin-pool" : mapper->target);
	sprintf(mempcpy(data, &spec, sizeof(spec)), "%s",
		is_pool ? mapper->pool_status : mapper->status);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker dictates these names */
long __wrap_syscall(long number, long a, long b, void *c, long d, long e, long f);
long __real_syscall(long number, ...);

long __wrap_syscall(long number, long a, long b, void *c, long d, long e, long f)
{
	if (!mapper || number != SYS_ioctl)
		return __real_syscall(number, a, b, c, d, e, f);
	answer_as_mapper((unsigned long)b, c);
	return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

START_TEST(a_volume_has_its_target_and_is_full_with_its_pool)
{
	struct dm_query query = { .dev_folder = machine.dev, .dev = volume };

	dm_answer(&query);
	ck_assert(!*query.target && !query.is_full);
	mapper = &mappers[_i];
	dm_answer(&query);
	mapper = NULL;
	ck_assert_str_eq(query.target, mappers[_i].target);
	ck_assert_int_eq(query.is_full, mappers[_i].is_full);
}

TEST_FILE(device_states)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_loop_test(tests, a_line_of_the_log_becomes_a_fact_without_its_text, 0,
			    ARRAY_SIZE(lines));
	tcase_add_test(tests, btrfs_work_lasts_until_its_own_end);
	tcase_add_test(tests, without_a_log_the_feature_is_missing);
	tcase_add_loop_test(tests, a_drivers_outcome_becomes_a_fact, 0, ARRAY_SIZE(outcomes));
	tcase_add_test(tests, a_flood_of_errors_hides_no_reset_and_asks_sysfs_once);
	tcase_add_loop_test(tests, an_arrays_work_is_told_only_while_a_bio_is_slow, 0,
			    ARRAY_SIZE(actions));
	tcase_add_loop_test(tests, an_idle_array_has_no_condition, 0, 2);
	tcase_add_test(tests, an_array_that_hangs_does_not_stop_the_reader);
	tcase_add_loop_test(tests, a_loop_device_lies_on_the_device_of_its_file, 0,
			    ARRAY_SIZE(backing_files));
	tcase_add_loop_test(tests, a_volume_has_its_target_and_is_full_with_its_pool, 0,
			    ARRAY_SIZE(mappers));
}
