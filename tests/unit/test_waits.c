/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A wait's segments add up to its length, and a sleep has the reason that its stack shows. */
#include <stdio.h>

#include "model/wait/wait.h"
#include "scene.h"
#include "track/wait/waits.h"

#define assert_ms(ns, ms) ck_assert_uint_eq(ns, scene_ns(ms))
#define THREADS 6

enum {
	ANNA = 100,
	BORIS
};

static struct sink sink;
static struct {
	uint64_t lost_ns[WHERE_COUNT];
	uint32_t count, behind_pid;
} told[THREADS];

static void assert_adds_up(const struct io_wait *wait)
{
	uint64_t sum_ns = 0, length_ns = span_length_ns(wait->span);

	for (uint32_t i = 0; i < wait->segments->count; i++)
		sum_ns += wait->segments->list[i].ns;
	if (wait->span.end_ns < wait->span.start_ns || sum_ns != wait->segments->total_ns ||
	    sum_ns > length_ns || wait->counted_ns > length_ns)
		ck_abort_msg(
			"a wait of kind %d and state %d, from %.3f to %.3f ms, has segments of %.3f ms",
			wait->kind, wait->state, (double)wait->span.start_ns / 1e6,
			(double)wait->span.end_ns / 1e6, (double)sum_ns / 1e6);
}

static void on_wait(struct sink *to, const struct io_wait *wait)
{
	__auto_type thread = &told[wait->task->tid - ANNA];

	(void)to;
	assert_adds_up(wait);
	if (wait->state == WAIT_LONG || !wait->is_blocked)
		return;
	io_wait_add_lost(wait, thread->lost_ns);
	thread->behind_pid = io_wait_main_segment(wait).behind_pid;
	thread->count++;
}

static void set_up(void)
{
	static const struct sink_ops ops = { .flags = SINK_WAITS, .wait = on_wait };

	sink = (struct sink){ .ops = &ops };
	memset(told, 0, sizeof(told));
	scene_begin();
	for (uint32_t i = 0; i < THREADS; i++)
		scene_process(ANNA + i, "app", "/app");
}

static uint64_t all_lost_ns(uint32_t tid)
{
	uint64_t sum_ns = 0;

	for (enum where where = 0; where < WHERE_COUNT; where++)
		sum_ns += told[tid - ANNA].lost_ns[where];
	return sum_ns;
}

START_TEST(a_sleep_has_its_request_and_its_wait_for_a_cpu)
{
	scene_request(ANNA, "R", 4, 100, 140);
	scene_sleep(ANNA, SLEEP_IO, 101, 141, 150);
	scene_play(&sink, 1000);
	ck_assert_uint_eq(told[0].count, 1);
	assert_ms(told[0].lost_ns[WHERE_DEVICE], 40);
	assert_ms(told[0].lost_ns[WHERE_CPU], 9);
	assert_ms(all_lost_ns(ANNA), 50);
}

START_TEST(requests_that_overlap_are_lost_once)
{
	scene_request(ANNA, "R", 4, 100, 140);
	scene_request(ANNA, "R", 4, 110, 160);
	scene_request(ANNA, "RA", 4, 120, 900);
	scene_play(&sink, 1000);
	assert_ms(told[0].lost_ns[WHERE_DEVICE], 60);
	assert_ms(all_lost_ns(ANNA), 60);
}

START_TEST(the_io_that_ended_a_sleep_outlasts_the_quick_requests_that_follow_it)
{
	scene_request(BORIS, "W", 4, 100, 400);
	for (uint32_t i = 0; i < 2 * RECENT_IO_MAX; i++)
		scene_request(BORIS, "R", 4, 401 + i * 0.01, 403 + i * 0.01);
	scene_sleep(ANNA, SLEEP_PAGE_WRITEBACK, 100, 400, 405);
	scene_play(&sink, 1000);
	assert_ms(told[0].lost_ns[WHERE_DEVICE], 300);
}
END_TEST

START_TEST(a_lock_is_behind_the_process_that_lets_it_go)
{
	struct io_event *end;

	scene_request(BORIS, "R", 4, 100, 400);
	scene_sleep(BORIS, SLEEP_IO, 100, 400, 400);
	end = scene_sleep(ANNA, SLEEP_INODE_LOCK, 200, 401, 401);
	end->dev = SCENE_DISK;
	end->sleep.waker_tid = end->sleep.waker_pid = BORIS;
	scene_play(&sink, 1000);
	assert_ms(told[0].lost_ns[WHERE_LOCK], 201);
	ck_assert_uint_eq(told[0].behind_pid, BORIS);
	assert_ms(told[1].lost_ns[WHERE_DEVICE], 300);
}

START_TEST(a_sleep_that_is_not_for_storage_is_left_out)
{
	scene_request(BORIS, "R", 4, 100, 400);
	scene_sleep(ANNA, SLEEP_UNRELATED, 100, 400, 400);
	scene_play(&sink, 1000);
	ck_assert_uint_eq(told[0].count, 0);
}

START_TEST(a_sleep_that_goes_on_counts_up_to_the_end)
{
	struct io_event *sleep = scene_add(IO_EVENT_SLEEP, 200, ANNA);

	sleep->dev = SCENE_DISK;
	sleep->sleep.age_ns = scene_ns(100);
	sleep->sleep.state = SLEEP_FROZEN;
	scene_play(&sink, 5100);
	assert_ms(told[0].lost_ns[WHERE_FILESYSTEM], 5000);
	assert_ms(all_lost_ns(ANNA), 5000);
}

static double random_ms(void)
{
	return 0.01 * (double)(1 + random_below(random_below(8) ? 2000 : 150000));
}

/* Some requests, and a sleep for any reason that anybody may end. Returns when it runs again. */
static double act_at_random(uint32_t tid, double ms)
{
	static const char *const types[] = { "R", "RA", "W", "WS", "D" };
	double woken_ms = ms + random_ms(), ran_ms = woken_ms + (random_below(4) ? 0 : random_ms());
	struct io_event *end;

	for (uint64_t left = random_below(3); left; left--)
		scene_request(tid, types[random_below(ARRAY_SIZE(types))], 4, ms,
			      random_below(2) ? woken_ms : ms + random_ms());
	end = scene_sleep(tid, (enum sleep_reason)random_below(SLEEP_REASONS), ms, woken_ms,
			  ran_ms);
	if (random_below(2))
		end->sleep.waker_tid = end->sleep.waker_pid = ANNA + random_below(THREADS);
	if (random_below(2))
		end->dev = SCENE_DISK;
	return ran_ms + 0.01;
}

START_TEST(any_wait_adds_up_and_no_thread_loses_more_than_the_time_that_passed)
{
	const double end_ms = 20000;

	random_seed((uint64_t)_i);
	for (uint32_t tid = ANNA; tid < ANNA + THREADS; tid++) {
		for (double ms = 1; ms < end_ms;) {
			bool syncs = !random_below(4);

			if (syncs)
				scene_add(IO_EVENT_EXT4_SYNC_ENTER, ms, tid)->dev = SCENE_DISK;
			for (uint64_t left = 1 + random_below(3); left; left--)
				ms = act_at_random(tid, ms);
			if (syncs)
				scene_add(IO_EVENT_EXT4_SYNC_EXIT, ms, tid)->dev = SCENE_DISK;
		}
	}
	for (int i = 0; i < _i % 3; i++)
		scene_add(IO_EVENT_SWITCH_STORM, 7000 * (i + 1), 0)->storm.is_on = !i;
	scene_play(&sink, end_ms);
	for (uint32_t tid = ANNA; tid < ANNA + THREADS; tid++) {
		ck_assert_uint_gt(all_lost_ns(tid), scene_ns(end_ms / 4));
		ck_assert_uint_le(all_lost_ns(tid), scene_ns(end_ms));
	}
}

START_TEST(time_that_finds_no_room_is_unknown)
{
	struct wait_segments segments = { 0 };
	struct io_wait wait = { .segments = &segments };
	uint64_t lost_ns[WHERE_COUNT] = { 0 };

	for (uint32_t i = 1; i <= WAIT_SEGMENTS + 2; i++) {
		wait_segments_add(&segments,
				  wait_segment_in(WHERE_DEVICE, (struct io_dev){ 8, i }, i));
		wait.span.end_ns += i;
	}
	assert_adds_up(&wait);
	ck_assert_uint_eq(io_wait_add_lost(&wait, lost_ns), wait.span.end_ns);
	ck_assert_uint_eq(lost_ns[WHERE_UNKNOWN], 1 + 2);
	ck_assert_uint_eq(io_wait_main_segment(&wait).dev.minor, WAIT_SEGMENTS + 2);
}

START_TEST(a_disks_queues_count_together_with_it)
{
	struct wait_segments segments = { 0 };
	struct io_wait wait = { .span.end_ns = 100, .segments = &segments };
	struct wait_segment largest;

	wait_segments_add(&segments, wait_segment_in(WHERE_FILESYSTEM, SCENE_DISK, 40));
	wait_segments_add(&segments, wait_segment_in(WHERE_SCHEDULER, SCENE_DISK, 30));
	wait_segments_add(&segments, wait_segment_in(WHERE_DEVICE, SCENE_DISK, 20));
	largest = io_wait_main_segment(&wait);
	ck_assert(largest.where == WHERE_SCHEDULER && largest.ns == 50);
	wait.span.end_ns = 200;
	largest = io_wait_main_segment(&wait);
	ck_assert(largest.where == WHERE_UNKNOWN && largest.ns == 110);
}

/* From the innermost function out. */
/* clang-format off */
static const struct {
	enum sleep_reason reason;
	const char *functions;
} stacks[] = {
	{ SLEEP_IO, "__iomap_dio_rw iomap_dio_rw ext4_file_read_iter vfs_read ksys_read" },
	{ SLEEP_IO, "__wait_on_buffer.constprop.0 ext4_find_entry walk_component" },
	{ SLEEP_PAGE_READ, "folio_wait_bit_common filemap_fault __do_fault handle_mm_fault" },
	{ SLEEP_PAGE_READ, "sleep_on_page_killable __lock_page_killable do_generic_file_read vfs_read" },
	{ SLEEP_PAGE_READ, "folio_wait_bit_common filemap_fault copy_page_from_iter pipe_write vfs_write" },
	{ SLEEP_PAGE_WRITEBACK, "folio_wait_bit folio_wait_writeback __filemap_fdatawait_range ext4_sync_file" },
	{ SLEEP_TAG, "rq_qos_wait wbt_wait blk_mq_submit_bio ext4_io_submit ext4_sync_file" },
	{ SLEEP_STACK, "wait_barrier raid1_make_request md_handle_request blkdev_direct_IO" },
	{ SLEEP_JOURNAL, "jbd2_log_wait_commit ext4_sync_file do_fsync" },
	{ SLEEP_JOURNAL, "xlog_wait_on_iclog xfs_log_force_seq xfs_file_fsync" },
	{ SLEEP_INODE_LOCK, "rwsem_down_write_slowpath ext4_buffered_write_iter vfs_write" },
	{ SLEEP_INODE_LOCK, "f2fs_file_write_iter vfs_write" },
	{ SLEEP_FILESYSTEM, "ext4_da_get_block_prep generic_perform_write ext4_buffered_write_iter vfs_write" },
	{ SLEEP_GARBAGE_COLLECTION, "f2fs_gc f2fs_balance_fs f2fs_write_begin vfs_write" },
	{ SLEEP_FROZEN, "percpu_rwsem_wait vfs_write ksys_write" },
	{ SLEEP_FROZEN, "__sb_start_write mnt_want_write do_unlinkat" },
	{ SLEEP_NETWORK, "rpc_wait_bit_killable nfs4_do_call_sync vfs_statx" },
	{ SLEEP_DIRTY_PAGES, "balance_dirty_pages generic_perform_write ext4_buffered_write_iter vfs_write" },
	{ SLEEP_SWAP, "folio_wait_bit_common __folio_lock_or_retry do_swap_page handle_mm_fault" },
	{ SLEEP_RECLAIM, "reclaim_throttle shrink_node try_to_free_pages filemap_fault" },
	{ SLEEP_MEMORY_HIGH, "try_to_free_mem_cgroup_pages reclaim_high mem_cgroup_handle_over_high" },
	{ SLEEP_FILESYSTEM, "down xfs_buf_lock xfs_create path_openat" },
	/* Older kernels inline the functions that tell most. */
	{ SLEEP_SWAP, "sleep_on_page_killable wait_on_page_bit_killable __lock_page_or_retry handle_pte_fault handle_mm_fault" },
	{ SLEEP_PAGE_READ, "wait_on_page_bit_killable __lock_page_or_retry filemap_fault __do_fault handle_pte_fault" },
	{ SLEEP_PAGE_READ, "sleep_on_page_killable __lock_page_killable generic_file_aio_read do_sync_read vfs_read" },
	{ SLEEP_PAGE_READ, "io_schedule wait_on_page_bit_killable generic_file_read_iter ext4_file_read_iter" },
	{ SLEEP_IO, "__blockdev_direct_IO ext4_direct_IO generic_file_aio_read do_sync_read vfs_read" },
	{ SLEEP_DIRTY_PAGES, "balance_dirty_pages_ratelimited generic_file_buffered_write ext4_file_write vfs_write" },
	{ SLEEP_INODE_LOCK, "generic_file_aio_write ext4_file_write do_sync_write vfs_write" },
	{ SLEEP_SYNC_ALL, "sleep_on_page wait_on_page_bit filemap_fdatawait_range iterate_bdevs sys_sync" },
	{ SLEEP_UNRELATED, "kernel_clone __do_sys_vfork do_syscall_64" },
	{ SLEEP_UNRELATED, "percpu_rwsem_wait cgroup_can_fork copy_process" },
	{ SLEEP_UNRELATED, "percpu_rwsem_wait cgroup_procs_write kernfs_fop_write_iter vfs_write ksys_write" },
	{ SLEEP_UNRELATED, "msleep i2c_transfer dev_attr_show sysfs_kf_seq_show seq_read_iter vfs_read" },
	{ SLEEP_UNRELATED, "access_remote_vm proc_pid_cmdline_read vfs_read ksys_read" },
	{ SLEEP_UNRELATED, "pipe_write vfs_write ksys_write" },
	{ SLEEP_UNRELATED, "__lock_sock tcp_sendmsg sock_write_iter vfs_write ksys_write" },
	{ SLEEP_UNRELATED, "flush_work n_tty_read tty_read vfs_read ksys_read" },
};
/* clang-format on */

START_TEST(a_stack_shows_the_reason_in_old_and_new_kernels)
{
	static const char *const addresses[] = { "[<0>]", "[<ffffffff8123abcd>]" };

	for (size_t form = 0; form < ARRAY_SIZE(addresses); form++) {
		char names[256], *rest = names, text[1024], *end = text;

		snprintf(names, sizeof(names), "%s", stacks[_i].functions);
		for (const char *name; (name = strsep(&rest, " "));)
			end += sprintf(end, "%s %s+0x2c/0x90%s\n", addresses[form], name,
				       form ? " [module]" : "");
		ck_assert_msg(sleep_reason_of_stack(text) == stacks[_i].reason, "%s is %d",
			      stacks[_i].functions, sleep_reason_of_stack(text));
	}
}

START_TEST(too_little_of_a_stack_clears_nothing)
{
	static const char *const texts[] = { "",
					     "0",
					     "[",
					     "[<0>] 0xffffffff8123abcd\n",
					     "rwsem_down_write_slowpath",
					     "percpu_rwsem_wait" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		ck_assert_int_eq(sleep_reason_of_stack(texts[i]), SLEEP_UNKNOWN);
	ck_assert_int_eq(sleep_reason_of_stack("jbd2_log_wait_commit"), SLEEP_JOURNAL);
}

TEST_FILE(waits)
{
	tcase_add_checked_fixture(tests, set_up, scene_free);
	tcase_add_test(tests, a_sleep_has_its_request_and_its_wait_for_a_cpu);
	tcase_add_test(tests, requests_that_overlap_are_lost_once);
	tcase_add_test(tests, the_io_that_ended_a_sleep_outlasts_the_quick_requests_that_follow_it);
	tcase_add_test(tests, a_lock_is_behind_the_process_that_lets_it_go);
	tcase_add_test(tests, a_sleep_that_is_not_for_storage_is_left_out);
	tcase_add_test(tests, a_sleep_that_goes_on_counts_up_to_the_end);
	tcase_add_loop_test(
		tests, any_wait_adds_up_and_no_thread_loses_more_than_the_time_that_passed, 0, 24);
	tcase_add_test(tests, time_that_finds_no_room_is_unknown);
	tcase_add_test(tests, a_disks_queues_count_together_with_it);
	tcase_add_loop_test(tests, a_stack_shows_the_reason_in_old_and_new_kernels, 0,
			    ARRAY_SIZE(stacks));
	tcase_add_test(tests, too_little_of_a_stack_clears_nothing);
}
