/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The work that the live reader takes over from the library and from the kernel, to save time. */
#include <kbuffer.h>

#include "harness.h"
#include "kernel/facts/facts.h"
#include "kernel/tracefs/page_walk.h"
#include "kernel/tracefs/sector_filter.h"

#define DATA_OFFSET 16
#define PAGE_TIME_NS 1000

static struct {
	uint64_t time_ns, commit;
	uint32_t words[1020];
} page;

static void add_entry(uint32_t type, uint32_t delta, uint32_t second_word, uint32_t words)
{
	uint32_t *entry = page.words + page.commit / sizeof(*entry);

	entry[0] = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? type << ENTRY_DELTA_BITS | delta :
							    delta << ENTRY_TYPE_BITS | type;
	entry[1] = second_word;
	page.commit += words * sizeof(*entry);
}

START_TEST(a_page_is_walked_as_the_library_walks_it)
{
	static const uint64_t times_ns[] = { 1010, 1017 + (UINT64_C(3) << 27),
					     1022 + (UINT64_C(3) << 27), 9 + (UINT64_C(40) << 27) };
	struct kbuffer *library = kbuffer_alloc(
		KBUFFER_LSIZE_8, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? KBUFFER_ENDIAN_BIG :
									  KBUFFER_ENDIAN_LITTLE);
	unsigned long long library_ns;
	struct page_walk walk;

	page.time_ns = PAGE_TIME_NS;
	page.commit = 0;
	add_entry(28, 10, 0, 29);
	add_entry(ENTRY_TIME_EXTEND, 7, 3, 2);
	add_entry(ENTRY_LONG_RECORD, 0, 204, 52);
	add_entry(ENTRY_PADDING, 1, 60, 16);
	add_entry(1, 4, 0, 2);
	add_entry(ENTRY_TIME_STAMP, 9, 40, 2);
	add_entry(12, 0, 0, 13);
	add_entry(ENTRY_PADDING, 1, 12, 4);
	kbuffer_load_subbuffer(library, &page);
	page_walk_begin(&walk, (const uint8_t *)&page, DATA_OFFSET, (uint32_t)page.commit);
	for (size_t i = 0; i < ARRAY_SIZE(times_ns); i++) {
		ck_assert_ptr_eq(page_walk_next(&walk),
				 i ? kbuffer_next_event(library, &library_ns) :
				     kbuffer_read_event(library, &library_ns));
		ck_assert_uint_eq(walk.time_ns, times_ns[i]);
		ck_assert_uint_eq(library_ns, times_ns[i]);
	}
	ck_assert_ptr_null(page_walk_next(&walk));
	kbuffer_free(library);
}

START_TEST(a_false_length_does_not_lead_out_of_the_page)
{
	struct page_walk walk;

	page.commit = 0;
	add_entry(ENTRY_PADDING, 1, UINT32_MAX, 2);
	add_entry(1, 0, 0, 2);
	page_walk_begin(&walk, (const uint8_t *)&page, DATA_OFFSET, (uint32_t)page.commit);
	ck_assert_ptr_null(page_walk_next(&walk));
	ck_assert_ptr_eq(walk.next, walk.end);
}

static const struct io_extent partition = { { 8, 0 }, 100, 200 };
static const struct io_dev stack = { 253, 0 };
static const struct filter_spec spec = {
	.extents = &partition, .extent_count = 1, .stacks = &stack, .stack_count = 1
};

static bool passes(struct sector_filter *filter, enum io_event_kind kind, struct io_dev dev,
		   uint64_t sector, uint32_t sectors)
{
	struct io_event event = { .kind = kind, .dev = dev, .sector = sector, .sectors = sectors };

	return sector_filter_passes(filter, &event);
}

START_TEST(user_space_chooses_as_the_kernel_would)
{
	struct sector_filter filter = { 0 };
	struct filter_spec of_thread = spec;

	of_thread.has_tid = true;
	ck_assert(!sector_filter_adopt(&filter, &of_thread, IO_EVENT_ISSUE));
	ck_assert(!sector_filter_adopt(&filter, &spec, IO_EVENT_BIO_REMAP));
	ck_assert(sector_filter_adopt(&filter, &spec, IO_EVENT_ISSUE));
	ck_assert(sector_filter_adopt(&filter, &spec, IO_EVENT_BIO_QUEUE));
	ck_assert(passes(&filter, IO_EVENT_ISSUE, partition.disk, 100, 8));
	ck_assert(!passes(&filter, IO_EVENT_ISSUE, partition.disk, 200, 8));
	ck_assert(passes(&filter, IO_EVENT_ISSUE, partition.disk, 0, 0));
	ck_assert(!passes(&filter, IO_EVENT_ISSUE, stack, 100, 8));
	ck_assert(passes(&filter, IO_EVENT_BIO_QUEUE, stack, 0, 8));
	ck_assert(passes(&filter, IO_EVENT_BIO_REMAP, partition.disk, 0, 8));
}

static void feed(struct sector_filter *filter, uint32_t chosen, uint32_t others)
{
	for (uint32_t i = 0; i < chosen + others; i++)
		passes(filter, IO_EVENT_ISSUE, partition.disk, i < chosen ? 100 : 0, 8);
}

START_TEST(the_kernel_takes_over_once_others_are_busy_and_the_busier)
{
	struct sector_filter filter = { 0 };

	sector_filter_adopt(&filter, &spec, IO_EVENT_ISSUE);
	feed(&filter, 0, STRAY_EVENTS_MAX);
	ck_assert(!sector_filter_is_overtaken(&filter, NS_PER_S));
	feed(&filter, 5000, 5000);
	ck_assert(!sector_filter_is_overtaken(&filter, NS_PER_S));
	feed(&filter, 0, 1);
	ck_assert(sector_filter_is_overtaken(&filter, NS_PER_S));
	ck_assert(!sector_filter_is_overtaken(&filter, NS_PER_S));
}

static bool count_event(void *state, struct facts *facts, struct io_event *event)
{
	(void)facts;
	(void)event;
	++*(uint32_t *)state;
	return true;
}

static bool is_heard(struct facts *facts, enum io_event_kind kind, const char *type, uint32_t tid)
{
	struct io_event event = make_event(kind, 0, type, 8, 8, tid);
	uint32_t *count = facts->running[0].state;

	*count = 0;
	ck_assert(facts_observe(facts, &event));
	return *count;
}

START_TEST(finders_hear_the_first_bio_of_each_stream)
{
	static const struct fact_finder counter = { .feature = TRACE_BIOS,
						    .hears = UINT32_MAX,
						    .size = sizeof(uint32_t),
						    .observe = count_event };
	struct trace_info info = { .features = TRACE_BIOS };
	struct facts facts = { 0 };
	struct error err = { 0 };

	facts_open(&facts, (const struct fact_finder *[]){ &counter, NULL }, NULL, &info, &err);
	assert_no_error(err);
	ck_assert(is_heard(&facts, IO_EVENT_BIO_QUEUE, "R", 7));
	ck_assert(!is_heard(&facts, IO_EVENT_CREATE, "R", 7));
	ck_assert(!is_heard(&facts, IO_EVENT_BIO_QUEUE, "R", 7));
	ck_assert(is_heard(&facts, IO_EVENT_BIO_QUEUE, "W", 7));
	ck_assert(is_heard(&facts, IO_EVENT_BIO_QUEUE, "W", 8));
	ck_assert(is_heard(&facts, IO_EVENT_BIO_COMPLETE, "W", 8));
	ck_assert(is_heard(&facts, IO_EVENT_BIO_QUEUE, "W", 8));
	facts_restate(&facts, 1);
	ck_assert(is_heard(&facts, IO_EVENT_BIO_QUEUE, "W", 8));
	facts_note_loss(&facts, &(struct io_loss){ .events = 1 });
	ck_assert(is_heard(&facts, IO_EVENT_BIO_QUEUE, "W", 8));
	facts_close(&facts);
}

TEST_FILE(hot_path)
{
	tcase_add_test(tests, a_page_is_walked_as_the_library_walks_it);
	tcase_add_test(tests, a_false_length_does_not_lead_out_of_the_page);
	tcase_add_test(tests, finders_hear_the_first_bio_of_each_stream);
	tcase_add_test(tests, user_space_chooses_as_the_kernel_would);
	tcase_add_test(tests, the_kernel_takes_over_once_others_are_busy_and_the_busier);
}
