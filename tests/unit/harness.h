/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the unit tests share: random numbers, scratch trees, and a sink that keeps its requests. */
#ifndef BLKSNOOP_TESTS_UNIT_HARNESS_H
#define BLKSNOOP_TESTS_UNIT_HARNESS_H

#include <check.h>

#include "track/pipeline.h"

void harness_register(const char *name, void (*add)(TCase *tests));

/* Opens the function in which a file adds its tests. CK_RUN_CASE=name runs only those. */
#define TEST_FILE(name)                                               \
	static void add_tests(TCase *tests);                          \
	__attribute__((constructor)) static void register_tests(void) \
	{                                                             \
		harness_register(#name, add_tests);                   \
	}                                                             \
	static void add_tests(TCase *tests)

#define assert_contains(text, part) \
	ck_assert_msg(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)
#define assert_no_error(err) ck_assert_msg(!(err).failed, "%s", (err).text)

void random_seed(uint64_t seed);
/* From 0 to limit - 1. */
uint64_t random_below(uint64_t limit);

struct collector {
	struct sink sink;
	struct pipeline pipeline;
	struct selection selection;
	struct error err;
	struct io_request *requests;
	size_t count;
	int64_t depth;
	struct io_audit audit;
};

struct collector *collector_start(const struct trace_info *info);
void collector_feed(struct collector *collector, const struct io_event *events, size_t count);
void collector_finish(struct collector *collector);
/* Does all three for a source, and closes it. */
struct collector *collect_source(struct source *source);
void collector_free(struct collector *collector);

struct io_event make_event(enum io_event_kind kind, uint64_t time_ns, const char *type,
			   uint64_t sector, uint32_t sectors, uint32_t tid);

#endif
