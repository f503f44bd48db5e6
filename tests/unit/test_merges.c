/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Threads crowd a few sectors of a simulated disk, so that bios and requests merge in every way,
 * and overlap. Events cannot always tell them apart: a wait may come out too short, never too long.
 */
#include <stdlib.h>

#include "harness.h"

#define THREADS 3
#define REQUESTS_MAX 48
#define STEPS 20000
#define PAGE_SECTORS 8

enum state {
	FREE,
	PLUGGED,
	SCHEDULED,
	IN_DEVICE
};

struct simulated_request {
	enum state state;
	uint32_t tid, sectors;
	uint64_t sector;
	uint64_t submitted_ns; /* of its oldest bio */
	uint64_t issued_ns;
};

static struct simulated_request requests[REQUESTS_MAX];
static struct collector *collector;
static uint64_t now_ns, pages;
static uint64_t true_start_ns; /* of the request that is ending */
static uint32_t completed, delivered, exact, emitted[IO_EVENT_KINDS];

static void emit(enum io_event_kind kind, uint64_t sector, uint32_t sectors, uint32_t tid)
{
	struct io_event event;

	/* Now and then a thread is preempted. */
	now_ns += 1 + random_below(random_below(200) ? 2000 : 2 * NS_PER_MS);
	event = make_event(kind, now_ns, "W", sector, sectors, tid);
	emitted[kind]++;
	collector_feed(collector, &event, 1);
}

/* Any request in this state that starts or ends at the sector, if that is not 0. */
static struct simulated_request *pick(enum state state, uint32_t tid, uint64_t start, uint64_t end)
{
	uint64_t first = random_below(REQUESTS_MAX);

	for (uint32_t i = 0; i < REQUESTS_MAX; i++) {
		struct simulated_request *at = &requests[(first + i) % REQUESTS_MAX];

		if (at->state == state && (state != PLUGGED || at->tid == tid) &&
		    (!start || at->sector == start) && (!end || at->sector + at->sectors == end))
			return at;
	}
	return NULL;
}

static bool absorb(struct simulated_request *front, struct simulated_request *back, uint32_t tid)
{
	if (!front || !back)
		return false;
	emit(IO_EVENT_MERGE, back->sector, back->sectors, tid);
	front->sectors += back->sectors;
	front->submitted_ns = min_u64(front->submitted_ns, back->submitted_ns);
	back->state = FREE;
	return true;
}

static bool merge_bio(enum state state, uint64_t sector, uint32_t sectors, uint32_t tid)
{
	struct simulated_request *at = pick(state, tid, 0, sector);

	if (at) {
		emit(IO_EVENT_BACK_MERGE, sector, sectors, tid);
		at->sectors += sectors;
		if (state == SCHEDULED)
			absorb(at, pick(SCHEDULED, 0, sector + sectors, 0), tid);
		return true;
	}
	at = pick(state, tid, sector + sectors, 0);
	if (!at)
		return false;
	emit(IO_EVENT_FRONT_MERGE, sector, sectors, 0);
	at->sector = sector;
	at->sectors += sectors;
	if (state == SCHEDULED)
		absorb(pick(SCHEDULED, 0, 0, sector), at, tid);
	return true;
}

static void submit(uint32_t tid)
{
	struct simulated_request *request = pick(FREE, 0, 0, 0);
	uint64_t sector = PAGE_SECTORS * (1 + random_below(pages));
	uint32_t sectors = PAGE_SECTORS * (1 + (uint32_t)random_below(4));

	if (!request)
		return;
	emit(IO_EVENT_BIO_QUEUE, sector, sectors, tid);
	*request = (struct simulated_request){ FREE, tid, sectors, sector, now_ns, 0 };
	/* The kernel does not find every merge that is possible. */
	if (random_below(4) && (merge_bio(PLUGGED, sector, sectors, tid) ||
				merge_bio(SCHEDULED, sector, sectors, tid)))
		return;
	emit(IO_EVENT_CREATE, sector, sectors, tid);
	request->state = PLUGGED;
}

static void unplug(uint32_t tid)
{
	struct simulated_request *request;

	while ((request = pick(PLUGGED, tid, 0, 0))) {
		if (random_below(4) && absorb(pick(SCHEDULED, 0, 0, request->sector), request, tid))
			continue;
		emit(IO_EVENT_INSERT, request->sector, request->sectors, tid);
		request->state = SCHEDULED;
	}
}

static void issue(uint32_t tid)
{
	struct simulated_request *request = pick(SCHEDULED, 0, 0, 0);

	if (!request)
		return;
	emit(IO_EVENT_ISSUE, request->sector, request->sectors, tid);
	request->state = IN_DEVICE;
	request->issued_ns = now_ns;
}

static void complete(void)
{
	struct simulated_request *request = pick(IN_DEVICE, 0, 0, 0);

	/* Equal requests in the device are taken to end in order, so here they do. */
	for (struct simulated_request *at = requests; request && at < requests + REQUESTS_MAX;
	     at++) {
		if (at->state == IN_DEVICE && at->sector == request->sector &&
		    at->sectors == request->sectors && at->issued_ns < request->issued_ns)
			request = at;
	}
	if (!request)
		return;
	true_start_ns = request->submitted_ns;
	emit(IO_EVENT_COMPLETE, request->sector, request->sectors, 0);
	request->state = FREE;
	completed++;
}

static void check_request(struct sink *sink, const struct io_request *request)
{
	(void)sink;
	if (io_request_submitted_ns(request) < true_start_ns)
		ck_abort_msg("request %u, created at %llu, seems to wait from %llu, not %llu",
			     delivered, (unsigned long long)request->created_ns,
			     (unsigned long long)io_request_submitted_ns(request),
			     (unsigned long long)true_start_ns);
	exact += io_request_submitted_ns(request) == true_start_ns;
	delivered++;
}

static void simulate(uint64_t seed, uint64_t disk_pages)
{
	static const struct sink_ops ops = { .request = check_request };
	struct trace_info info = { .replays_live = true,
				   .features = TRACE_TIMES | TRACE_INSERTS | TRACE_CREATIONS |
					       TRACE_MERGES | TRACE_FRONT_MERGES | TRACE_REQUEUES |
					       TRACE_BIOS };

	random_seed(seed);
	pages = disk_pages;
	now_ns = NS_PER_S;
	completed = delivered = exact = 0;
	memset(requests, 0, sizeof(requests));
	memset(emitted, 0, sizeof(emitted));
	collector = calloc(1, sizeof(*collector));
	ck_assert_ptr_nonnull(collector);
	collector->sink.ops = &ops;
	pipeline_start(&collector->pipeline, &info, &collector->selection, &collector->sink,
		       &collector->err);
	for (uint32_t i = 0; i < STEPS; i++) {
		uint32_t tid = 100 + (uint32_t)random_below(THREADS);
		uint64_t step = random_below(16);

		/* The queue fills and drains in turn. */
		if (step < (i / 500 % 2 ? 2 : 7))
			submit(tid);
		else if (step < 9)
			unplug(tid);
		else if (step < 13)
			issue(tid);
		else
			complete();
	}
	collector_finish(collector);
	assert_no_error(collector->err);
	collector_free(collector);
	ck_assert_uint_eq(delivered, completed);
	ck_assert(emitted[IO_EVENT_MERGE] && emitted[IO_EVENT_FRONT_MERGE] &&
		  emitted[IO_EVENT_BACK_MERGE]);
}

START_TEST(no_wait_is_too_long)
{
	simulate((uint64_t)_i, UINT64_C(8) << _i % 8);
}
END_TEST

START_TEST(most_waits_are_exact_where_overlaps_are_rare)
{
	simulate((uint64_t)_i, 2048);
	ck_assert_uint_gt(exact, delivered / 100 * 95);
}
END_TEST

TEST_FILE(merges)
{
	tcase_add_loop_test(tests, no_wait_is_too_long, 0, 64);
	tcase_add_loop_test(tests, most_waits_are_exact_where_overlaps_are_rare, 100, 104);
}
