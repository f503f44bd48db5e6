/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sizing/stretch.h"

#include <stdlib.h>
#include <string.h>

#include "model/event.h"

/* Writeback goes on until the queue is full. This is the kernel's default for nr_requests. */
#define WRITEBACK_DEPTH 128
/* Chance misses as many overlaps as this less than once in a hundred times. */
#define TELLING_OVERLAPS 5

/* Some of the requests, as ascending indices. */
struct subset {
	uint32_t *indices;
	uint32_t count;
};

void stretch_add(struct stretch *stretch, const struct stretch_request *request, struct error *err)
{
	struct stretch_request *requests =
		alloc_grow(stretch->requests, stretch->count, sizeof(*requests), err);

	if (!requests)
		return;
	stretch->requests = requests;
	requests[stretch->count++] = *request;
}

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int by_submission(const void *first, const void *second)
{
	const struct stretch_request *a = first, *b = second;

	if (a->submitted_ns != b->submitted_ns)
		return compare(a->submitted_ns, b->submitted_ns);
	return a->done_ns != b->done_ns ? compare(a->done_ns, b->done_ns) : compare(a->tid, b->tid);
}

static int by_thread(const void *first, const void *second, void *context)
{
	const struct stretch_request *requests = context;
	uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;

	return requests[a].tid != requests[b].tid ? compare(requests[a].tid, requests[b].tid) :
						    compare(a, b);
}

static uint32_t submitted_before(const struct stretch_request *requests, struct subset subset,
				 uint64_t time_ns)
{
	uint32_t low = 0, high = subset.count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (requests[subset.indices[middle]].submitted_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static uint32_t submitted_between(const struct stretch_request *requests, struct subset subset,
				  uint64_t from_ns, uint64_t until_ns)
{
	return submitted_before(requests, subset, until_ns) -
	       submitted_before(requests, subset, from_ns);
}

static void add_link(struct stretch_request *requests, uint32_t *link, uint32_t to)
{
	*link = to;
	requests[to].prerequisites++;
}

/* Returns how many requests were still in flight at the next, other than writeback. */
static uint32_t link_sequence(struct stretch_request *requests, struct subset subset,
			      enum sequence sequence)
{
	uint32_t overlapped = 0;

	for (uint32_t i = 0; i + 1 < subset.count; i++) {
		struct stretch_request *request = &requests[subset.indices[i]];
		uint64_t next = max_u64(submitted_before(requests, subset, request->done_ns),
					i + (request->is_writeback ? WRITEBACK_DEPTH : 1));

		add_link(requests, &request->after_submission[sequence], subset.indices[i + 1]);
		if (next < subset.count)
			add_link(requests, &request->after_completion[sequence],
				 subset.indices[next]);
		overlapped += next > i + 1 && !request->is_writeback;
	}
	return overlapped;
}

/* So that the processes which a script runs one after another stay in their order. */
static void link_start(struct stretch_request *requests, uint32_t first)
{
	struct stretch_request *before = &requests[first - 1];

	add_link(requests,
		 before->done_ns <= requests[first].submitted_ns && !before->is_writeback ?
			 &before->after_completion[SEQUENCE_START] :
			 &before->after_submission[SEQUENCE_START],
		 first);
}

static bool is_awaited_write(const struct stretch_request *request)
{
	return request->op == IO_FLUSH || (request->op == IO_WRITE && !request->is_writeback);
}

static struct subset awaited_writes(const struct stretch_request *requests, struct subset from,
				    uint32_t *room)
{
	struct subset writes = { room, 0 };

	for (uint32_t i = 0; i < from.count; i++) {
		if (is_awaited_write(&requests[from.indices[i]]))
			room[writes.count++] = from.indices[i];
	}
	return writes;
}

/*
 * Whether other threads wrote during this one's writes under a tenth as often as chance would have
 * it. A lock allows no overlap, while threads that only compete for CPUs keep about a third.
 */
static bool takes_turns(const struct stretch_request *requests, struct subset own,
			struct subset all)
{
	uint64_t from_ns = UINT64_MAX, until_ns = 0, overlaps = 0;
	double busy_ns = 0, expected;

	for (uint32_t i = 0; i < own.count; i++) {
		uint64_t start_ns = requests[own.indices[i]].submitted_ns;
		uint64_t end_ns = requests[own.indices[i]].done_ns;

		overlaps += submitted_between(requests, all, start_ns, end_ns) -
			    submitted_between(requests, own, start_ns, end_ns);
		busy_ns += (double)(end_ns - start_ns);
		from_ns = min_u64(from_ns, start_ns);
		until_ns = max_u64(until_ns, end_ns);
	}
	if (until_ns <= from_ns)
		return false;
	expected = busy_ns / (double)(until_ns - from_ns) *
		   (submitted_between(requests, all, from_ns, until_ns) -
		    submitted_between(requests, own, from_ns, until_ns));
	return expected >= TELLING_OVERLAPS && (double)overlaps < expected / 10;
}

static int by_index(const void *first, const void *second)
{
	return compare(*(const uint32_t *)first, *(const uint32_t *)second);
}

/* "room" holds three indices for each request. */
static void link_threads(struct stretch *stretch, uint32_t *room)
{
	struct stretch_request *requests = stretch->requests;
	struct subset all = { room, stretch->count }, writes;
	struct subset serial = { room + 2 * (size_t)all.count, 0 };
	uint32_t serial_threads = 0;

	for (uint32_t i = 0; i < all.count; i++)
		all.indices[i] = i;
	writes = awaited_writes(requests, all, room + all.count);
	qsort_r(all.indices, all.count, sizeof(*all.indices), by_thread, requests);
	for (uint32_t i = 0; i < all.count;) {
		struct subset thread = { &all.indices[i], 0 }, own_writes;
		uint32_t first = thread.indices[0];

		for (; i < all.count && requests[all.indices[i]].tid == requests[first].tid; i++)
			thread.count++;
		stretch->overlapped += link_sequence(requests, thread, SEQUENCE_THREAD);
		if (first)
			link_start(requests, first);
		own_writes = awaited_writes(requests, thread, serial.indices + serial.count);
		if (takes_turns(requests, own_writes, writes)) {
			serial.count += own_writes.count;
			serial_threads++;
		}
	}
	qsort(serial.indices, serial.count, sizeof(*serial.indices), by_index);
	link_sequence(requests, serial, SEQUENCE_WRITERS);
	stretch->has_serial_writers = serial_threads > 1;
}

int stretch_link(struct stretch *stretch, struct error *err)
{
	uint32_t *room = alloc_zeroed(stretch->count, 3 * sizeof(*room), err);

	if (!room)
		return -1;
	qsort(stretch->requests, stretch->count, sizeof(*stretch->requests), by_submission);
	for (uint32_t i = 0; i < stretch->count; i++) {
		struct stretch_request *request = &stretch->requests[i];

		for (enum sequence in = 0; in < SEQUENCES; in++)
			request->after_submission[in] = request->after_completion[in] = NO_REQUEST;
		request->prerequisites = 0;
	}
	stretch->overlapped = 0;
	link_threads(stretch, room);
	free(room);
	return 0;
}

void stretch_free(struct stretch *stretch)
{
	free(stretch->requests);
	*stretch = (struct stretch){ 0 };
}
