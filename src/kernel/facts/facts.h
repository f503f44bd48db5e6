/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Puts what this machine can tell, beyond its tracepoints, into the stream of events.
 *
 * A "fact" is an event with no tracepoint, such as a file's name or a cgroup's limit. Since facts
 * travel with the other events, a capture gives the same answers as the live run, on any machine.
 * A capture may lose all that precedes a checkpoint, so a fact is told again after one if it is
 * still needed.
 */
#ifndef BLKSNOOP_KERNEL_FACTS_FACTS_H
#define BLKSNOOP_KERNEL_FACTS_FACTS_H

#include "base/clock.h"
#include "base/span.h"
#include "kernel/machine/sysfs.h"
#include "model/condition.h"
#include "model/source.h"

#define FACT_FINDERS_MAX 16
/* Facts beyond these, at one moment, are left out. */
#define FACTS_QUEUED_MAX 65536
#define FACT_TEXTS_MAX (4 * MIB)

#define SUSPECT_STACKS_MAX 16
#define IDLE_SCAN_DELAY_NS (4 * NS_PER_S)

struct facts;
struct tracer;

/* Every operation is optional. None may block on a disk, since the reader would stop with it. */
struct fact_finder {
	uint32_t feature; /* enum trace_feature: it runs if one of these is traced */
	uint32_t hears;	  /* the features whose events go to observe() */
	size_t size;	  /* of its state, which starts out zeroed */

	/* Before recording starts. If this fails, close() follows, and the feature is missing. */
	bool (*open)(void *state, struct facts *facts);
	/* At the start, and after each checkpoint. */
	void (*restate)(void *state, struct facts *facts);
	/*
	 * It may complete the event, or return false to drop it. Its facts go first. Of a stream of
	 * bios it hears only the first; any other event that is heard ends the stream.
	 */
	bool (*observe)(void *state, struct facts *facts, struct io_event *event);
	/* Names a task that no event has named, and tells what is known of it. */
	void (*introduce)(void *state, struct facts *facts, struct io_task *task);
	/* Several times a second, and with "last" once all events have been read. */
	void (*collect)(void *state, struct facts *facts, bool last);
	void (*close)(void *state);
};

struct queued_fact {
	struct io_event event;
	size_t text_at;
};

/* The bios that a thread submits to a device in a row, and their admissions. Zeroed for none. */
struct bio_stream {
	struct io_dev dev;
	uint32_t tid;
	uint32_t op_plus_one;
};

/* A zeroed struct has no finders. */
struct facts {
	const struct machine *machine;
	const struct trace_info *info;
	struct tracer *tracer;	      /* for switching the events that are EVENT_FOR_FINDER */
	uint64_t clock_offset_ns;     /* from CLOCK_MONOTONIC to the trace's clock, modulo 2^64 */
	uint64_t losses, loss_end_ns; /* how often events were lost, and up to when */
	uint64_t sheddings;	      /* how often detail was shed */
	uint64_t now_ns;
	uint64_t latest_io_ns; /* of a request or a bio on a traced device */
	uint64_t slow_ns;      /* when a thread last waited long, so that a closer look may pay */
	uint32_t slow_tid;
	bool samples_sleeps; /* no event shows their ends */
	bool polls;	     /* nor their beginnings */
	/* Stacked devices that may hold bios which were shed. Whoever looks at them empties it. */
	struct io_dev suspects[SUSPECT_STACKS_MAX];
	uint32_t suspect_count;
	/* So far. A fact that was told at this count need not be told again. */
	uint64_t checkpoints;

	struct {
		const struct fact_finder *finder;
		void *state;
	} running[FACT_FINDERS_MAX];
	uint32_t running_count;
	uint16_t listeners[IO_EVENT_KINDS]; /* a bit for each of "running" that hears the kind */
	struct bio_stream stream;

	struct queued_fact *queue;
	uint32_t queued, taken;
	char *texts;
	size_t texts_used;
	struct io_event left_out;
};

/* For finders: queues a fact, and returns it for them to fill in at once. "text" may be NULL. */
struct io_event *facts_add(struct facts *facts, enum io_event_kind kind, const char *text);

/* The same for an IO_EVENT_CONDITION. */
struct io_event *facts_add_condition(struct facts *facts, enum condition_kind kind,
				     const char *text, struct span span);
/* The task of a thread that a fact is about to name. "comm" may be empty. */
struct io_task facts_introduce(struct facts *facts, uint32_t tid, const char *comm);

/* Starts the finders of the info's features, and returns the features that could not be had. */
uint32_t facts_open(struct facts *facts, const struct fact_finder *const *finders,
		    const struct machine *machine, const struct trace_info *info,
		    struct error *err);
void facts_restate(struct facts *facts, uint64_t now_ns);
void facts_collect(struct facts *facts, uint64_t now_ns, bool last);
/* Returns false if the event was dropped, or was queued behind its facts. */
bool facts_observe(struct facts *facts, struct io_event *event);
/* Moves the oldest fact into a batch that has room. */
void facts_take(struct facts *facts, struct batch *batch);
void facts_close(struct facts *facts);

static inline void facts_note_loss(struct facts *facts, const struct io_loss *loss)
{
	facts->losses++;
	facts->stream = (struct bio_stream){ 0 };
	facts->loss_end_ns = max_u64(facts->loss_end_ns, loss->until_ns);
}

static inline void facts_suspect_stack(struct facts *facts, struct io_dev dev)
{
	if (facts->suspect_count < SUSPECT_STACKS_MAX)
		facts->suspects[facts->suspect_count++] = dev;
}

/* While the traced devices are idle there is nothing to explain, so looking around can wait. */
static inline bool facts_scan_is_due(const struct facts *facts, uint64_t now_ns, uint64_t due_ns)
{
	bool is_idle =
		sub_or_zero(facts->now_ns, max_u64(facts->latest_io_ns, facts->info->start_ns)) >
		IDLE_SCAN_DELAY_NS;

	return now_ns >= due_ns + (is_idle ? IDLE_SCAN_DELAY_NS : 0);
}

/* The trace's clock at this moment, which is ahead of the events that have been read. */
static inline uint64_t facts_present_ns(const struct facts *facts)
{
	return clock_ns(CLOCK_MONOTONIC) + facts->clock_offset_ns;
}

static inline bool facts_had_slow_wait(const struct facts *facts)
{
	return facts->slow_ns && facts->now_ns < facts->slow_ns + NS_PER_S;
}

static inline bool facts_are_queued(const struct facts *facts)
{
	return facts->queued;
}

#endif
