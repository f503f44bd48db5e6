/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdio.h>

#include "diagnose/limits.h"
#include "harness.h"
#include "kernel/facts/cgroup_limits.h"
#include "track/wait/throttle_waits.h"
#include "tree.h"

#define SAMPLE_NS (500 * NS_PER_MS)

static const struct io_dev disk = { 8, 16 };

static struct machine machine_with(const char *type_and_options)
{
	static char proc[512];
	char line[1024];

	snprintf(proc, sizeof(proc), "%s", tree_path("proc"));
	snprintf(line, sizeof(line), "none %s %s 0 0\n", tree_path("cgroup"), type_and_options);
	tree_write(tree_path("proc/mounts"), line);
	return (struct machine){ .proc = proc };
}

/* Returns the only fact that is queued. */
static const struct io_event *only_fact(struct facts *facts)
{
	static struct batch batch;

	batch.event_count = 0;
	while (facts_are_queued(facts))
		facts_take(facts, &batch);
	ck_assert_uint_eq(batch.event_count, 1);
	return batch.events;
}

static void start_finding(struct facts *facts, const struct machine *machine)
{
	static const struct fact_finder *const finders[] = { &cgroup_limit_finder, NULL };
	static const struct trace_info info = { .features = TRACE_LIMITS | TRACE_THROTTLE_WAITS };
	struct error err = { 0 };

	ck_assert_uint_eq(facts_open(facts, finders, machine, &info, &err), 0);
	facts_restate(facts, 5);
}

START_TEST(a_parents_limit_is_found_with_its_busiest_process)
{
	struct machine machine = machine_with("cgroup2 rw");
	const struct io_event *fact;
	struct facts facts = { 0 };

	tree_write(tree_path("cgroup/free/io.max"), "");
	tree_write(tree_path("cgroup/pod/io.max"), "8:16 rbps=max wbps=max riops=50 wiops=max\n");
	tree_write(tree_path("cgroup/pod/db/cgroup.procs"), "7\n8\n");
	tree_write(tree_path("proc/8/comm"), "post gres\n");
	start_finding(&facts, &machine);
	fact = only_fact(&facts);
	ck_assert_str_eq(fact->text, "/pod");
	ck_assert(io_dev_equal(fact->dev, disk) && fact->limit.kind == LIMIT_READ_IOPS);
	ck_assert_uint_eq(fact->limit.per_second, 50);

	facts_collect(&facts, 6, true);
	for (uint32_t round = 1; round <= 2; round++) {
		char text[128];

		snprintf(text, sizeof(text), "8:0 rios=1\n8:16 rbytes=1 rios=%u wios=3\n",
			 round * 9000);
		tree_write(tree_path("cgroup/pod/io.stat"), text);
		snprintf(text, sizeof(text), "read_bytes: %u\n", 900000 + round);
		tree_write(tree_path("proc/7/io"), text);
		snprintf(text, sizeof(text), "read_bytes: %u\n", round * 4096);
		tree_write(tree_path("proc/8/io"), text);
		facts_collect(&facts, 6 + round, true);
		fact = only_fact(&facts);
		ck_assert_uint_eq(fact->limit.used, 9000);
	}
	ck_assert_str_eq(fact->task.comm, "post gres");
	ck_assert_uint_eq(fact->task.pid, 8);
	facts_close(&facts);
}
END_TEST

/* No scan is due so soon after the first, unless this test is held up. */
START_TEST(a_new_limit_is_found_above_a_thread_that_waits)
{
	struct machine machine = machine_with("cgroup2 rw");
	struct facts facts = { 0 };

	tree_write(tree_path("cgroup/pod/db/io.max"), "");
	tree_write(tree_path("proc/8/cgroup"), "1:name=systemd:/\n0::/pod/db\n");
	start_finding(&facts, &machine);
	tree_write(tree_path("cgroup/pod/io.max"), "8:16 riops=50\n");
	facts.slow_ns = 5;
	facts.slow_tid = 8;
	facts_collect(&facts, 6, false);
	ck_assert_str_eq(only_fact(&facts)->text, "/pod");
	facts_close(&facts);
}
END_TEST

START_TEST(blkio_may_share_its_hierarchy)
{
	struct machine machine = machine_with("cgroup rw,blkio,memory");
	struct facts facts = { 0 };

	tree_write(tree_path("proc/8/cgroup"),
		   "3:name=noblkio:/other\n2:blkio,memory:/job\n0::/\n");
	start_finding(&facts, &machine);
	tree_write(tree_path("cgroup/job/blkio.throttle.read_bps_device"), "8:16 4096\n");
	facts.slow_ns = 5;
	facts.slow_tid = 8;
	facts_collect(&facts, 6, false);
	ck_assert_str_eq(only_fact(&facts)->text, "/job");
	facts_close(&facts);
}
END_TEST

START_TEST(idle_devices_may_share_a_line_with_a_busy_one)
{
	static struct batch batch;
	struct machine machine = machine_with("cgroup2 rw");
	const struct io_event *fact;
	struct facts facts = { 0 };
	char text[2048], *end = text;

	tree_write(tree_path("cgroup/pod/io.max"), "7:0 riops=50\n8:16 riops=50\n");
	start_finding(&facts, &machine);
	while (facts_are_queued(&facts))
		facts_take(&facts, &batch);
	facts_collect(&facts, 6, true);
	for (uint32_t minor = 0; minor < 200; minor++)
		end += sprintf(end, "7:%u ", minor);
	sprintf(end, "8:16 rbytes=1 rios=40\n7:200 ");
	tree_write(tree_path("cgroup/pod/io.stat"), text);
	facts_collect(&facts, 7, true);
	fact = only_fact(&facts);
	ck_assert(io_dev_equal(fact->dev, disk));
	ck_assert_uint_eq(fact->limit.used, 40);
	facts_close(&facts);
}
END_TEST

START_TEST(limits_are_not_measured_in_a_cgroup_namespace)
{
	static const struct fact_finder *const finders[] = { &cgroup_limit_finder, NULL };
	static const struct trace_info info = { .features = TRACE_LIMITS };
	struct machine machine = machine_with("cgroup2 rw");
	struct facts facts = { 0 };
	struct error err = { 0 };

	/* Its inode is not that of the initial one. */
	tree_write(tree_path("proc/self/ns/cgroup"), "");
	ck_assert_uint_eq(facts_open(&facts, finders, &machine, &info, &err), TRACE_LIMITS);
	facts_close(&facts);
}
END_TEST

START_TEST(version_1_is_read_too)
{
	static const char *const unset[] = { "read_bps", "read_iops", "write_iops" };
	struct machine machine = machine_with("cgroup rw,blkio");
	const struct io_event *fact;
	struct facts facts = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(unset); i++)
		tree_write(tree_path("cgroup/job/blkio.throttle.%s_device", unset[i]), "");
	ck_assert(!cgroup_limits_exist(&machine));
	tree_write(tree_path("cgroup/job/blkio.throttle.write_bps_device"), "8:16 1048576\n");
	ck_assert(cgroup_limits_exist(&machine));
	start_finding(&facts, &machine);
	ck_assert_uint_eq(only_fact(&facts)->limit.per_second, MIB);
	facts_collect(&facts, 6, true);
	tree_write(tree_path("cgroup/job/blkio.throttle.io_service_bytes"),
		   "8:16 Read 11\n8:16 Write 4096\n8:16 Total 4107\nTotal 4107\n");
	facts_collect(&facts, 7, true);
	fact = only_fact(&facts);
	ck_assert(fact->limit.kind == LIMIT_WRITE_BYTES && fact->limit.version == 1);
	ck_assert_uint_eq(fact->limit.used, 4096);
	facts_close(&facts);
}
END_TEST

/* Eight seconds against 100 read IOPS, with "used" reads in every "nth" sample. */
static void use_limit(struct cgroup_limits *limits, const char *path, uint32_t pid, uint64_t used,
		      uint64_t nth)
{
	struct error err = { 0 };

	for (uint64_t i = nth; i <= 16; i += nth) {
		struct io_event fact = make_event(IO_EVENT_CGROUP_LIMIT,
						  60 * NS_PER_S + i * SAMPLE_NS, "", 0, 0, pid);

		fact.text = path;
		fact.limit.kind = LIMIT_READ_IOPS;
		fact.limit.per_second = 100;
		fact.limit.used = used;
		fact.limit.interval_ns = SAMPLE_NS;
		cgroup_limits_add(limits, &fact, &err);
	}
	assert_no_error(err);
}

START_TEST(only_a_rate_that_sits_at_the_limit_has_reached_it)
{
	struct cgroup_limits limits = { 0 };

	use_limit(&limits, "/held", 7, 49, 1);
	use_limit(&limits, "/busy", 8, 40, 1);
	use_limit(&limits, "/bursts", 9, 50, 2);
	ck_assert_uint_eq(limits.count, 3);
	ck_assert_uint_eq(limits.limits[0].held_ns, 8 * NS_PER_S);
	ck_assert_str_eq(limits.limits[0].victim.comm, "task7");
	ck_assert(!cgroup_limit_was_reached(&limits.limits[1]));
	ck_assert(!cgroup_limit_was_reached(&limits.limits[2]));
	cgroup_limits_free(&limits);
}
END_TEST

/* Thread 7 reads 512 bytes into a block that is 4096 bytes into a partition at sector 2048. */
static void map_for_read(struct throttle_waits *holds, uint64_t flags)
{
	struct io_event step = make_event(IO_EVENT_IOMAP_STEP, 100, "", 0, 0, 7);
	struct io_event mapping = make_event(IO_EVENT_IOMAP, 101, "", 0, 0, 7);
	struct device_table devices = { 0 };
	struct error err = { 0 };

	mapping.dev.minor++;
	device_add_extent(device_table_add(&devices, mapping.dev, "sdb1", &err),
			  (struct io_extent){ disk, 2048, 4096 }, &err);
	step.iomap_step.flags = flags;
	step.iomap_step.position = 8192 + 512;
	mapping.iomap.offset = 8192;
	mapping.iomap.address = 4096;
	mapping.iomap.type = 2;
	throttle_waits_event(holds, &devices, &step, &err);
	throttle_waits_event(holds, &devices, &mapping, &err);
	device_table_free(&devices);
	assert_no_error(err);
}

static bool is_held(struct throttle_waits *holds, const char *comm, uint32_t tid,
		    struct throttle_wait *hold)
{
	struct io_event queued = make_event(IO_EVENT_CREATE, 5000, "R", 2048 + 9, 1, tid);

	io_task_set(&queued.task, tid, tid, comm, strlen(comm));
	return throttle_waits_take(holds, &queued, hold);
}

START_TEST(a_bio_was_held_only_if_the_throttles_worker_queues_it)
{
	const uint64_t direct = 16;
	struct throttle_waits holds = { 0 };
	struct throttle_wait hold;

	map_for_read(&holds, direct);
	ck_assert(is_held(&holds, "kworker/1:2", 30, &hold));
	ck_assert(hold.since_ns == 101 && hold.task.tid == 7);
	ck_assert(!is_held(&holds, "kworker/1:2", 30, &hold));

	map_for_read(&holds, direct);
	ck_assert(!is_held(&holds, "task7", 7, &hold));
	map_for_read(&holds, direct);
	ck_assert(!is_held(&holds, "kworker/u4:1", 31, &hold));
	map_for_read(&holds, 0);
	ck_assert(!is_held(&holds, "kworker/1:2", 30, &hold));
	throttle_waits_free(&holds);
}
END_TEST

/* Its own bio may be among what is lost, and then it would lend its time to a later one. */
START_TEST(a_mapping_from_inside_a_gap_holds_no_bio)
{
	const uint64_t direct = 16;
	struct error err = { 0 };
	struct throttle_waits holds = { 0 };
	struct io_event loss;
	struct throttle_wait hold;

	map_for_read(&holds, direct);
	io_event_lost(&loss, 0, (struct io_loss){ .events = 1, .until_ns = _i ? 200 : 100 });
	throttle_waits_event(&holds, NULL, &loss, &err);
	map_for_read(&holds, direct);
	ck_assert_int_eq(holds.tables && is_held(&holds, "kworker/1:2", 30, &hold), !_i);
	throttle_waits_free(&holds);
}
END_TEST

TEST_FILE(cgroup_limits)
{
	tcase_add_test(tests, a_parents_limit_is_found_with_its_busiest_process);
	tcase_add_test(tests, a_new_limit_is_found_above_a_thread_that_waits);
	tcase_add_test(tests, blkio_may_share_its_hierarchy);
	tcase_add_test(tests, idle_devices_may_share_a_line_with_a_busy_one);
	tcase_add_test(tests, limits_are_not_measured_in_a_cgroup_namespace);
	tcase_add_test(tests, version_1_is_read_too);
	tcase_add_test(tests, only_a_rate_that_sits_at_the_limit_has_reached_it);
	tcase_add_test(tests, a_bio_was_held_only_if_the_throttles_worker_queues_it);
	tcase_add_loop_test(tests, a_mapping_from_inside_a_gap_holds_no_bio, 0, 2);
}
