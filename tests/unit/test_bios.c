/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Simulated bios must come out in the right requests, and with the right time in each layer. */
#include <stdlib.h>

#include "harness.h"

/* Each place sees one piece of work after another, at the same sectors. Places overlap in time. */
#define PLACES 16
#define ROUNDS 200
#define ROUND_NS (20 * NS_PER_MS)
#define EVENTS_MAX (PLACES * ROUNDS * 24)
#define PARTITION_START 1000000
#define LEFTOVER_TID 999

static const struct io_dev disk = { 8, 16 }, partition = { 8, 17 }, volume = { 253, 0 };

/* A request, or a bio of the volume, which has no "bios". */
struct outcome {
	uint64_t done_ns, submitted_ns, admission_ns, inside_ns;
	uint32_t tid, bios;
};

static struct io_event events[EVENTS_MAX];
static struct outcome expected[EVENTS_MAX], seen[EVENTS_MAX];
static size_t event_count, expected_count, seen_count;
static uint64_t now_ns, stuck_ns;

static struct io_event *emit(enum io_event_kind kind, uint64_t sector, uint32_t sectors,
			     uint32_t tid)
{
	/* A multiple of PLACES, so that no two events share a time. */
	now_ns += PLACES * (1 + random_below(50000));
	events[event_count] = make_event(kind, now_ns, "W", sector, sectors, tid);
	return &events[event_count++];
}

static struct outcome queue(uint64_t sector, uint32_t sectors, uint32_t tid)
{
	return (struct outcome){ .submitted_ns =
					 emit(IO_EVENT_BIO_QUEUE, sector, sectors, tid)->time_ns,
				 .tid = tid,
				 .bios = 1 };
}

static void create(struct outcome *outcome, uint64_t sector, uint32_t sectors, uint32_t tid)
{
	outcome->admission_ns =
		emit(IO_EVENT_CREATE, sector, sectors, tid)->time_ns - outcome->submitted_ns;
}

static void finish(struct outcome outcome, uint64_t sector, uint32_t sectors)
{
	emit(IO_EVENT_ISSUE, sector, sectors, 1);
	outcome.done_ns = emit(IO_EVENT_COMPLETE, sector, sectors, 0)->time_ns;
	expected[expected_count++] = outcome;
}

static void merge_bios(uint64_t sector, uint32_t tid)
{
	struct outcome request = queue(sector + 8, 8, tid);

	create(&request, sector + 8, 8, tid);
	queue(sector + 16, 8, tid + 1);
	emit(IO_EVENT_BACK_MERGE, sector + 16, 8, tid + 1);
	queue(sector, 8, tid + 2);
	emit(IO_EVENT_FRONT_MERGE, sector, 8, 0);
	request.bios = 3;
	finish(request, sector, 24);
}

/* The request that survives is the younger. */
static void merge_requests(uint64_t sector, uint32_t tid)
{
	struct outcome absorbed = queue(sector + 8, 8, tid), survivor;

	create(&absorbed, sector + 8, 8, tid);
	survivor = queue(sector, 8, tid + 1);
	create(&survivor, sector, 8, tid + 1);
	emit(IO_EVENT_MERGE, sector + 8, 8, tid + 1);
	absorbed.bios = 2;
	finish(absorbed, sector, 16);
}

static void split(uint64_t sector, uint32_t tid)
{
	struct outcome first = queue(sector, 2600, tid), second = first;

	/* As before Linux 4.12. */
	if (random_below(2))
		queue(sector + 2560, 40, tid);
	create(&first, sector, 2560, tid);
	create(&second, sector + 2560, 40, tid);
	finish(second, sector + 2560, 40);
	finish(first, sector, 2560);
}

static void remap(uint64_t to, struct io_dev from, uint64_t from_sector, uint32_t tid)
{
	struct io_event *event = emit(IO_EVENT_BIO_REMAP, to, 8, tid);

	event->remap.from_dev = io_dev_to_kernel(from);
	event->remap.from_sector = from_sector;
}

/* A worker passes the two halves on to a partition, one after the other. */
static void cross_volume(uint64_t sector, uint32_t tid)
{
	struct outcome top = queue(sector - PARTITION_START - 64, 16, tid);
	uint64_t beneath_ns = 0;

	events[event_count - 1].dev = volume;
	for (uint64_t at = sector; at < sector + 16; at += 8) {
		struct outcome half;

		remap(at - PARTITION_START, volume, at - PARTITION_START - 64, tid + 1);
		remap(at, partition, at - PARTITION_START, tid + 1);
		half = queue(at, 8, tid + 1);
		create(&half, at, 8, tid + 1);
		half.tid = tid;
		finish(half, at, 8);
		beneath_ns += now_ns - half.submitted_ns;
	}
	emit(IO_EVENT_BIO_COMPLETE, sector - PARTITION_START - 56, 8, 0)->dev = volume;
	top.done_ns = now_ns;
	top.inside_ns = now_ns - top.submitted_ns - beneath_ns;
	top.bios = 0;
	expected[expected_count++] = top;
}

static void plain(uint64_t sector, uint32_t tid)
{
	struct outcome request = queue(sector, 8, tid);

	create(&request, sector, 8, tid);
	finish(request, sector, 8);
	/* Some kernels say this of a plain disk too. */
	if (random_below(2))
		emit(IO_EVENT_BIO_COMPLETE, sector, 8, 0);
}

/* A bio that is never heard of again, before or after it has joined a request. */
static void leave_over(uint64_t sector, uint32_t tid)
{
	tid = random_below(2) ? tid : LEFTOVER_TID;
	queue(sector, 8, tid);
	if (random_below(2))
		emit(IO_EVENT_BACK_MERGE, sector, 8, tid);
}

static void on_request(struct sink *sink, const struct io_request *request)
{
	struct outcome *outcome = &seen[seen_count++];
	uint64_t sector = request->sector;

	(void)sink;
	*outcome = (struct outcome){ .done_ns = request->done_ns,
				     .submitted_ns = io_request_submitted_ns(request),
				     .admission_ns = request->admission_ns,
				     .tid = io_request_submitter(request)->tid };
	for (const struct io_bio *bio = request->bios; bio; bio = bio->next, outcome->bios++) {
		ck_assert_uint_eq(bio->sector, sector);
		sector += bio->sectors;
	}
}

static void on_stacked_bio(struct sink *sink, const struct io_stacked_bio *stacked)
{
	(void)sink;
	ck_assert(stacked->inside_known && io_dev_equal(stacked->path.disk, disk));
	seen[seen_count++] = (struct outcome){ .done_ns = stacked->done_ns,
					       .submitted_ns = stacked->bio->submitted_ns,
					       .inside_ns = stacked->inside_ns,
					       .tid = stacked->bio->origin.submitter->tid };
}

static void on_stuck(struct sink *sink, const struct io_request *request, uint64_t age_ns,
		     bool final)
{
	(void)sink;
	ck_assert(final && request->bios && !stuck_ns);
	stuck_ns = age_ns;
}

static int by_time(const void *first, const void *second)
{
	/* Events and outcomes both start with it. */
	const uint64_t *a = first, *b = second;

	return (*a > *b) - (*a < *b);
}

static void start(uint64_t seed)
{
	random_seed(seed);
	event_count = expected_count = seen_count = now_ns = stuck_ns = 0;
}

static void run_and_compare(void)
{
	static const struct sink_ops ops = { .flags = SINK_STUCK,
					     .request = on_request,
					     .stacked_bio = on_stacked_bio,
					     .stuck = on_stuck };
	struct trace_info info = { .replays_live = true,
				   .features = TRACE_TIMES | TRACE_CREATIONS | TRACE_MERGES |
					       TRACE_FRONT_MERGES | TRACE_REQUEUES | TRACE_BIOS |
					       TRACE_STACKS };
	struct collector *collector = calloc(1, sizeof(*collector));

	ck_assert_ptr_nonnull(collector);
	qsort(events, event_count, sizeof(*events), by_time);
	qsort(expected, expected_count, sizeof(*expected), by_time);
	collector->sink.ops = &ops;
	pipeline_start(&collector->pipeline, &info, &collector->selection, &collector->sink,
		       &collector->err);
	collector_feed(collector, events, event_count);
	collector_finish(collector);
	assert_no_error(collector->err);
	collector_free(collector);
	ck_assert_uint_eq(seen_count, expected_count);
	for (size_t i = 0; i < seen_count; i++) {
		ck_assert_uint_eq(seen[i].done_ns, expected[i].done_ns);
		ck_assert_uint_eq(seen[i].submitted_ns, expected[i].submitted_ns);
		ck_assert_uint_eq(seen[i].admission_ns, expected[i].admission_ns);
		ck_assert_uint_eq(seen[i].inside_ns, expected[i].inside_ns);
		ck_assert_uint_eq(seen[i].tid, expected[i].tid);
		ck_assert_uint_eq(seen[i].bios, expected[i].bios);
	}
}

START_TEST(every_wait_is_exact_despite_leftovers)
{
	static void (*const works[])(uint64_t sector,
				     uint32_t tid) = { plain, merge_bios,   merge_requests,
						       split, cross_volume, leave_over };

	start((uint64_t)_i);
	for (uint32_t place = 0; place < PLACES; place++) {
		for (uint32_t round = 0; round < ROUNDS; round++) {
			now_ns = round * ROUND_NS + place;
			works[random_below(ARRAY_SIZE(works))](PARTITION_START + 4099 * (place + 1),
							       100 + 4 * place);
		}
	}
	run_and_compare();
	ck_assert_uint_gt(seen_count, PLACES * ROUNDS);
}
END_TEST

/* The longer request is given the other's bio, and leaves over its own second one. */
START_TEST(a_bio_that_was_left_over_by_a_mix_up_lends_no_time)
{
	struct outcome other, later;

	start(1);
	queue(64, 8, 7);
	emit(IO_EVENT_CREATE, 64, 8, 7);
	queue(72, 16, 7);
	emit(IO_EVENT_BACK_MERGE, 72, 16, 7);
	other = queue(64, 16, 7);
	create(&other, 64, 16, 7);
	finish(other, 64, 24);
	finish(other, 64, 16);
	now_ns += 500 * NS_PER_MS;
	later = queue(64, 8, 7);
	create(&later, 64, 8, 7);
	later.bios = 2;
	finish(later, 64, 24);
	run_and_compare();
}
END_TEST

START_TEST(nothing_pairs_across_a_gap)
{
	struct outcome request = { .tid = 7 };

	start(1);
	queue(64, 8, 7);
	io_event_lost(&events[event_count++], ++now_ns, (struct io_loss){ .events = 1 });
	request.submitted_ns = emit(IO_EVENT_CREATE, 64, 8, 7)->time_ns;
	finish(request, 64, 8);
	run_and_compare();
}
END_TEST

START_TEST(a_bio_without_a_request_is_stuck_unless_it_was_refused)
{
	bool refused = _i;
	uint64_t submitted_ns;

	start(1);
	plain(0, 5);
	submitted_ns = queue(64, 8, 7).submitted_ns;
	if (refused)
		emit(IO_EVENT_BIO_COMPLETE, 64, 8, 7)->error = -11;
	io_event_tick(&events[event_count++], submitted_ns + 11 * NS_PER_S);
	run_and_compare();
	ck_assert_uint_eq(stuck_ns, refused ? 0 : 11 * NS_PER_S);
}
END_TEST

START_TEST(a_bio_that_may_have_got_a_request_unseen_is_not_stuck)
{
	bool is_discard = _i;

	start(1);
	plain(0, 5);
	queue(64, 8, 7);
	if (is_discard) {
		events[event_count - 1] = make_event(IO_EVENT_BIO_QUEUE, now_ns, "D", 64, 8, 7);
	} else {
		now_ns += 2 * NS_PER_S;
		plain(128, 5);
	}
	io_event_tick(&events[event_count++], now_ns + 11 * NS_PER_S);
	run_and_compare();
	ck_assert_uint_eq(stuck_ns, 0);
}
END_TEST

TEST_FILE(bios)
{
	tcase_add_test(tests, a_bio_that_was_left_over_by_a_mix_up_lends_no_time);
	tcase_add_loop_test(tests, a_bio_that_may_have_got_a_request_unseen_is_not_stuck, 0, 2);
	tcase_add_loop_test(tests, every_wait_is_exact_despite_leftovers, 0, 8);
	tcase_add_test(tests, nothing_pairs_across_a_gap);
	tcase_add_loop_test(tests, a_bio_without_a_request_is_stuck_unless_it_was_refused, 0, 2);
}
