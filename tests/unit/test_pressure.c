/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What procfs and both versions of cgroups say of a thread that waits. */
#include <stdio.h>

#include "harness.h"
#include "kernel/machine/thread_query.h"
#include "tree.h"

static char proc[256];
static struct thread_query blank;

/* Thread 7 is in /pod/db. */
static void mount_cgroups(bool version_1)
{
	const char *cgroup = version_1 ?
				     "5:cpuset:/\n4:cpu,cpuacct:/pod/db\n3:memory:/pod/db\n0::/\n" :
				     "0::/pod/db\n";
	char mounts[1024];

	snprintf(proc, sizeof(proc), "%s", tree_path("proc"));
	if (version_1)
		snprintf(mounts, sizeof(mounts),
			 "none %s cgroup2 rw 0 0\nnone %s cgroup rw,cpuset 0 0\n"
			 "none %s cgroup rw,cpu,cpuacct 0 0\nnone %s cgroup rw,memory 0 0\n",
			 tree_path("empty"), tree_path("empty"), tree_path("cgroup"),
			 tree_path("cgroup"));
	else
		snprintf(mounts, sizeof(mounts), "none %s cgroup2 rw 0 0\n", tree_path("cgroup"));
	tree_write(tree_path("proc/mounts"), mounts);
	tree_write(tree_path("proc/7/task/7/cgroup"), cgroup);
	tree_write(tree_path("proc/8/cgroup"), cgroup);
	blank = (struct thread_query){ .proc = proc, .tid = 7 };
	cgroup_mounts_find(&blank.mounts, &(struct machine){ .proc = proc });
}

static struct thread_query ask(enum thread_question question)
{
	struct thread_query query = blank;

	query.question = question;
	query.wants_hog = true;
	thread_answer(&query);
	return query;
}

START_TEST(a_limit_that_was_hit_is_found_just_after_reclaim)
{
	mount_cgroups(false);
	tree_write(tree_path("cgroup/pod/db/memory.current"), "4000000\n");
	tree_write(tree_path("cgroup/pod/db/memory.max"), "8388608\n");
	tree_write(tree_path("cgroup/pod/db/memory.events"),
		   _i ? "low 0\nhigh 0\nmax 31\n" : "low 0\nhigh 0\nmax 0\n");
	ck_assert_uint_eq(ask(THREAD_ASK_MEMORY).limit.amount, _i ? 8388608 : 0);
}
END_TEST

START_TEST(a_full_limit_is_found_with_the_process_that_fills_it)
{
	const char *used = _i ? "memory.usage_in_bytes" : "memory.current";
	const char *most = _i ? "memory.limit_in_bytes" : "memory.high";
	struct thread_query answer;

	mount_cgroups(_i);
	tree_write(tree_path("cgroup/pod/db/%s", used), "66000000\n");
	tree_write(tree_path("cgroup/pod/db/%s", most), _i ? "9223372036854771712\n" : "max\n");
	tree_write(tree_path("cgroup/pod/%s", used), "66000000\n");
	tree_write(tree_path("cgroup/pod/%s", most), "67108864\n");
	tree_write(tree_path("proc/meminfo"), "MemTotal:  1000000 kB\n");
	tree_write(tree_path("proc/7/status"), "Name:\tdb\nVmRSS:\t60000 kB\nRssFile:\t59000 kB\n");
	tree_write(tree_path("proc/8/status"), "Name:\tjob\nVmRSS:\t20000 kB\nVmSwap:\t30000 kB\n");
	tree_write(tree_path("proc/9/status"), "Name:\toutsider\nVmRSS:\t600000 kB\n");
	answer = ask(THREAD_ASK_MEMORY);
	ck_assert_str_eq(answer.limit.cgroup, "/pod");
	ck_assert_uint_eq(answer.limit.amount, 64 * MIB);
	ck_assert(answer.hog.pid == 8 && answer.hog.bytes == 50000 * KIB);

	tree_write(tree_path("cgroup/pod/%s", used), "40000000\n");
	answer = ask(THREAD_ASK_MEMORY);
	ck_assert_str_eq(answer.limit.cgroup, "");
	ck_assert_uint_eq(answer.hog.pid, 9);
}

START_TEST(a_hierarchy_that_is_not_mounted_may_have_a_limit)
{
	mount_cgroups(_i);
	ck_assert(ask(THREAD_ASK_MEMORY).saw_memory_limits);
	ck_assert_str_eq(ask(THREAD_ASK_MEMORY).memory_cgroup, "/pod/db");
	*(_i ? blank.mounts.memory : blank.mounts.unified) = '\0';
	ck_assert(!ask(THREAD_ASK_MEMORY).saw_memory_limits);
	tree_write(tree_path("proc/7/task/7/cgroup"), "0::/\n");
	ck_assert(ask(THREAD_ASK_MEMORY).saw_memory_limits);

	/* The first has a kernel without cgroups, and the second has gone. */
	tree_write(tree_path("proc/9/task/9/status"), "");
	blank.tid = 9;
	ck_assert(ask(THREAD_ASK_MEMORY).saw_memory_limits);
	blank.tid = 10;
	ck_assert(!ask(THREAD_ASK_MEMORY).saw_memory_limits);
}

START_TEST(a_quota_is_a_share_of_a_cpu)
{
	struct thread_query answer;

	mount_cgroups(_i);
	tree_write(tree_path("cgroup/pod/db/cpu.max"), "max 100000\n");
	tree_write(tree_path("cgroup/pod/db/cpu.cfs_quota_us"), "-1\n");
	tree_write(tree_path("cgroup/pod/db/cpu.cfs_period_us"), "100000\n");
	tree_write(tree_path("cgroup/pod/db/cpu.stat"), "nr_periods 0\nnr_throttled 0\n");
	ck_assert_str_eq(ask(THREAD_ASK_CPU_LIMIT).limit.cgroup, "");
	tree_write(tree_path("cgroup/pod/%s", _i ? "cpu.cfs_quota_us" : "cpu.max"),
		   _i ? "5000\n" : "5000 50000\n");
	tree_write(tree_path("cgroup/pod/cpu.cfs_period_us"), "50000\n");
	tree_write(tree_path("cgroup/pod/cpu.stat"), "nr_periods 90\nnr_throttled 41\n");
	answer = ask(THREAD_ASK_CPU_LIMIT);
	ck_assert_str_eq(answer.limit.cgroup, "/pod");
	ck_assert(answer.limit.amount == 10 && answer.limit.throttled == 41);
}

START_TEST(a_sleep_in_a_file_system_has_the_device_of_its_descriptor)
{
	struct thread_query answer;

	mount_cgroups(false);
	ck_assert(!ask(THREAD_ASK_SLEEP).is_asleep);
	tree_write(tree_path("proc/7/task/7/status"), "Name:\tdb\nState:\tD (disk sleep)\n");
	tree_write(tree_path("proc/7/task/7/wchan"), "jbd2_log_wait_commit");
	tree_write(tree_path("proc/7/task/7/syscall"),
		   "74 0x11 0x0 0x0 0x0 0x0 0x0 0x7ffd 0x7f3a\n");
	tree_write(tree_path("proc/7/task/7/fdinfo/17"), "pos:\t0\nflags:\t02\nmnt_id:\t21\n");
	tree_write(tree_path("proc/7/task/7/mountinfo"),
		   "21 20 8:17 / /srv rw - ext4 /dev/sdb1 rw\n");
	answer = ask(THREAD_ASK_SLEEP);
	ck_assert(answer.is_asleep && answer.reason == SLEEP_JOURNAL);
	ck_assert(io_dev_equal(answer.dev, (struct io_dev){ 8, 17 }));

	/* Before Linux 3.15 only its path tells, and not in a chroot. */
	tree_write(tree_path("proc/7/task/7/fdinfo/17"), "pos:\t0\nflags:\t02\n");
	tree_link(tree_path("proc/7/task/7/fd/17"), "/srv/table");
	tree_link(tree_path("proc/7/task/7/root"), _i ? "/jail" : "/");
	ck_assert(io_dev_equal(ask(THREAD_ASK_SLEEP).dev, _i ? (struct io_dev){ 0 } : answer.dev));

	/* AT_FDCWD */
	tree_write(tree_path("proc/7/task/7/syscall"), "257 0xffffff9c 0x7ffd 0x0\n");
	ck_assert_uint_eq(io_dev_key(ask(THREAD_ASK_SLEEP).dev), 0);
}

TEST_FILE(pressure)
{
	tcase_add_loop_test(tests, a_limit_that_was_hit_is_found_just_after_reclaim, 0, 2);
	tcase_add_loop_test(tests, a_full_limit_is_found_with_the_process_that_fills_it, 0, 2);
	tcase_add_loop_test(tests, a_hierarchy_that_is_not_mounted_may_have_a_limit, 0, 2);
	tcase_add_loop_test(tests, a_quota_is_a_share_of_a_cpu, 0, 2);
	tcase_add_loop_test(tests, a_sleep_in_a_file_system_has_the_device_of_its_descriptor, 0, 2);
}
