/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Setting up and cleaning up on kernels that no package offers any more. */
#include <fcntl.h>

#include "base/file.h"
#include "fake_kernel.h"
#include "harness.h"
#include "kernel/tracefs/tracer_events.h"
#include "tree.h"

#define ISSUE_FILTER "events/block/block_rq_issue/filter"
#define MEMO "events/sched/sched_kthread_stop/filter"

static const struct io_extent whole_sdb = { { 8, 16 }, 0, UINT64_MAX };

static struct source *try_open(struct live_config config, struct error *err)
{
	config.tracer.filter.extents = &whole_sdb;
	config.tracer.filter.extent_count = 1;
	return live_open(&config, &(struct device_table){ 0 }, err);
}

static struct source *must_open(struct live_config config)
{
	struct error err = { 0 };
	struct source *source = try_open(config, &err);

	assert_no_error(err);
	return source;
}

static const char *own(const char *name)
{
	return tree_read(tree_path("%s/%s", fake.instance, name));
}

static const char *top(const char *name)
{
	return tree_read(tree_path("tracing/%s", name));
}

static void assert_refused(struct live_config config, const char *reason)
{
	struct error err = { 0 };

	ck_assert_ptr_null(try_open(config, &err));
	assert_contains(err.text, reason);
	if (fake.instances)
		ck_assert_str_eq(own("tracing_on"), "(none)");
}

static void assert_top_level_restored(void)
{
	ck_assert_str_eq(top("trace_clock"), "local");
	ck_assert_str_eq(top("buffer_size_kb"), "1408");
	ck_assert_str_eq(top("tracing_on"), "1");
	ck_assert_str_eq(top("events/block/block_rq_issue/enable"), "0");
	ck_assert_str_eq(top(ISSUE_FILTER), "none\n");
	ck_assert_str_eq(top(MEMO), "none\n");
}

START_TEST(modern_kernel_gets_a_private_instance)
{
	struct live_config config = (fake = FAKE_MODERN, fake_kernel_build());
	struct source *source;

	config.tracer.filter.has_tid = true;
	config.tracer.filter.tid = 42;
	source = must_open(config);
	ck_assert_str_eq(own("trace_clock"), "mono");
	ck_assert_str_eq(own(ISSUE_FILTER), "(dev == 8388624) && common_pid == 42");
	ck_assert_str_eq(own("events/block/block_rq_complete/filter"), "(dev == 8388624)");
	ck_assert_str_eq(own("events/block/block_getrq/enable"), "0");
	ck_assert_str_eq(top("events/block/block_rq_issue/enable"), "0");
	source_close(source);
	ck_assert_str_eq(own("tracing_on"), "(none)");
}
END_TEST

static const struct {
	const char *release, *symbols;
	bool is_safe;
} bdi_kernels[] = {
	{ "3.10.0-1160.el7.x86_64\n", "ffffffff811d9a40 T bdi_register\n", false },
	{ "4.19.48\n", "0000000000000000 t bdi_dev_name_show\n", false },
	{ "5.5.0\n", NULL, false },
	{ "4.18.0-553.el8\n", "0000000000000000 T _text\n0000000000000000 T bdi_dev_name\n", true },
	{ "5.6.0\n", NULL, true },
	{ "5.10.0-33-amd64\n", NULL, true },
};

START_TEST(no_event_is_enabled_that_would_oops_when_a_disk_goes_away)
{
	static const enum io_event_kind switched[] = { IO_EVENT_WRITEBACK_PAGES,
						       IO_EVENT_WRITEBACK_INODE,
						       IO_EVENT_WRITEBACK_END };
	static struct tracer tracer;
	bool is_safe = bdi_kernels[_i].is_safe;
	struct error err = { 0 };
	struct live_config config;

	fake = FAKE_MODERN;
	fake.writeback_events = true;
	fake.release = bdi_kernels[_i].release;
	config = fake_kernel_build();
	config.tracer.wants = TRACE_CAUSES | TRACE_DIRTY_PAUSES | TRACE_FILES;
	if (bdi_kernels[_i].symbols)
		tree_write(tree_path("proc/kallsyms"), bdi_kernels[_i].symbols);
	tracer_open(&tracer, &config.tracer, &err);
	assert_no_error(err);
	ck_assert_str_eq(own("events/writeback/balance_dirty_pages/enable"), is_safe ? "1" : "0");
	ck_assert_str_eq(own("events/writeback/writeback_dirty_folio/enable"), is_safe ? "1" : "0");
	ck_assert_str_eq(own("events/writeback/writeback_mark_inode_dirty/enable"), "1");
	ck_assert_uint_eq(tracer.features & TRACE_DIRTY_PAUSES, is_safe ? TRACE_DIRTY_PAUSES : 0);
	for (size_t i = 0; i < ARRAY_SIZE(switched); i++)
		ck_assert_int_eq(tracer_switch_event(&tracer, switched[i], true, ""), is_safe);
	tracer_close(&tracer);
}
END_TEST

START_TEST(shedding_pauses_for_the_reader_where_the_kernel_is_slow)
{
	static struct tracer tracer;
	struct error err = { 0 };
	struct live_config config;

	fake = FAKE_MODERN;
	config = fake_kernel_build();
	config.tracer.wants = TRACE_CREATIONS | TRACE_INSERTS;
	tracer_open(&tracer, &config.tracer, &err);
	assert_no_error(err);
	fake.disabling_us = 20000;
	tracer.merge.budget.is_shedding = true;
	tracer_follow_budget(&tracer);
	ck_assert_str_eq(own("events/block/block_rq_insert/enable"), "1");
	while (tracer.kinds_to_switch)
		tracer_go_on_switching(&tracer);
	ck_assert_str_eq(own("events/block/block_getrq/enable"), "0");
	ck_assert_str_eq(own("events/block/block_rq_insert/enable"), "0");
	tracer_close(&tracer);
}
END_TEST

static uint32_t count_inheritable_descriptors(void)
{
	uint32_t count = 0;

	for (int fd = 0; fd < 256; fd++)
		count += !fcntl(fd, F_GETFD);
	return count;
}

START_TEST(no_descriptor_reaches_a_child)
{
	struct live_config config = (fake = FAKE_MODERN, fake_kernel_build());
	uint32_t before = count_inheritable_descriptors();
	struct source *source = must_open(config);

	ck_assert_uint_eq(count_inheritable_descriptors(), before);
	source_close(source);
}
END_TEST

START_TEST(a_run_ends_by_removing_what_others_could_not_beside_it)
{
	struct source *source = must_open((fake = FAKE_MODERN, fake_kernel_build()));

	tree_write(tree_path("tracing/instances/blksnoop-1-a/tracing_on"), "0");
	tree_write(tree_path("tracing/instances/foreign/tracing_on"), "1");
	source_close(source);
	ck_assert_str_eq(top("instances/blksnoop-1-a/tracing_on"), "(none)");
	ck_assert_str_eq(top("instances/foreign/tracing_on"), "1");
}
END_TEST

START_TEST(instances_without_options_still_filter)
{
	struct source *source;

	fake = (struct fake_kernel){ .cpus = 2, .instances = true };
	source = must_open(fake_kernel_build());
	ck_assert_str_eq(own("trace_clock"), "global");
	ck_assert_str_eq(own(ISSUE_FILTER), "(dev == 8388624)");
	/* The run's times are those of that clock, not of ours. */
	ck_assert_uint_eq(div_round(source->info.start_ns, NS_PER_S), 900000);
	source_close(source);
}
END_TEST

START_TEST(shared_filters_are_left_alone)
{
	struct live_config config;
	struct source *source;

	fake = (struct fake_kernel){ .cpus = 2, .instances = true, .shared_filters = true };
	config = fake_kernel_build();
	config.tracer.filter.has_tid = true;
	source = must_open(config);
	ck_assert(!source->info.tasks_filtered);
	ck_assert_str_eq(top(ISSUE_FILTER), "none\n");
	ck_assert_str_eq(top("events/block/block_rq_requeue/filter"), "none\n");
	source_close(source);

	tree_write(tree_path("tracing/" ISSUE_FILTER), "dev == 1");
	assert_refused(config, "another tracer has a filter");
	ck_assert_str_eq(top(ISSUE_FILTER), "dev == 1");
}
END_TEST

START_TEST(top_level_is_borrowed_and_restored)
{
	struct live_config config;
	struct source *source;

	fake = (struct fake_kernel){ .cpus = 1, .narrow = true };
	config = fake_kernel_build();
	source = must_open(config);
	ck_assert_str_eq(top("events/block/block_rq_issue/enable"), "1");
	assert_refused(config, "another blksnoop has it");
	ck_assert_str_eq(top("events/block/block_rq_issue/enable"), "1");
	source_close(source);
	assert_top_level_restored();
}
END_TEST

START_TEST(busy_top_level_is_refused)
{
	static const char *const uses[][2] = {
		{ "current_tracer", "function\n" },
		{ "set_event", "sched:sched_switch\n" },
		{ ISSUE_FILTER, "dev == 1\n" },
		{ "per_cpu/cpu0/stats", "entries: 12\n" },
	};
	struct live_config config = (fake = (struct fake_kernel){ .cpus = 1 }, fake_kernel_build());

	tree_write(tree_path("tracing/%s", uses[_i][0]), uses[_i][1]);
	assert_refused(config, "it is in use");
	ck_assert_str_eq(top(uses[_i][0]), uses[_i][1]);
	ck_assert_str_eq(top("trace_clock"), "[local] global counter");
}
END_TEST

START_TEST(top_level_is_reclaimed_after_a_kill)
{
	struct live_config config = (fake = (struct fake_kernel){ .cpus = 1 }, fake_kernel_build());
	struct error err = { 0 };
	struct tracing_dir tracing;
	struct instance instance;

	ck_assert_int_eq(tracing_dir_open(&tracing, config.tracer.tracing_path, &err), 0);
	instance_create(&instance, tracing.top, &err);
	instance_prepare(&instance, 64, &err);
	instance_enable(&instance, "block", "block_rq_issue", "dev == 1", &err);
	assert_no_error(err);
	ck_assert_str_eq(top(MEMO), "comm == \"blksnoop:1408:1:local\"");
	ck_assert_uint_eq(instance_sweep(tracing.top), 0);
	close_fd(&instance.fd);
	ck_assert_uint_eq(instance_sweep(tracing.top), 1);
	assert_top_level_restored();
	tracing_dir_close(&tracing);
}
END_TEST

START_TEST(the_memo_is_on_no_event_that_we_trace)
{
	enum io_event_kind kind;

	ck_assert(!event_table_find("sched_kthread_stop", strlen("sched_kthread_stop"), &kind));
}
END_TEST

START_TEST(a_refused_filter_or_missing_tracepoint_is_an_error)
{
	fake = FAKE_MODERN;
	fake.refuses_filters = _i;
	fake.lacks_issue_event = !_i;
	assert_refused(fake_kernel_build(),
		       _i ? "(Field not found)" : "no tracepoint block/block_rq_issue");
}
END_TEST

START_TEST(loss_is_counted_and_nothing_pairs_across_it)
{
	const struct io_event events[] = {
		make_event(IO_EVENT_ISSUE, 1000, "R", 8, 8, 1),
		make_event(IO_EVENT_ISSUE, 2000, "R", 16, 8, 1),
		make_event(IO_EVENT_COMPLETE, 9000, "R", 8, 8, 0),
		make_event(IO_EVENT_COMPLETE, 9100, "R", 16, 8, 0),
		make_event(IO_EVENT_ISSUE, 9200, "R", 16, 8, 1),
		make_event(IO_EVENT_COMPLETE, 9300, "R", 16, 8, 0),
	};
	static const uint16_t cpus[] = { 0, 1, 0, 0, 1, 0 };
	struct collector *collector;

	fake = FAKE_MODERN;
	fake.narrow = _i;
	fake.events = events;
	fake.event_cpus = cpus;
	fake.event_count = ARRAY_SIZE(events);
	fake.overruns = 700;
	fake.overrun_before = 2;
	collector = collect_source(must_open(fake_kernel_build()));
	ck_assert_uint_eq(collector->audit.lost_events, 700);
	ck_assert_uint_eq(collector->audit.dropped, 2);
	ck_assert_uint_eq(collector->count, 1);
	ck_assert_uint_eq(collector->requests[0].latency_ns, 100);
	collector_free(collector);
}
END_TEST

START_TEST(loss_without_a_mark_is_found_in_the_statistics)
{
	struct collector *collector;

	fake = (struct fake_kernel){ .cpus = 2, .instances = true, .dropped = 31 };
	collector = collect_source(must_open(fake_kernel_build()));
	ck_assert_uint_eq(collector->audit.lost_events, 31);
	collector_free(collector);
}
END_TEST

START_TEST(buffers_suit_the_machine)
{
	ck_assert_uint_eq(default_buffer_kb(64 * MIB, 1), 1024);
	ck_assert_uint_eq(default_buffer_kb(64 * MIB, 4), 256);
	ck_assert_uint_eq(default_buffer_kb(16384 * MIB, 2), 6144);
	ck_assert_uint_eq(default_buffer_kb(MIB * MIB, 256), 1024);
}
END_TEST

START_TEST(filters_pass_at_least_what_is_selected)
{
	static struct io_extent many[400];
	struct filter_spec spec = { .extents = many, .extent_count = 1, .type_glob = "*R*" };
	char text[FILTER_SIZE];

	many[0] = (struct io_extent){ { 8, 0 }, 100, 200 };
	filter_build(text, &spec, IO_EVENT_COMPLETE);
	ck_assert_str_eq(text,
			 "((dev == 8388608 && (nr_sector == 0 || (sector >= 100 && sector < 200))))"
			 " && (rwbs ~ \"*R*\")");
	/* Too many devices for one filter, and a pattern that old kernels would take literally. */
	spec.extent_count = ARRAY_SIZE(many);
	spec.type_glob = "W*M";
	filter_build(text, &spec, IO_EVENT_ISSUE);
	ck_assert_str_eq(text, "");
}
END_TEST

TEST_FILE(live)
{
	tcase_add_test(tests, modern_kernel_gets_a_private_instance);
	tcase_add_test(tests, shedding_pauses_for_the_reader_where_the_kernel_is_slow);
	tcase_add_loop_test(tests, no_event_is_enabled_that_would_oops_when_a_disk_goes_away, 0,
			    ARRAY_SIZE(bdi_kernels));
	tcase_add_test(tests, no_descriptor_reaches_a_child);
	tcase_add_test(tests, a_run_ends_by_removing_what_others_could_not_beside_it);
	tcase_add_test(tests, instances_without_options_still_filter);
	tcase_add_test(tests, shared_filters_are_left_alone);
	tcase_add_test(tests, top_level_is_borrowed_and_restored);
	tcase_add_loop_test(tests, busy_top_level_is_refused, 0, 4);
	tcase_add_test(tests, top_level_is_reclaimed_after_a_kill);
	tcase_add_test(tests, the_memo_is_on_no_event_that_we_trace);
	tcase_add_loop_test(tests, a_refused_filter_or_missing_tracepoint_is_an_error, 0, 2);
	tcase_add_loop_test(tests, loss_is_counted_and_nothing_pairs_across_it, 0, 2);
	tcase_add_test(tests, loss_without_a_mark_is_found_in_the_statistics);
	tcase_add_test(tests, buffers_suit_the_machine);
	tcase_add_test(tests, filters_pass_at_least_what_is_selected);
}
