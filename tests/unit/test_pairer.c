/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The corners of pairing that the simulation does not reach. */
#include "harness.h"

#define CREATE(time, ...) make_event(IO_EVENT_CREATE, time, __VA_ARGS__)
#define INSERT(time, ...) make_event(IO_EVENT_INSERT, time, __VA_ARGS__)
#define ISSUE(time, ...) make_event(IO_EVENT_ISSUE, time, __VA_ARGS__)
#define COMPLETE(time, ...) make_event(IO_EVENT_COMPLETE, time, __VA_ARGS__, 0)
#define PAIR(...)                                      \
	pair((const struct io_event[]){ __VA_ARGS__ }, \
	     sizeof((const struct io_event[]){ __VA_ARGS__ }) / sizeof(struct io_event))

static const struct trace_info saved_text = { .features = TRACE_TIMES };

static struct collector *pair(const struct io_event *events, size_t count)
{
	struct collector *collector = collector_start(&saved_text);

	collector_feed(collector, events, count);
	collector_finish(collector);
	return collector;
}

START_TEST(a_completion_read_before_its_issue_pairs)
{
	struct collector *got = PAIR(COMPLETE(150, "R", 8, 8), ISSUE(100, "R", 8, 8, 1));

	ck_assert(got->count == 1 && got->requests[0].latency_ns == 50 && !got->audit.unmatched);
	collector_free(got);
}
END_TEST

START_TEST(an_earlier_completion_does_not)
{
	struct collector *got = PAIR(COMPLETE(99, "R", 8, 8), ISSUE(100, "R", 8, 8, 1));

	ck_assert(!got->count && got->audit.unmatched == 1 && got->audit.in_flight == 1);
	collector_free(got);
}
END_TEST

START_TEST(equal_length_is_preferred_at_one_sector)
{
	struct collector *got = PAIR(ISSUE(1, "R", 8, 16, 1), ISSUE(2, "R", 8, 8, 2),
				     COMPLETE(5, "R", 8, 8), COMPLETE(9, "R", 8, 16));

	ck_assert(got->count == 2 && got->requests[0].issuer->tid == 2);
	ck_assert_uint_eq(got->requests[1].latency_ns, 8);
	collector_free(got);
}
END_TEST

/* The second is issued just before the first ends. Only a quick device could have served it. */
START_TEST(an_equal_overtakes_only_on_a_device_that_is_that_quick)
{
	const uint64_t ms = NS_PER_MS, before_ms = _i ? 1 : 170;
	struct collector *got =
		PAIR(ISSUE((200 - before_ms) * ms, "R", 80, 8, 1), COMPLETE(200 * ms, "R", 80, 8),
		     ISSUE(201 * ms, "R", 8, 8, 2), ISSUE(380 * ms, "R", 8, 8, 3),
		     COMPLETE(381 * ms, "R", 8, 8), COMPLETE(550 * ms, "R", 8, 8));

	ck_assert_uint_eq(got->count, 3);
	ck_assert_uint_eq(got->requests[1].latency_ns, (_i ? 1 : 180) * ms);
	ck_assert_uint_eq(got->requests[2].latency_ns, (_i ? 349 : 170) * ms);
	collector_free(got);
}
END_TEST

START_TEST(flushes_that_never_complete_do_not_pile_up)
{
	struct collector *got = PAIR(ISSUE(1, "FWS", SECTOR_UNSET, 0, 1), COMPLETE(2, "WS", 0, 0),
				     ISSUE(3, "FWS", SECTOR_UNSET, 0, 1),
				     ISSUE(5, "FWS", SECTOR_UNSET, 0, 1), COMPLETE(6, "WS", 0, 0));

	ck_assert(!got->count && !got->depth && !got->audit.in_flight);
	ck_assert_uint_eq(got->audit.untimed_flushes, 3);
	collector_free(got);
}
END_TEST

START_TEST(a_journal_commit_owns_both_its_flushes)
{
	struct collector *got = PAIR(CREATE(1, "FWFS", 80, 8, 7), ISSUE(2, "FF", 0, 0, 9),
				     COMPLETE(3, "FF", SECTOR_UNSET, 0), ISSUE(4, "WS", 80, 8, 9),
				     COMPLETE(5, "WS", 80, 8), ISSUE(6, "FF", 0, 0, 9),
				     COMPLETE(7, "FF", SECTOR_UNSET, 0), COMPLETE(8, "WS", 80, 0),
				     ISSUE(20, "FF", 0, 0, 9), COMPLETE(21, "FF", SECTOR_UNSET, 0));

	ck_assert(got->count == 4 && !got->audit.unmatched);
	for (size_t i = 0; i < 4; i++) {
		ck_assert_uint_eq(got->requests[i].owner->tid, i < 3 ? 7 : 9);
		ck_assert(got->requests[i].awaited_flush == (i == 1));
	}
	collector_free(got);
}
END_TEST

START_TEST(a_zone_append_completes_elsewhere_in_its_zone)
{
	struct collector *got = PAIR(ISSUE(1, "ZA", 1 << 19, 8, 1), ISSUE(2, "ZA", 1 << 20, 8, 2),
				     COMPLETE(5, "ZA", (1 << 20) + 64, 8));

	ck_assert(got->count == 1 && got->requests[0].issuer->tid == 2);
	collector_free(got);
}
END_TEST

START_TEST(a_requeue_of_an_unissued_request_spares_a_longer_one)
{
	struct collector *got =
		PAIR(ISSUE(1, "R", 8, 64, 1), make_event(IO_EVENT_INSERT, 2, "R", 8, 8, 2),
		     make_event(IO_EVENT_REQUEUE, 3, "R", 8, 8, 2), ISSUE(4, "R", 8, 8, 2),
		     COMPLETE(5, "R", 8, 8), COMPLETE(9, "R", 8, 64));

	ck_assert(got->count == 2 && got->requests[0].queued_ns == 2 &&
		  got->requests[1].latency_ns == 8);
	collector_free(got);
}
END_TEST

START_TEST(a_missing_completion_does_not_shift_later_ones)
{
	struct io_event loss;
	struct collector *got;

	/* A file that has shown a loss, or a path that failed over. */
	io_event_lost(&loss, 0, (struct io_loss){ .events = 1 });
	got = PAIR(_i ? COMPLETE(1, "W", 0, 0) : loss, ISSUE(2, "R", 8, 8, 1),
		   COMPLETE(3, "R", _i ? 8 : 0, 0), ISSUE(NS_PER_S, "R", 8, 8, 2),
		   COMPLETE(NS_PER_S + 7, "R", 8, 8));
	ck_assert(got->count == 1 && got->requests[0].latency_ns == 7 && got->audit.dropped == 1);
	collector_free(got);
}
END_TEST

START_TEST(a_full_table_evicts_or_refuses)
{
	const struct trace_info info = { .replays_live = _i };
	struct collector *got = collector_start(&info);

	got->pipeline.leader->pairer.limit = 1000;
	for (uint32_t i = 0; i < 1500; i++)
		collector_feed(got, (struct io_event[]){ ISSUE(i, "R", 8, 8, i) }, 1);
	collector_feed(got, (struct io_event[]){ COMPLETE(2000, "R", 8, 8) }, 1);
	collector_finish(got);
	if (_i)
		ck_assert(got->audit.dropped == 500 && got->requests[0].issuer->tid == 500);
	else
		assert_contains(got->err.text, "more than 1000 requests are in flight");
	collector_free(got);
}
END_TEST

START_TEST(many_in_flight_pair_first_in_first_out)
{
	const uint32_t count = 100000;
	struct collector *got = collector_start(&saved_text);

	for (uint32_t i = 0; i < 2 * count; i++) {
		uint64_t sector = _i ? 8 : i % count * UINT64_C(8);
		struct io_event event =
			i < count ? ISSUE(i, "R", sector, 8, i) : COMPLETE(i, "R", sector, 8);

		collector_feed(got, &event, 1);
	}
	collector_finish(got);
	ck_assert_uint_eq(got->count, count);
	for (uint32_t i = 0; i < count; i++) {
		if (got->requests[i].latency_ns != count)
			ck_abort_msg("request %u paired out of turn", i);
	}
	collector_free(got);
}
END_TEST

START_TEST(a_whole_tick_of_completions_can_precede_its_issues)
{
	const uint32_t count = 1000;
	struct collector *got = collector_start(&saved_text);

	for (uint32_t i = 0; i < 4 * count; i++) {
		uint64_t time_ns = (1 + i / (2 * count)) * 4 * NS_PER_MS;
		uint64_t sector = i % count % 64 * UINT64_C(8);
		struct io_event event = i / count % 2 ? ISSUE(time_ns, "R", sector, 8, 1) :
							COMPLETE(time_ns, "R", sector, 8);

		collector_feed(got, &event, 1);
	}
	collector_finish(got);
	ck_assert(got->count == (size_t)2 * count && !got->audit.unmatched);
	for (size_t i = 0; i < got->count; i++)
		ck_assert_uint_eq(got->requests[i].latency_ns, 0);
	collector_free(got);
}
END_TEST

START_TEST(a_leftover_lends_neither_time_nor_owner)
{
	/* Too young to be removed, or old enough. */
	const uint64_t later = _i ? 300 * NS_PER_S : NS_PER_MS;
	struct collector *got =
		PAIR(CREATE(1, "R", 8, 8, 1), INSERT(2, "R", 8, 8, 1), CREATE(later, "R", 8, 8, 2),
		     INSERT(later + 1, "R", 8, 8, 2), ISSUE(later + 2, "R", 8, 8, 9),
		     COMPLETE(later + 3, "R", 8, 8));

	ck_assert(got->count == 1 && got->requests[0].owner->tid == 2);
	ck_assert(got->requests[0].created_ns == later && got->requests[0].queued_ns == later + 1);
	collector_free(got);
}
END_TEST

START_TEST(a_grown_request_is_the_longest_that_fits)
{
	struct collector *got =
		PAIR(CREATE(1, "R", 8, 8, 1), CREATE(2, "R", 8, 16, 2), ISSUE(3, "R", 8, 24, 9),
		     ISSUE(4, "R", 8, 8, 9), COMPLETE(5, "R", 8, 24), COMPLETE(6, "R", 8, 8));

	ck_assert(got->count == 2 && got->requests[0].owner->tid == 2 &&
		  got->requests[1].owner->tid == 1);
	collector_free(got);
}
END_TEST

START_TEST(equal_requests_that_their_creators_issue_keep_their_owners)
{
	struct collector *got =
		PAIR(CREATE(1, "R", 8, 8, 1), CREATE(2, "R", 8, 8, 2), ISSUE(3, "R", 8, 8, 1),
		     ISSUE(4, "R", 8, 8, 2), COMPLETE(5, "R", 8, 8), COMPLETE(6, "R", 8, 8));

	ck_assert(got->count == 2 && got->requests[0].owner->tid == 1 &&
		  got->requests[1].owner->tid == 2);
	collector_free(got);
}
END_TEST

START_TEST(a_repeated_issue_is_the_start_unless_requeues_are_traced)
{
	const struct trace_info info = { .features = TRACE_TIMES | (_i ? TRACE_REQUEUES : 0U) };
	const struct io_event events[] = { ISSUE(1, "R", 8, 8, 1), ISSUE(5, "R", 8, 8, 2),
					   COMPLETE(7, "R", 8, 8), ISSUE(NS_PER_S, "R", 80, 8, 1),
					   COMPLETE(NS_PER_S + 1, "R", 80, 8) };
	struct collector *got = collector_start(&info);

	collector_feed(got, events, ARRAY_SIZE(events));
	collector_finish(got);
	ck_assert(got->count == 2 && !got->audit.requeues);
	ck_assert_uint_eq(got->requests[0].latency_ns, _i ? 6 : 2);
	ck_assert_uint_eq(got->audit.in_flight, _i ? 1 : 0);
	collector_free(got);
}
END_TEST

START_TEST(write_zeroes_is_not_taken_for_a_zone_append)
{
	struct collector *got = PAIR(ISSUE(1, "N", 1000, 8, 1), COMPLETE(5, "N", 1064, 8));

	ck_assert(!got->count && got->audit.unmatched == 1);
	collector_free(got);
}
END_TEST

TEST_FILE(pairer)
{
	tcase_add_test(tests, a_whole_tick_of_completions_can_precede_its_issues);
	tcase_add_loop_test(tests, a_leftover_lends_neither_time_nor_owner, 0, 2);
	tcase_add_test(tests, a_grown_request_is_the_longest_that_fits);
	tcase_add_test(tests, equal_requests_that_their_creators_issue_keep_their_owners);
	tcase_add_loop_test(tests, a_repeated_issue_is_the_start_unless_requeues_are_traced, 0, 2);
	tcase_add_test(tests, write_zeroes_is_not_taken_for_a_zone_append);
	tcase_add_test(tests, a_completion_read_before_its_issue_pairs);
	tcase_add_test(tests, an_earlier_completion_does_not);
	tcase_add_test(tests, equal_length_is_preferred_at_one_sector);
	tcase_add_loop_test(tests, an_equal_overtakes_only_on_a_device_that_is_that_quick, 0, 2);
	tcase_add_test(tests, flushes_that_never_complete_do_not_pile_up);
	tcase_add_test(tests, a_journal_commit_owns_both_its_flushes);
	tcase_add_test(tests, a_zone_append_completes_elsewhere_in_its_zone);
	tcase_add_test(tests, a_requeue_of_an_unissued_request_spares_a_longer_one);
	tcase_add_loop_test(tests, a_missing_completion_does_not_shift_later_ones, 0, 2);
	tcase_add_loop_test(tests, a_full_table_evicts_or_refuses, 0, 2);
	tcase_add_loop_test(tests, many_in_flight_pair_first_in_first_out, 0, 2);
}
