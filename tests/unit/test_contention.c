/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A seeded simulation of traces that cannot be paired exactly. Whatever the pairer makes of them,
 * no wait that it reports may be longer than the true one.
 */
#include <stdlib.h>

#include "harness.h"

#define REQUESTS 4000
#define EVENTS_PER_REQUEST 7
#define SEEDS 4
#define TICK_NS (4 * NS_PER_MS)
#define SERVICE_NS (500 * NS_PER_US)
#define CREATOR 1000000

enum hazard {
	HOT_SECTORS = 1 << 0,
	COARSE_CLOCK = 1 << 1,
	REQUEUES = 1 << 2,
	MISSING_REQUEUES = 1 << 3, /* they happen, and are not traced */
	GAPS = 1 << 4,
	LEFTOVERS = 1 << 5,
	NO_MERGE_EVENTS = 1 << 6, /* as before Linux 5.9 */
};

struct step {
	struct io_event event;
	uint64_t true_ns;
};

struct run {
	uint32_t hazards;
	struct step steps[REQUESTS * EVENTS_PER_REQUEST];
	size_t step_count;
	/* By the thread ID of the issuer, which is different for each. */
	struct io_request truths[REQUESTS + 1];
};

/* Returns the time that the trace shows. */
static uint64_t emit(struct run *run, enum io_event_kind kind, uint64_t time_ns, uint64_t sector,
		     uint32_t sectors, uint32_t tid)
{
	uint64_t shown_ns = run->hazards & COARSE_CLOCK ? time_ns / TICK_NS * TICK_NS : time_ns;

	run->steps[run->step_count++] =
		(struct step){ make_event(kind, shown_ns, "W", sector, sectors, tid), time_ns };
	return shown_ns;
}

static void simulate_request(struct run *run, uint32_t id)
{
	struct io_request *truth = &run->truths[id];
	uint64_t now_ns = NS_PER_S + 400 * NS_PER_US * id + random_below(1000);
	/* Without hot sectors, one is used again only when its last request has ended. */
	uint64_t sector = run->hazards & HOT_SECTORS ? 8 + 8 * random_below(8) : 8 + id % 128 * 64;
	uint32_t sectors = 8 * (1 + (uint32_t)random_below(3));

	if ((run->hazards & LEFTOVERS) && !random_below(20))
		emit(run, IO_EVENT_CREATE, now_ns - random_below(NS_PER_S), sector, 8, CREATOR);
	truth->created_ns = emit(run, IO_EVENT_CREATE, now_ns, sector, sectors, CREATOR + id);
	truth->queued_ns = emit(run, IO_EVENT_INSERT, now_ns + 1, sector, sectors, CREATOR + id);
	if (!random_below(3))
		sectors +=
			8 * (1 + (uint32_t)random_below(2)); /* a back merge, which is not traced */
	now_ns += 2 + random_below(20 * NS_PER_MS);
	if ((run->hazards & (REQUEUES | MISSING_REQUEUES)) && !random_below(10)) {
		emit(run, IO_EVENT_ISSUE, now_ns, sector, sectors, id);
		if (run->hazards & REQUEUES)
			emit(run, IO_EVENT_REQUEUE, now_ns + 1, sector, sectors, 0);
		now_ns +=
			2 + random_below(run->hazards & COARSE_CLOCK ? 3 * TICK_NS : 3 * NS_PER_MS);
	}
	truth->issued_ns = emit(run, IO_EVENT_ISSUE, now_ns, sector, sectors, id);
	truth->done_ns = emit(run, IO_EVENT_COMPLETE, now_ns + SERVICE_NS, sector, sectors, 0);
}

/* As the kernel sorts, if interrupts arrive on the first CPU and all else happens on the second. */
static int by_trace_order(const void *first, const void *second)
{
	const struct step *a = first, *b = second;
	bool a_ends = a->event.kind == IO_EVENT_COMPLETE;
	bool b_ends = b->event.kind == IO_EVENT_COMPLETE;

	if (a->event.time_ns != b->event.time_ns)
		return a->event.time_ns < b->event.time_ns ? -1 : 1;
	if (a_ends != b_ends)
		return a_ends ? -1 : 1;
	return (a->true_ns > b->true_ns) - (a->true_ns < b->true_ns);
}

static struct collector *pair_run(const struct run *run)
{
	static struct trace_info info;
	struct collector *collector;

	info.features = TRACE_TIMES | TRACE_INSERTS | TRACE_CREATIONS | TRACE_FRONT_MERGES |
			(run->hazards & NO_MERGE_EVENTS ? 0U : TRACE_MERGES) |
			(run->hazards & MISSING_REQUEUES ? 0U : TRACE_REQUEUES);
	collector = collector_start(&info);
	for (size_t i = 0; i < run->step_count; i++) {
		struct io_event gap;

		if ((run->hazards & GAPS) && !random_below(2000)) {
			io_event_gap(&gap, random_below(2) ? IO_GAP_LOSS : IO_GAP_UNREADABLE);
			collector_feed(collector, &gap, 1);
			i += random_below(100);
		} else {
			collector_feed(collector, &run->steps[i].event, 1);
		}
	}
	collector_finish(collector);
	return collector;
}

static void assert_no_longer(const struct io_request *got, const struct io_request *truth)
{
	if (got->latency_ns > truth->done_ns - truth->issued_ns ||
	    got->issued_ns - got->created_ns > truth->issued_ns - truth->created_ns ||
	    got->issued_ns - got->queued_ns > truth->issued_ns - truth->queued_ns)
		ck_abort_msg("request %u is reported to have waited too long", got->issuer->tid);
}

static const uint32_t scenarios[] = {
	REQUEUES,
	REQUEUES | LEFTOVERS,
	REQUEUES | HOT_SECTORS,
	REQUEUES | HOT_SECTORS | LEFTOVERS,
	REQUEUES | HOT_SECTORS | GAPS,
	REQUEUES | COARSE_CLOCK,
	REQUEUES | COARSE_CLOCK | GAPS,
	HOT_SECTORS | COARSE_CLOCK,
	MISSING_REQUEUES,
	MISSING_REQUEUES | GAPS,
	REQUEUES | HOT_SECTORS | COARSE_CLOCK,
	MISSING_REQUEUES | COARSE_CLOCK,
	REQUEUES | HOT_SECTORS | NO_MERGE_EVENTS,
};

START_TEST(no_reported_wait_exceeds_the_true_one)
{
	struct run *run = calloc(1, sizeof(*run));
	struct collector *got;

	ck_assert_ptr_nonnull(run);
	run->hazards = scenarios[_i / SEEDS];
	random_seed((uint64_t)_i);
	for (uint32_t id = 1; id <= REQUESTS; id++)
		simulate_request(run, id);
	qsort(run->steps, run->step_count, sizeof(*run->steps), by_trace_order);
	got = pair_run(run);

	ck_assert_uint_ge(got->count, run->hazards & GAPS ? REQUESTS * 9 / 10 : REQUESTS);
	ck_assert_uint_le(got->count, REQUESTS);
	for (size_t i = 0; i < got->count; i++) {
		const struct io_request *request = &got->requests[i];
		const struct io_request *truth = &run->truths[request->issuer->tid];

		assert_no_longer(request, truth);
		/* Where nothing is in doubt, a wait that is too short would be a fault too. */
		if (!(run->hazards & (HOT_SECTORS | LEFTOVERS | GAPS)))
			ck_assert(request->created_ns == truth->created_ns &&
				  request->owner->tid == CREATOR + request->issuer->tid);
	}
	collector_free(got);
	free(run);
}
END_TEST

TEST_FILE(contention)
{
	tcase_add_loop_test(tests, no_reported_wait_exceeds_the_true_one, 0,
			    SEEDS * (int)ARRAY_SIZE(scenarios));
}
