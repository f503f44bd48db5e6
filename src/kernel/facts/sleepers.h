/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What sleeps.c, which follows the events, shares with sleep_samples.c and sleep_storms.c. */
#ifndef BLKSNOOP_KERNEL_FACTS_SLEEPERS_H
#define BLKSNOOP_KERNEL_FACTS_SLEEPERS_H

#include "kernel/facts/sleeps.h"
#include "kernel/machine/query_thread.h"
#include "kernel/machine/thread_query.h"
#include "kernel/tracefs/tracer.h"

/* Threads that are followed at once. One that is awake gives way to another. */
#define SLEEPERS_MAX 2048
#define SAMPLES_AT_ONCE 16
#define STUCK_READERS_MAX 4
#define CPU_LIMITS_KEPT 16
#define RECENT_THREADS 1024

/* A sleep of this length is told while it lasts, and its stack is read. */
#define LONG_SLEEP_NS (10 * NS_PER_MS)

/* Where the scheduler is not traced at all, all threads are scanned this often. */
#define POLL_NS (150 * NS_PER_MS)

struct sleep_sample {
	struct span span; /* in which /proc was read; of no length once it has been used */
	bool is_asleep;
	uint32_t sleeps;
	enum sleep_reason reason;
	struct io_dev dev;
};

struct sleeper {
	uint32_t tid;
	char comm[16];

	uint64_t since_ns; /* 0 while it runs */
	uint64_t woken_ns;
	uint64_t seen_ns; /* when /proc last showed it asleep */
	uint32_t waker;	  /* 0 for an interrupt */
	uint64_t waker_cpu_ns;
	uint32_t sleeps; /* as in struct thread_query, once /proc has shown this sleep */
	bool is_sure, is_told;
	enum sleep_reason reason;
	struct io_dev dev;
	uint64_t reclaim_ns; /* since when it has reclaimed memory without a sleep, or 0 */

	struct sleep_sample sample; /* that the trace has yet to reach */
	uint64_t sample_due_ns;
	uint64_t asleep_ns;  /* since the last round of samples */
	bool waited_for_cpu; /* long, since then */
	/* Short sleeps cannot each be sampled, so they share a shortage of memory that one showed.
	 */
	enum sleep_reason shortage;
	uint64_t shortage_until_ns;
	uint64_t memory_asked_ns;			/* when its limit was last looked for */
	uint64_t counted_ns, read_bytes, refault_bytes; /* as in struct thread_query, and when */
	bool refaults;
};

struct sampler {
	struct thread_query blank; /* its "proc" is NULL where that has other IDs than the trace */
	struct query_thread thread;
	uint32_t asked[SAMPLES_AT_ONCE + 4], asked_count; /* the threads of this round */
	uint64_t answered_ns;
	struct {
		struct query_thread thread;
		uint32_t tid; /* whose files in /proc it hangs on */
	} stuck[STUCK_READERS_MAX];
	uint32_t stuck_count;
	uint64_t round_ns, memory_due_ns, hog_due_ns;
	bool has_scanned;
	bool must_poll;	    /* switches cannot be filtered, so dear scans only come less often */
	uint64_t rescan_ns; /* not before this, however often events are lost */
	/* The latest scan of all threads. */
	uint64_t scan_ns, scan_gap_ns; /* when it ended, and how long after the one before */
	uint64_t polled_until_ns;      /* when polls last gave way to events */
	struct listed_sleeper listed[SLEEPERS_LISTED];
	uint32_t listed_count, thread_count;
	struct {
		uint64_t key, throttled, time_ns;
	} cpu_limits[CPU_LIMITS_KEPT];
};

struct sleepers {
	struct sleeper all[SLEEPERS_MAX];
	uint32_t count, next_reused;
	uint16_t by_tid[PROCESS_SLOTS]; /* indexes into "all", by the ID modulo their number */
	struct sampler sampler;
};

struct long_run {
	uint32_t tid;
	struct span span;
};

struct runner {
	uint32_t tid;
	uint64_t since_ns; /* when it got the CPU, or lost it if it is preempted */
	bool is_preempted;
	struct span off_cpu;	/* the latest long preemption */
	struct long_run before; /* the latest on its CPU since that was idle */
};

struct sleeps {
	struct sleepers sleepers;
	uint32_t state_shift; /* some kernels from 4.14 to 4.19 report each state a bit too high */
	bool lacks_pauses; /* no event shows those for dirty memory, so they are a shortage too */
	/* By the ID modulo their number: who has submitted I/O, and who ran since when. */
	uint32_t submitters[RECENT_THREADS];
	struct runner runners[RECENT_THREADS];

	uint64_t losses;
	uint64_t sure_since_ns; /* UINT64_MAX in a storm */
	bool hides_short;	/* as was last told: in a storm, or while detail is shed */
	uint64_t window_ns, retry_ns;
	uint32_t window_switches;
	uint64_t switches_per_s; /* in the last window */
};

static inline struct sleeper *sleepers_find(struct sleepers *sleepers, uint32_t tid)
{
	struct sleeper *sleeper = &sleepers->all[sleepers->by_tid[tid % PROCESS_SLOTS]];

	return tid && sleeper->tid == tid ? sleeper : NULL;
}

/* Then no bio has shown the device that it waits for. A poll may date it a little late. */
static inline bool sleeper_began_shed(const struct sleeper *sleeper, const struct facts *facts)
{
	return sleeper->since_ns && sub_or_zero(sleeper->since_ns, POLL_NS) <
					    facts->tracer->merge.budget.detail_since_ns;
}

/* Finds or adds. Returns NULL if all are asleep. */
struct sleeper *sleepers_get(struct sleepers *sleepers, uint32_t tid);

void sleeper_begin(struct sleeper *sleeper, uint64_t since_ns, bool is_sure);

void sampler_open(struct sampler *sampler, const struct machine *machine);
void sampler_close(struct sampler *sampler);
/* Gives the sleepers their samples, and tells of the limits that were found. */
void sampler_take_answers(struct sleepers *sleepers, struct facts *facts);
/* Asks about those that are due, unless earlier questions are still open. */
void sampler_ask(struct sleepers *sleepers, struct facts *facts);

/* In sleep_storms.c. The first counts the switches of a window, and the last runs each round. */
void storm_check(struct sleeps *sleeps, struct facts *facts);
void storm_tell(struct sleeps *sleeps, struct facts *facts);
bool storm_switch_events(struct sleeps *sleeps, struct facts *facts, bool all);
void storm_review(struct sleeps *sleeps, struct facts *facts);

#endif
