/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decides when a run without an end sheds "detail": the events that tell how each bio and request
 * came about. They are dear only while I/O is fast, and needed only while it is slow.
 *
 *                   they have cost more than the budget, and nothing is slow
 *         tracing -----------------------------------------------------------> shedding
 *         detail  <----------------------------------------------------------- detail
 *                   something is slow; or they would now fit; or it is time to try again
 *
 * Issues, completions, failed bios, syncs, dirtied files and processes are always traced.
 * kernel/facts/shed_counters.h and sleeps.h find what else is slow meanwhile.
 */
#ifndef BLKSNOOP_KERNEL_TRACEFS_BUDGET_H
#define BLKSNOOP_KERNEL_TRACEFS_BUDGET_H

#include "base/macros.h"
#include "model/event_table.h"

/* An event takes about a microsecond to write and read, so this is 2% of each CPU. */
#define BUDGET_EVENTS_PER_S 20000
/* One reader cannot keep up with more than the budget of so many CPUs. */
#define BUDGET_CPUS_MAX 16
/* A burst may spend the budget of this much time at once. It may be a flood for a slow disk. */
#define BUDGET_BURST_NS (250 * NS_PER_MS)
/* And only this much, once so many requests have ended in it as to show that it is not. */
#define BUDGET_FAST_BURST_NS (50 * NS_PER_MS)
#define BUDGET_FAST_REQUESTS 256
#define BUDGET_RETRY_NS (10 * NS_PER_S)
/* A request or a sleep of this length brings the detail back, and keeps it for the second time. */
#define RISEN_LATENCY_NS (50 * NS_PER_MS)
#define DETAIL_KEPT_NS (3 * NS_PER_S)
#define TIMED_REQUESTS 4096

/* A zeroed struct has no limit. */
struct budget {
	uint64_t events_per_s;
	bool is_shedding;
	uint64_t detail_since_ns; /* UINT64_MAX while shedding */
	uint64_t needed_until_ns;

	/* The counts are since "since_ns". */
	uint64_t since_ns, requests, events, scheduler_events;
	/* When shedding began. */
	double events_per_request;
	uint64_t switches_per_s;
	uint64_t retry_ns;

	/* Requests in flight, by a hash of their place. One that finds its slot taken is left out.
	 */
	struct timed_request {
		uint64_t key, issued_ns;
	} timed[TIMED_REQUESTS];
};

/* Returns whether is_shedding has changed. To take up detail, the caller sets detail_since_ns. */
bool budget_review(struct budget *budget, uint64_t now_ns);

static inline bool io_event_is_detail(enum io_event_kind kind)
{
	const uint32_t features = TRACE_CREATIONS | TRACE_INSERTS | TRACE_MERGES |
				  TRACE_FRONT_MERGES | TRACE_BIOS | TRACE_STACKS |
				  TRACE_THROTTLE_WAITS | TRACE_FILES | TRACE_JOURNAL;

	/* The kernel filters every page for that sample. Whoever first dirties a file still shows.
	 */
	if (kind == IO_EVENT_PAGE_DIRTIED)
		return true;
	return (event_table[kind].feature & features) && kind != IO_EVENT_NEW_TASK;
}

static inline void budget_keep_detail(struct budget *budget, uint64_t now_ns)
{
	budget->needed_until_ns = max_u64(budget->needed_until_ns, now_ns + DETAIL_KEPT_NS);
}

/* Counts an event from the kernel. Returns false if it is detail that has been shed. */
bool budget_admits(struct budget *budget, const struct io_event *event);

#endif
