/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The labels of watch's metrics, as cgroups and devices come and go. */
#include <stdio.h>
#include <stdlib.h>

#include "cmd/watch/metrics/exposition.h"
#include "harness.h"
#include "model/cause.h"

static void write_as(struct cgroup_bytes *cgroups, const char *path, uint64_t bytes)
{
	struct io_cause cause = { .cgroup = path };
	struct io_request request = { .type.op = IO_WRITE, .bytes = bytes, .cause = &cause };
	struct error err = { 0 };

	cgroup_bytes_add(cgroups, &request, &err);
	assert_no_error(err);
}

/* What each series shows; 0 if it is absent. */
static uint64_t shown(const struct cgroup_bytes *cgroups, const char *label)
{
	for (uint32_t i = 0; i < CGROUPS_NAMED; i++) {
		if (cgroups->named[i].label && !strcmp(cgroups->named[i].label, label))
			return cgroups->named[i].bytes[IO_WRITE];
	}
	return 0;
}

START_TEST(each_byte_raises_one_cgroup_counter)
{
	enum {
		COUNT = 60,
		ROUNDS = 200
	};
	struct cgroup_bytes cgroups = { 0 };
	uint64_t before[COUNT] = { 0 }, other_before = 0;
	struct error err = { 0 };
	char paths[COUNT][16];

	random_seed(1);
	for (uint32_t round = 0; round < ROUNDS; round++) {
		uint32_t busiest = round / 4;
		uint64_t written = 0, growth;

		for (uint32_t i = 0; i < COUNT; i++) {
			uint64_t bytes = i == busiest ? 100 * MIB : 4096 * random_below(100);

			snprintf(paths[i], sizeof(paths[i]), "/%u", i);
			write_as(&cgroups, paths[i], bytes);
			written += bytes;
		}
		cgroup_bytes_settle(&cgroups, &err);
		ck_assert_uint_ge(shown(&cgroups, paths[busiest]), 100 * MIB);
		ck_assert_uint_ge(cgroups.other[IO_WRITE], other_before);
		growth = cgroups.other[IO_WRITE] - other_before;
		other_before = cgroups.other[IO_WRITE];
		for (uint32_t i = 0; i < COUNT; i++) {
			uint64_t now = shown(&cgroups, paths[i]);

			ck_assert(!now || now >= before[i]);
			growth += now ? now - before[i] : 0;
			before[i] = now;
		}
		/* One that loses its place takes along what it did in its last interval. */
		ck_assert_uint_le(growth, written);
		ck_assert_uint_ge(growth, written - UINT64_C(4096) * 100 * CGROUPS_NAMED);
	}
	cgroup_bytes_free(&cgroups);
}
END_TEST

struct bench {
	struct trace_info info;
	struct error err;
	struct sink sink;
	struct counters counters;
	struct outbuf out;
};

static struct bench *bench_new(void)
{
	struct bench *bench = calloc(1, sizeof(*bench));

	bench->info.features = TRACE_CAUSES;
	bench->sink = (struct sink){ .info = &bench->info, .err = &bench->err };
	bench->counters.sink = &bench->sink;
	return bench;
}

static struct device_counters *use_disk(struct bench *bench, uint32_t minor, const char *name)
{
	struct io_dev dev = { 259, minor };
	struct device_counters *device;

	bench->sink.now_ns += NS_PER_S;
	device_table_update(&bench->info.devices, dev, name, &bench->err);
	device = counters_device(&bench->counters, dev);
	device->is_disk = true;
	return device;
}

static const char *page_of(struct bench *bench)
{
	static const struct ledger ledger;

	counters_settle(&bench->counters, &ledger, &(struct diagnosis){ 0 });
	assert_no_error(bench->err);
	outbuf_init(&bench->out, -1, "memory");
	exposition_write(&bench->out, &(struct exposition){ .counters = &bench->counters });
	outbuf_write(&bench->out, "", 1);
	return bench->out.data;
}

static void bench_free(struct bench *bench)
{
	counters_free(&bench->counters);
	device_table_free(&bench->info.devices);
	free(bench);
}

START_TEST(labels_are_escaped_and_distinct)
{
	struct bench *bench = bench_new();
	struct cgroup_bytes *cgroups = &use_disk(bench, 0, "a\"b")->cgroups;
	const char *page;

	write_as(cgroups, "/\"\n\xc3\xa9\xff", 8192);
	write_as(cgroups, "/\"\n\xc3\xa9\\xff", 4096);
	page = page_of(bench);
	assert_contains(
		page,
		"{device=\"a\\\"b\",cgroup=\"/\\\"\\\\x0a\xc3\xa9\\\\xff\",op=\"write\"} 8192\n");
	assert_contains(page, "cgroup=\"other\",op=\"write\"} 4096\n");
	bench_free(bench);
}
END_TEST

START_TEST(a_name_has_one_series_and_its_own_counts)
{
	struct bench *bench = bench_new();

	use_disk(bench, 0, "nvme0n1")->errors = 5;
	assert_contains(page_of(bench), "errors_total{device=\"nvme0n1\"} 5\n");
	use_disk(bench, 1, "nvme0n1");
	assert_contains(page_of(bench), "errors_total{device=\"nvme0n1\"} 0\n");
	ck_assert_uint_eq(bench->counters.device_count, 1);
	use_disk(bench, 1, "nvme0n1")->errors = 7;
	use_disk(bench, 1, "nvme1n1");
	ck_assert_ptr_null(strstr(page_of(bench), "nvme0n1"));
	use_disk(bench, 1, "nvme1n1");
	assert_contains(page_of(bench), "errors_total{device=\"nvme1n1\"} 0\n");
	bench_free(bench);
}
END_TEST

TEST_FILE(metrics)
{
	tcase_add_test(tests, each_byte_raises_one_cgroup_counter);
	tcase_add_test(tests, labels_are_escaped_and_distinct);
	tcase_add_test(tests, a_name_has_one_series_and_its_own_counts);
}
