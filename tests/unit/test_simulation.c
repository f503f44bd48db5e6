/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A simulated disk, spread over the buffers of several CPUs, must come out request for request. */
#include <stdlib.h>

#include "fake_kernel.h"
#include "harness.h"
#include "workload.h"

static void check_through_kernel(struct fake_kernel kernel, uint64_t seed)
{
	struct workload workload = workload_make(seed, 2000, kernel.merge_events);
	uint16_t *cpus = calloc(workload.event_count, sizeof(*cpus));
	struct collector *collector;
	struct live_config config;
	struct error err = { 0 };
	struct source *source;

	ck_assert_ptr_nonnull(cpus);
	for (size_t i = 0; i < workload.event_count; i++)
		cpus[i] = (uint16_t)random_below(kernel.cpus);
	fake = kernel;
	fake.events = workload.events;
	fake.event_cpus = cpus;
	fake.event_count = workload.event_count;
	config = fake_kernel_build();
	config.tracer.wants = TRACE_INSERTS | TRACE_CREATIONS;
	source = live_open(&config, &(struct device_table){ 0 }, &err);
	assert_no_error(err);
	/* These events lack front merges too, although the tree has that tracepoint. */
	if (!kernel.merge_events)
		source->info.features &= ~(uint32_t)TRACE_FRONT_MERGES;
	collector = collect_source(source);

	workload_assert_paired(&workload, collector->requests, collector->count);
	ck_assert_uint_eq(collector->audit.requeues, workload.requeues);
	ck_assert_uint_eq(collector->audit.unmatched + collector->audit.in_flight, 0);
	ck_assert_int_eq(collector->depth, 0);
	collector_free(collector);
	workload_free(&workload);
	free(cpus);
}

START_TEST(modern_kernel_pairs_every_request)
{
	struct fake_kernel kernel = FAKE_MODERN;

	kernel.cpus = 1 + (uint32_t)_i;
	check_through_kernel(kernel, (uint64_t)_i);
}
END_TEST

START_TEST(old_kernel_without_merge_events_pairs_every_request)
{
	check_through_kernel((struct fake_kernel){ .cpus = 4, .narrow = true, .instances = _i % 2 },
			     100 + (uint64_t)_i);
}
END_TEST

START_TEST(many_cpus_merge_in_order)
{
	struct fake_kernel kernel = FAKE_MODERN;

	kernel.cpus = 256;
	check_through_kernel(kernel, 256);
}
END_TEST

TEST_FILE(simulation)
{
	tcase_add_loop_test(tests, modern_kernel_pairs_every_request, 0, 8);
	tcase_add_loop_test(tests, old_kernel_without_merge_events_pairs_every_request, 0, 8);
	tcase_add_test(tests, many_cpus_merge_in_order);
}
