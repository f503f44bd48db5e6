/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report's findings on simulated disks: token buckets, and disks that are merely slow. */
#include <math.h>
#include <stdlib.h>

#include "harness.h"
#include "report/report.h"

#define EVENTS_MAX 900000
#define DISPATCHER_TID 99
#define MS 1e6
#define SECOND 1e9

struct disk {
	double iops, bytes_per_s; /* 0 for no limit */
	double credit_s;	  /* how much of either may be used at once */
	double refill_ns;	  /* tokens come in steps this far apart; 0 for evenly */
	double latency_ns, noise;
};

struct phase {
	uint32_t tid;
	const char *type;
	double iops, seconds; /* as offered */
	uint32_t depth;
	uint32_t least_kib, most_kib;
};

static struct {
	struct disk disk;
	bool waits_in_queue; /* the kernel holds requests back, so the device sees no wait */
	double now_ns, requests_paid_ns, bytes_paid_ns;
	struct io_event *events; /* not static, or the leak checker scans it after every test */
	size_t count;
} run;

static double jitter(double noise)
{
	return 1 + noise * ((double)random_below(2001) / 1000 - 1);
}

/* Returns when the bucket can pay for the request. */
static double pay(double *paid_ns, double cost_ns, double now_ns)
{
	double when_ns;

	*paid_ns = fmax(*paid_ns, now_ns - run.disk.credit_s * SECOND) + cost_ns;
	when_ns = fmax(*paid_ns, now_ns);
	if (when_ns > now_ns && run.disk.refill_ns > 0)
		when_ns = ceil(when_ns / run.disk.refill_ns) * run.disk.refill_ns;
	return when_ns;
}

static void emit(enum io_event_kind kind, double time_ns, const char *type, uint64_t sector,
		 uint32_t sectors, uint32_t tid)
{
	if (run.count == EVENTS_MAX)
		ck_abort_msg("too many events");
	run.events[run.count++] = make_event(kind, (uint64_t)time_ns, type, sector, sectors, tid);
}

static void offer(struct phase phase)
{
	double end_ns = run.now_ns + phase.seconds * SECOND, done_ns[256] = { 0 };

	for (uint32_t i = 0; run.now_ns < end_ns; i++) {
		uint32_t sectors = 2 * (random_below(2) ? phase.least_kib : phase.most_kib);
		uint64_t sector = 4096 * (uint64_t)run.count;
		double *slot = &done_ns[i % phase.depth], start_ns;

		start_ns = run.now_ns =
			fmax(run.now_ns + SECOND / phase.iops * jitter(run.disk.noise), *slot);
		if (run.disk.iops > 0)
			start_ns = pay(&run.requests_paid_ns, SECOND / run.disk.iops, run.now_ns);
		if (run.disk.bytes_per_s > 0)
			start_ns =
				fmax(start_ns, pay(&run.bytes_paid_ns,
						   sectors * 512.0 * SECOND / run.disk.bytes_per_s,
						   run.now_ns));
		*slot = start_ns + run.disk.latency_ns * jitter(run.disk.noise);
		emit(IO_EVENT_CREATE, run.now_ns, phase.type, sector, sectors, phase.tid);
		emit(IO_EVENT_ISSUE, run.waits_in_queue ? start_ns : run.now_ns, phase.type, sector,
		     sectors, DISPATCHER_TID);
		emit(IO_EVENT_COMPLETE, *slot, phase.type, sector, sectors, 0);
	}
}

static void begin(struct disk disk, int seed)
{
	random_seed((uint64_t)seed);
	if (!run.events)
		run.events = calloc(EVENTS_MAX, sizeof(*run.events));
	ck_assert_ptr_nonnull(run.events);
	run.disk = disk;
	run.waits_in_queue = false;
	run.now_ns = 100 * SECOND;
	run.requests_paid_ns = run.bytes_paid_ns = 0;
	run.count = 0;
}

static int step_of(const struct io_event *event)
{
	return event->kind == IO_EVENT_CREATE ? 0 : event->kind == IO_EVENT_ISSUE ? 1 : 2;
}

static int by_time(const void *a, const void *b)
{
	const struct io_event *first = a, *second = b;

	if (first->time_ns != second->time_ns)
		return first->time_ns < second->time_ns ? -1 : 1;
	return step_of(first) - step_of(second);
}

static struct report report;

static const struct device_summary *diagnose(void)
{
	static const struct trace_info info = { .features = TRACE_TIMES | TRACE_CREATIONS };
	static struct pipeline pipeline;
	static struct selection selection;
	static struct batch batch = { .event_count = 1 };
	static struct error err;

	qsort(run.events, run.count, sizeof(run.events[0]), by_time);
	report_init(&report);
	pipeline_start(&pipeline, &info, &selection, &report.ledger.sink, &err);
	for (size_t i = 0; i < run.count; i++) {
		batch.events[0] = run.events[i];
		pipeline_feed(&pipeline, &batch);
	}
	pipeline_finish(&pipeline);
	assert_no_error(err);
	ck_assert_uint_eq(report.summary.devices[0].requests, run.count / 3);
	ck_assert_uint_eq(report.summary.devices[0].creations_seen, run.count / 3);
	return &report.summary.devices[0];
}

static void assert_near(double got, double want)
{
	ck_assert_msg(fabs(got / want - 1) <= 0.03, "%g is not within 3%% of %g", got, want);
}

static void assert_stall_owners(const struct device_summary *device, const char *first,
				const char *second)
{
	const struct stall_summary *stalls = device->stalls.list;

	ck_assert_uint_eq(device->stalls.count, 2);
	ck_assert_str_eq(stalls[0].top.comm, first);
	ck_assert_str_eq(stalls[1].top.comm, second);
}

/* Two floods of different sizes, with quiet before, between and after. */
static void flood_twice(double small_iops, double large_iops, uint32_t depth, uint32_t large_kib)
{
	struct phase quiet = { 1, "R", fmin(large_iops / 10, 200), 3, 4, 4, 4 };

	offer(quiet);
	offer((struct phase){ 2, "R", small_iops, 4, depth, 8, 8 });
	offer(quiet);
	offer((struct phase){ 3, "W", large_iops, 4, depth, large_kib, large_kib });
	offer(quiet);
}

static const struct disk buckets[] = {
	{ 100, 0, 0.1, 0, 2 * MS, 0.1 },	 { 450, 0, 0.1, 0, 0.2 * MS, 0.5 },
	{ 3000, 0, 0.05, 0, 0.7 * MS, 0.9 },	 { 3000, 0, 1, 0, 0.5 * MS, 0.3 },
	{ 1200, 0, 0.2, 100 * MS, 1 * MS, 0.3 }, { 8000, 0, 0.01, 10 * MS, 0.1 * MS, 0.6 },
};

static void assert_hardware_is_not_blamed(void)
{
	const struct diagnosis *diagnosis = &report.summary.diagnosis;

	for (uint32_t i = 0; i < diagnosis->count; i++)
		ck_assert_msg(diagnosis->faults[i].action != ACTION_CHECK_HARDWARE, "%s",
			      diagnosis->faults[i].text.text);
}

START_TEST(finds_an_iops_ceiling)
{
	const struct device_summary *device;

	begin(buckets[_i / 2], _i);
	run.waits_in_queue = _i % 2;
	flood_twice(2 * run.disk.iops, 2 * run.disk.iops, run.disk.iops > 1000 ? 256 : 32, 64);
	device = diagnose();
	ck_assert_int_eq(device->ceilings[0].kind, CEILING_IOPS);
	assert_near(device->ceilings[0].iops, run.disk.iops);
	ck_assert_int_eq(device->ceilings[1].kind, CEILING_NONE);
	ck_assert_double_eq(device->ceilings[0].before_iops, 0);
	assert_stall_owners(device, "task2", "task3");
	assert_hardware_is_not_blamed();
}
END_TEST

START_TEST(finds_a_bandwidth_ceiling)
{
	struct disk disk = buckets[_i];
	const struct device_summary *device;

	disk.bytes_per_s = disk.iops * 8192;
	disk.iops = 0;
	begin(disk, _i);
	flood_twice(2 * buckets[_i].iops, buckets[_i].iops / 2, buckets[_i].iops > 1000 ? 256 : 32,
		    32);
	device = diagnose();
	ck_assert_int_eq(device->ceilings[0].kind, CEILING_BANDWIDTH);
	assert_near(device->ceilings[0].bytes_per_s, disk.bytes_per_s);
	assert_hardware_is_not_blamed();
}
END_TEST

START_TEST(one_size_cannot_tell_but_a_mix_can)
{
	static const enum ceiling_kind kinds[] = { CEILING_EITHER, CEILING_IOPS,
						   CEILING_BANDWIDTH };
	const struct device_summary *device;

	begin((struct disk){ _i < 2 ? 800 : 0, _i < 2 ? 0 : 800 * 34816, 0.1, 0, 0.4 * MS, 0.3 },
	      _i);
	offer((struct phase){ 1, "R", 50, 2, 4, 4, 4 });
	offer((struct phase){ 2, "R", 2000, 6, 64, 4, _i ? 64 : 4 });
	device = diagnose();
	ck_assert_int_eq(device->ceilings[0].kind, kinds[_i]);
	if (_i < 2)
		assert_near(device->ceilings[0].iops, 800);
	else
		assert_near(device->ceilings[0].bytes_per_s, 800 * 34816);
}
END_TEST

START_TEST(a_slow_disk_with_nothing_waiting_is_healthy)
{
	static const double offered[] = { 20, 60, 600, 2000 };
	const struct device_summary *device;

	begin((struct disk){ .latency_ns = 12 * MS, .noise = 0.4 }, _i);
	offer((struct phase){ 1, "R", 20, 1, 64, 4, 4 });
	offer((struct phase){ 1, "R", offered[_i], 20, 64, 4, 64 });
	device = diagnose();
	ck_assert_int_eq(device->ceilings[0].kind, CEILING_NONE);
	ck_assert_int_eq(device->finding, FINDING_HEALTHY);
}
END_TEST

START_TEST(a_disk_that_is_always_slow_is_not_healthy)
{
	begin((struct disk){ .latency_ns = 200 * MS, .noise = 0.2 }, 0);
	offer((struct phase){ 1, "R", 3, 30, 1, 4, 4 });
	ck_assert_int_eq(diagnose()->finding, FINDING_SLOW);
}
END_TEST

START_TEST(a_lasting_slowdown_is_one_long_stall)
{
	const struct device_summary *device;

	begin((struct disk){ .latency_ns = 0.3 * MS, .noise = 0.1 }, 0);
	offer((struct phase){ 1, "R", 1000, 5, 1, 4, 4 });
	run.disk.latency_ns = 40 * MS;
	offer((struct phase){ 2, _i ? "W" : "R", 1000, 30, 1, 4, 4 });
	device = diagnose();
	ck_assert(device->finding == FINDING_STALLS && device->stalls.count == 1);
	assert_near((double)device->stalls.total_ns, 30 * SECOND);
}
END_TEST

START_TEST(slower_service_of_the_same_rate_is_no_ceiling)
{
	begin((struct disk){ .latency_ns = 0.3 * MS, .noise = 0.1 }, 0);
	offer((struct phase){ 1, "R", 1000, 10, 64, 4, 4 });
	run.disk.latency_ns = 15 * MS;
	offer((struct phase){ 1, "R", 1000, 10, 64, 4, 4 });
	ck_assert_int_eq(diagnose()->ceilings[0].kind, CEILING_NONE);
}
END_TEST

START_TEST(slow_writes_beside_free_reads_are_no_ceiling)
{
	begin((struct disk){ .latency_ns = 0.3 * MS, .noise = 0.05 }, 0);
	offer((struct phase){ 1, "R", 100, 20, 4, 4, 4 });
	run.now_ns -= 19 * SECOND;
	run.disk.latency_ns = 300 * MS;
	offer((struct phase){ 2, "W", 1000, 19, 1, 4, 4 });
	ck_assert_int_eq(diagnose()->finding, FINDING_STALLS);
}
END_TEST

START_TEST(large_requests_may_take_longer)
{
	begin((struct disk){ .latency_ns = 0.2 * MS, .noise = 0.1 }, 0);
	offer((struct phase){ 1, "R", 50, 3, 4, 4, 4 });
	run.disk.latency_ns = 5 * MS;
	offer((struct phase){ 1, "R", 400, 10, 64, 1024, 1024 });
	ck_assert_int_eq(diagnose()->finding, FINDING_HEALTHY);
}
END_TEST

START_TEST(finds_a_throttle_that_refills_once_a_second)
{
	begin((struct disk){ 500, 0, 1, SECOND, 0.3 * MS, 0.1 }, 0);
	offer((struct phase){ 1, "R", 20, 2, 4, 4, 4 });
	offer((struct phase){ 2, "R", 50000, 12, 32, 4, 4 });
	assert_near(diagnose()->ceilings[0].iops, 500);
	assert_hardware_is_not_blamed();
}
END_TEST

START_TEST(finds_both_limits_of_a_volume)
{
	const struct ceiling *found, *requests, *bytes;

	begin((struct disk){ 3000, 125 << 20, 0.1, 0, 0.5 * MS, 0.3 }, 0);
	flood_twice(6000, 1000, 128, 256);
	found = diagnose()->ceilings;
	requests = &found[found[0].kind != CEILING_IOPS];
	bytes = &found[found[0].kind == CEILING_IOPS];
	ck_assert_int_eq(requests->kind, CEILING_IOPS);
	ck_assert_int_eq(bytes->kind, CEILING_BANDWIDTH);
	assert_near(requests->iops, 3000);
	assert_near(bytes->bytes_per_s, 125 << 20);
}
END_TEST

/* The large writes alone are as steady in requests as in bytes. */
START_TEST(the_rest_of_the_trace_rules_out_a_kind)
{
	static const enum ceiling_kind kinds[] = { CEILING_EITHER, CEILING_BANDWIDTH,
						   CEILING_IOPS };
	static const struct phase earlier[] = {
		{ 1, "W", 10, 10, 1, 4, 4 },
		{ 1, "W", 60, 10, 1, 4, 4 },
		{ 1, "W", 10, 10, 1, 4096, 4096 },
	};
	const struct ceiling *found;

	begin((struct disk){ _i == 2 ? 40 : 0, _i == 2 ? 0 : 20 << 20, 0.1, 0, MS, 0.2 }, _i);
	offer((struct phase){ 1, "W", 5, 2, 1, 512, 512 });
	offer(earlier[_i]);
	offer((struct phase){ 2, "W", 200, 6, 32, 512, 512 });
	found = diagnose()->ceilings;
	ck_assert_int_eq(found->kind, kinds[_i]);
	assert_near(found->bytes_per_s, 20 << 20);
	ck_assert_int_eq(report.summary.diagnosis.faults[0].why, WHY_LIMIT);
}
END_TEST

/* The small writes go through freely, and each is followed by a flush. */
START_TEST(finds_a_bandwidth_ceiling_beside_an_fsync_load)
{
	static const double fsyncs_per_s[] = { 20, 100, 400 };
	double rate = fsyncs_per_s[_i];
	const struct ceiling *found;

	begin((struct disk){ 0, (20 << 20) - rate * 4096, 0.1, 0, 0.5 * MS, 0.3 }, _i);
	offer((struct phase){ 1, "W", 5, 4, 1, 256, 1024 });
	offer((struct phase){ 1, "W", 200, 8, 16, 256, 1024 });
	run.disk.bytes_per_s = 0;
	run.now_ns = 100 * SECOND;
	offer((struct phase){ 2, "WS", rate, 16, 1, 4, 4 });
	run.now_ns = 100 * SECOND;
	offer((struct phase){ 2, "FF", rate, 16, 1, 0, 0 });
	found = diagnose()->ceilings;
	ck_assert_int_eq(found->kind, CEILING_BANDWIDTH);
	assert_near(found->bytes_per_s, 20 << 20);
}
END_TEST

START_TEST(flushes_do_not_count_towards_a_ceiling)
{
	begin((struct disk){ 200, 0, 0.1, 0, 0.5 * MS, 0.3 }, 0);
	offer((struct phase){ 1, "W", 20, 2, 1, 4, 4 });
	offer((struct phase){ 1, "W", 1000, 6, 16, 4, 4 });
	run.disk.iops = 0;
	run.now_ns = 100 * SECOND;
	offer((struct phase){ 2, "FF", 100, 8, 1, 0, 0 });
	assert_near(diagnose()->ceilings[0].iops, 200);
}
END_TEST

/* On credit the load runs freely, or is held at 600 IOPS; for seconds, or for many minutes. */
START_TEST(describes_a_step_down)
{
	static const struct {
		double offered_iops, credit_s, after_s;
	} runs[] = {
		{ 500, 8, 8 }, { 2000, 8, 8 }, { 2000, 40, 4 }, { 2000, 200, 60 }, { 500, 8, 900 }
	};
	const struct ceiling *found;

	begin((struct disk){ 600, 0, 0.1, 0, 0.3 * MS, 0.3 }, _i);
	offer((struct phase){ 1, "R", 20, 2, 1, 4, 4 });
	offer((struct phase){ 2, "R", runs[_i].offered_iops, runs[_i].credit_s, 16, 4, 4 });
	run.disk.iops = 100;
	offer((struct phase){ 2, "R", runs[_i].offered_iops, runs[_i].after_s, 16, 4, 4 });
	found = diagnose()->ceilings;
	ck_assert_int_eq(found->kind, CEILING_EITHER);
	ck_assert_int_eq(found->doubt, CEILING_EXCEEDED);
	assert_near(found->iops, 100);
	assert_near(found->before_iops, fmin(runs[_i].offered_iops, 600));
	assert_near(found->before_bytes_per_s, 4096 * fmin(runs[_i].offered_iops, 600));
}
END_TEST

START_TEST(a_passing_dip_is_no_step_down)
{
	struct ceiling found[2];
	struct io_dev dev;

	begin((struct disk){ 600, 0, 0.1, 0, 0.3 * MS, 0.3 }, 0);
	offer((struct phase){ 1, "R", 20, 2, 1, 4, 4 });
	for (int i = 0; i < 3; i++) {
		run.disk.iops = i == 1 ? 100 : 600;
		offer((struct phase){ 2, "R", 2000, i == 1 ? 3 : 10, 16, 4, 4 });
	}
	dev = diagnose()->dev;
	ck_assert_int_eq(report.summary.diagnosis.faults[0].why, WHY_SLOWED);
	ceiling_find(&ledger_find_disk(&report.ledger, dev)->profile.backlog, found);
	assert_near(found->iops, 600);
	ck_assert_double_eq(found->before_iops, 0);
}
END_TEST

START_TEST(a_long_hold_stays_in_bounds)
{
	const struct device_summary *device;

	begin((struct disk){ 100, 0, 0.1, 0, MS, 0.2 }, 0);
	offer((struct phase){ 1, "R", 10, 2, 1, 4, 4 });
	for (int i = 0; i < 300; i++) {
		offer((struct phase){ 2, "R", 300, 3, 16, 4, 4 });
		offer((struct phase){ 1, "R", 5, 1.5, 1, 4, 4 });
	}
	device = diagnose();
	assert_near(device->ceilings[0].iops, 100);
	ck_assert_uint_gt(ledger_find_disk(&report.ledger, device->dev)->profile.backlog.thinning,
			  0);
	ck_assert_double_eq_tol((double)device->ceilings[0].held_ns, 850 * SECOND, 80 * SECOND);
	ck_assert_uint_eq(device->stalls.listed, STALLS_KEPT);
	ck_assert_uint_eq(device->stalls.count, 300);
}
END_TEST

START_TEST(sizing_counts_volume_operations)
{
	const struct window_summary *windows;

	begin((struct disk){ .latency_ns = MS }, 0);
	report.ledger.limits = (struct sizing_limits){ 250, _i ? 50 * MIB : 100 * MIB, 256 * KIB };
	offer((struct phase){ 1, "W", 100, 5, 8, 516, 516 });
	windows = diagnose()->sizing.windows;
	ck_assert_uint_eq(windows[2].peak_iops, 300);
	ck_assert_uint_eq(windows[2].peak_bytes_per_s, 51600 * KIB);
	ck_assert_uint_eq(windows[0].above_iops_ns, 5 * NS_PER_S);
	ck_assert_uint_eq(windows[0].above_bandwidth_ns, _i ? 5 * NS_PER_S : 0);
}
END_TEST

TEST_FILE(diagnosis)
{
	tcase_add_loop_test(tests, finds_an_iops_ceiling, 0, 2 * ARRAY_SIZE(buckets));
	tcase_add_loop_test(tests, finds_a_bandwidth_ceiling, 0, ARRAY_SIZE(buckets));
	tcase_add_loop_test(tests, one_size_cannot_tell_but_a_mix_can, 0, 3);
	tcase_add_loop_test(tests, a_slow_disk_with_nothing_waiting_is_healthy, 0, 4);
	tcase_add_test(tests, a_disk_that_is_always_slow_is_not_healthy);
	tcase_add_loop_test(tests, a_lasting_slowdown_is_one_long_stall, 0, 2);
	tcase_add_test(tests, slower_service_of_the_same_rate_is_no_ceiling);
	tcase_add_test(tests, slow_writes_beside_free_reads_are_no_ceiling);
	tcase_add_test(tests, large_requests_may_take_longer);
	tcase_add_test(tests, finds_a_throttle_that_refills_once_a_second);
	tcase_add_test(tests, finds_both_limits_of_a_volume);
	tcase_add_loop_test(tests, the_rest_of_the_trace_rules_out_a_kind, 0, 3);
	tcase_add_loop_test(tests, finds_a_bandwidth_ceiling_beside_an_fsync_load, 0, 3);
	tcase_add_test(tests, flushes_do_not_count_towards_a_ceiling);
	tcase_add_loop_test(tests, describes_a_step_down, 0, 5);
	tcase_add_test(tests, a_passing_dip_is_no_step_down);
	tcase_add_test(tests, a_long_hold_stays_in_bounds);
	tcase_add_loop_test(tests, sizing_counts_volume_operations, 0, 2);
}
