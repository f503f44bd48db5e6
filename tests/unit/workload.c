/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "workload.h"

#include <stdlib.h>
#include <string.h>

#include "harness.h"

#define KWORKER 9
/* Each story has its own residue of time, so that no two events tie. */
#define TIME_GRAIN 8192

/* One request's life, which overlaps with many others. */
struct story {
	struct workload *workload;
	bool merge_events;
	uint64_t time_ns;
	const char *type;
	uint64_t sector;
	uint32_t sectors;
	struct io_request truth;
};

static bool chance(uint64_t percent)
{
	return random_below(100) < percent;
}

static struct io_event *emit(struct story *story, enum io_event_kind kind, const char *type,
			     uint64_t sector, uint32_t sectors, uint32_t tid)
{
	struct workload *workload = story->workload;
	struct io_event *event = &workload->events[workload->event_count++];

	story->time_ns += (1 + random_below(40)) * TIME_GRAIN;
	*event = make_event(kind, story->time_ns, type, sector, sectors, tid);
	return event;
}

static struct io_event *emit_own(struct story *story, enum io_event_kind kind, uint32_t tid)
{
	return emit(story, kind, story->type, story->sector, story->sectors, tid);
}

static void tell_merges(struct story *story)
{
	if (chance(25)) {
		story->sector -= 8;
		story->sectors += 8;
		if (story->merge_events)
			emit(story, IO_EVENT_FRONT_MERGE, story->type, story->sector, 8, 0);
	}
	if (chance(25))
		story->sectors += 16;
	if (chance(25)) {
		uint64_t next = story->sector + story->sectors;

		emit(story, IO_EVENT_CREATE, story->type, next, 8, 77);
		emit(story, IO_EVENT_INSERT, story->type, next, 8, 77);
		if (story->merge_events)
			emit(story, IO_EVENT_MERGE, story->type, next, 8, 0);
		story->sectors += 8;
	}
}

/* Events move when they are sorted, so the truth cannot point into them. */
static const struct io_task *keep_task(const struct io_task *task)
{
	static struct task_table tasks;
	struct error err = { 0 };

	/* There are too few for any to be evicted. */
	return task_table_get(&tasks, task, &err);
}

static void tell_issue(struct story *story, bool counts)
{
	for (;;) {
		const struct io_event *issue =
			emit_own(story, IO_EVENT_ISSUE, chance(50) ? KWORKER : 8);

		if (!story->truth.queued_ns)
			story->truth.queued_ns = issue->time_ns;
		if (counts) {
			story->truth.issued_ns = issue->time_ns;
			story->truth.issuer = keep_task(&issue->task);
		}
		if (!chance(15))
			return;
		emit_own(story, IO_EVENT_REQUEUE, 0);
		story->workload->requeues++;
		if (chance(50) && story->sectors)
			emit_own(story, IO_EVENT_INSERT, KWORKER);
	}
}

static void tell_end(struct story *story, uint64_t sector, bool fails)
{
	struct io_event *end =
		emit(story, IO_EVENT_COMPLETE, story->type, sector, story->sectors, 0);

	story->truth.error = end->error = chance(3) || fails ? -5 : 0;
	story->truth.done_ns = end->time_ns;
	story->truth.type = end->type;
	story->workload->requests[story->workload->request_count++] = story->truth;
}

static void tell_creation(struct story *story, const char *type)
{
	uint32_t owner = 100 + (uint32_t)random_below(300);
	const struct io_event *created =
		emit(story, IO_EVENT_CREATE, type, story->sector, story->sectors, owner);

	story->truth = (struct io_request){ .created_ns = created->time_ns,
					    .owner = keep_task(&created->task) };
}

static void tell_data(struct story *story)
{
	static const char *const types[] = { "R", "RA", "W", "WS", "DS" };

	story->type = types[random_below(ARRAY_SIZE(types))];
	story->sectors = 8 * (1 + (uint32_t)random_below(4));
	tell_creation(story, story->type);
	if (chance(70)) {
		story->truth.queued_ns =
			emit_own(story, IO_EVENT_INSERT, story->truth.owner->tid)->time_ns;
		tell_merges(story);
	}
	story->truth.sector = story->sector;
	story->truth.bytes = (uint64_t)story->sectors * SECTOR_BYTES;
	tell_issue(story, true);
	while (story->sectors > 8 && chance(20)) {
		emit(story, IO_EVENT_COMPLETE, story->type, story->sector, 8, 0);
		story->sector += 8;
		story->sectors -= 8;
		if (chance(50)) {
			emit_own(story, IO_EVENT_REQUEUE, 0);
			story->workload->requeues++;
			tell_issue(story, false);
		}
	}
	/* SCSI completes nothing of a request before it fails all of it. */
	bool fails = chance(5);

	if (fails)
		emit(story, IO_EVENT_COMPLETE, story->type, story->sector, 0, 0);
	tell_end(story, story->sector, fails);
}

static void tell_fsync(struct story *story)
{
	story->type = "FF";
	story->sector = 0;
	tell_creation(story, "FWS");
	tell_issue(story, true);
	tell_end(story, SECTOR_UNSET, false);
	emit(story, IO_EVENT_COMPLETE, "WS", 0, 0, 0);
}

static int by_time(const void *a, const void *b)
{
	return ((const struct io_event *)a)->time_ns < ((const struct io_event *)b)->time_ns ? -1 :
											       1;
}

static int by_end(const void *a, const void *b)
{
	return ((const struct io_request *)a)->done_ns < ((const struct io_request *)b)->done_ns ?
		       -1 :
		       1;
}

struct workload workload_make(uint64_t seed, size_t count, bool merge_events)
{
	struct workload workload = {
		.events = calloc(count + 8, 32 * sizeof(struct io_event)),
		.requests = calloc(count, sizeof(struct io_request)),
	};
	uint64_t slot_free_ns[64] = { 0 }, flush_free_ns = 0;

	ck_assert(workload.events && workload.requests && count < TIME_GRAIN);
	random_seed(seed);
	for (size_t i = 0; i < count; i++) {
		/* Sectors are used again and again, so that anything stale would be caught. */
		size_t slot = (size_t)random_below(ARRAY_SIZE(slot_free_ns));
		bool is_fsync = chance(5);
		uint64_t *free_ns = is_fsync ? &flush_free_ns : &slot_free_ns[slot];
		struct story story = { &workload, merge_events, .sector = 128 * slot + 8 };

		story.time_ns = (max_u64(*free_ns / TIME_GRAIN + 1, 1000 + 5 * i)) * TIME_GRAIN + i;
		if (is_fsync)
			tell_fsync(&story);
		else
			tell_data(&story);
		*free_ns = story.time_ns;
	}
	qsort(workload.events, workload.event_count, sizeof(struct io_event), by_time);
	qsort(workload.requests, workload.request_count, sizeof(struct io_request), by_end);
	return workload;
}

void workload_assert_paired(const struct workload *workload, const struct io_request *requests,
			    size_t count)
{
	ck_assert_uint_eq(count, workload->request_count);
	for (size_t i = 0; i < count; i++) {
		const struct io_request *got = &requests[i], *want = &workload->requests[i];
		/*
		 * Only the first to wait is sure of its flush, and other empty completions blur
		 * that.
		 */
		bool owner_known = want->type.op != IO_FLUSH || got->creation_seen;

		if (got->done_ns != want->done_ns || got->issued_ns != want->issued_ns ||
		    got->queued_ns != want->queued_ns || got->sector != want->sector ||
		    got->bytes != want->bytes || got->error != want->error ||
		    got->latency_ns != want->done_ns - want->issued_ns ||
		    strcmp(got->type.text, want->type.text) != 0 ||
		    strcmp(got->issuer->comm, want->issuer->comm) != 0 ||
		    (owner_known &&
		     (got->created_ns != want->created_ns || got->owner->tid != want->owner->tid)))
			ck_abort_msg("request %zu (%s at %llu) differs", i, want->type.text,
				     (unsigned long long)want->sector);
	}
}

void workload_free(struct workload *workload)
{
	free(workload->events);
	free(workload->requests);
}
