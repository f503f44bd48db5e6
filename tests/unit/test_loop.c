/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What wakes a run. A wait that should be cut short is long enough to time the test out. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "harness.h"
#include "run/child.h"
#include "run/signals.h"

static const struct source_wait for_ever = { .most_ns = 1000 * NS_PER_S };
static struct loop loop;
static struct error err;
static uint32_t wakes;

static void count_wake(struct loop_handler *handler)
{
	(void)handler;
	wakes++;
}

static void stop_run(struct loop_handler *handler)
{
	count_wake(handler);
	signals_request_stop();
}

static void wait_once(const struct source_wait *wait)
{
	ck_assert_int_eq(loop_wait(&loop, wait, &err), 0);
	assert_no_error(err);
}

static int readable_fd(void)
{
	int ends[2];

	ck_assert_int_eq(pipe(ends), 0);
	ck_assert_int_eq(write(ends[1], "q", 1), 1);
	return ends[0];
}

START_TEST(a_descriptor_wakes_its_handler)
{
	struct loop_handler keys = { .wake = stop_run, .fd = readable_fd(), .events = POLLIN };

	loop_add(&loop, &keys, &err);
	wait_once(&for_ever);
	ck_assert_uint_eq(wakes, 1);
	ck_assert_int_eq(keys.revents, POLLIN);
}

START_TEST(a_time_wakes_its_handler_once)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct loop_handler first = { .wake = count_wake, .fd = -1, .due_ns = now_ns + NS_PER_MS };
	struct loop_handler last = { .wake = stop_run,
				     .fd = -1,
				     .due_ns = now_ns + 20 * NS_PER_MS };

	loop_add(&loop, &first, &err);
	loop_add(&loop, &last, &err);
	wait_once(&for_ever);
	ck_assert_uint_eq(wakes, 2);
	ck_assert_uint_ge(clock_ns(CLOCK_MONOTONIC), now_ns + 20 * NS_PER_MS);
}

START_TEST(a_signal_before_the_wait_wakes_all_its_handlers)
{
	struct loop_handler first = { .wake = count_wake, .fd = -1, .signal = SIGUSR1 };
	struct loop_handler other = { .wake = count_wake, .fd = -1, .signal = SIGUSR2 };
	struct loop_handler last = { .wake = stop_run, .fd = -1, .signal = SIGUSR1 };

	loop_add(&loop, &first, &err);
	loop_add(&loop, &other, &err);
	loop_add(&loop, &last, &err);
	raise(SIGUSR1);
	wait_once(&for_ever);
	ck_assert_uint_eq(wakes, 2);
}

START_TEST(a_source_that_never_sleeps_starves_no_handler)
{
	struct loop_handler keys = { .wake = count_wake, .fd = readable_fd(), .events = POLLIN };

	loop_add(&loop, &keys, &err);
	wait_once(&(struct source_wait){ 0 });
	ck_assert_uint_eq(wakes, 1);
}

START_TEST(a_ready_source_is_read_after_its_pause)
{
	uint64_t began_ns = clock_ns(CLOCK_MONOTONIC);
	struct source_wait wait = for_ever;
	int fd = readable_fd();

	wait.fds = &fd;
	wait.fd_count = 1;
	wait.least_ns = 10 * NS_PER_MS;
	wait.busy = _i;
	wait_once(&wait);
	ck_assert_uint_ge(clock_ns(CLOCK_MONOTONIC) - began_ns, wait.least_ns);
}

static void count_end(struct child *child)
{
	(void)child;
	if (++wakes == 2)
		signals_request_stop();
}

START_TEST(each_child_reports_its_own_end)
{
	char yes[] = "true", no[] = "false";
	struct child passes = { .argv = (char *[]){ yes, NULL }, .on_end = count_end };
	struct child fails = { .argv = (char *[]){ no, NULL }, .on_end = count_end };

	ck_assert_int_eq(child_start(&passes, &loop, &err), 0);
	ck_assert_int_eq(child_start(&fails, &loop, &err), 0);
	wait_once(&for_ever);
	ck_assert(!passes.running && !fails.running);
	ck_assert_int_eq(WEXITSTATUS(passes.status), 0);
	ck_assert_int_eq(WEXITSTATUS(fails.status), 1);
}

TEST_FILE(loop)
{
	tcase_add_test(tests, a_descriptor_wakes_its_handler);
	tcase_add_test(tests, a_time_wakes_its_handler_once);
	tcase_add_test(tests, a_signal_before_the_wait_wakes_all_its_handlers);
	tcase_add_test(tests, a_source_that_never_sleeps_starves_no_handler);
	tcase_add_loop_test(tests, a_ready_source_is_read_after_its_pause, 0, 2);
	tcase_add_test(tests, each_child_reports_its_own_end);
}
