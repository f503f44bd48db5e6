/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where results go: one sink for each view. A run feeds a list of them. How each is fed depends
 * only on what it declares itself, so adding one changes no other's result.
 */
#ifndef BLKSNOOP_MODEL_SINK_H
#define BLKSNOOP_MODEL_SINK_H

#include "model/source.h"
#include "model/wait/sync.h"

struct io_file_change;
struct sink;

enum sink_flag {
	/* It measures rates or intervals, so joined traces are shifted to follow one another. */
	SINK_STEADY_TIME = 1 << 0,
	/* It follows what is in flight, so a log's starts are put in order among its ends. */
	SINK_IN_FLIGHT = 1 << 1,
	/* Unfinished requests are searched for those that are stuck. */
	SINK_STUCK = 1 << 2,
	/* Of a chosen dm device it gets only its own I/O, not all that is on its disks. */
	SINK_OWN_IO = 1 << 3,
	/* The waits of threads are followed, with their calls of fsync. */
	SINK_WAITS = 1 << 4,
	/* It is told what processes do to files, before that becomes I/O. */
	SINK_FILE_CHANGES = 1 << 5,
};

/* An operation that is left out is skipped. One that fails records that in sink->err. */
struct sink_ops {
	uint32_t flags; /* enum sink_flag */
	/* Tracing is on, or the file is open. */
	void (*start)(struct sink *sink);
	/* Called once with the time at which the trace begins, then whenever wake_ns is reached. */
	void (*advance)(struct sink *sink, uint64_t now_ns);
	/* An event that it hears, before pairing. Those of requests are of the selected devices. */
	void (*event)(struct sink *sink, const struct io_event *event);
	/* SINK_IN_FLIGHT: a request entered the device; "again" after a requeue. */
	void (*issue)(struct sink *sink, const struct io_request *request, bool again);
	/* SINK_IN_FLIGHT: it left unfinished: requeued, or dropped. */
	void (*withdraw)(struct sink *sink, const struct io_request *request);
	/* A request finished. */
	void (*request)(struct sink *sink, const struct io_request *request);
	/* One finished that is not of the chosen volume or cgroup, but shares its disk. */
	void (*other_request)(struct sink *sink, const struct io_request *request);
	/* A bio ended on a stacked device. One that crosses several ends on each, lowest first. */
	void (*stacked_bio)(struct sink *sink, const struct io_stacked_bio *stacked);
	/* A completion that ended no request: unmatched, or of zero length with an error. */
	void (*stray)(struct sink *sink, const struct io_event *event);
	/* SINK_STUCK: a request is over STUCK_NS old; told once, and as "final" at the end. */
	void (*stuck)(struct sink *sink, const struct io_request *request, uint64_t age_ns,
		      bool final);
	/* SINK_WAITS: once for each fsync: when it returns, or is given up, or the trace ends. */
	void (*sync)(struct sink *sink, const struct io_sync *sync);
	/* SINK_WAITS: each wait, at its end and as enum wait_state says. Dirty pauses come late. */
	void (*wait)(struct sink *sink, const struct io_wait *wait);
	/* SINK_FILE_CHANGES. Writes come only with TRACE_WRITES. */
	void (*file_change)(struct sink *sink, const struct io_file_change *change);
	void (*finish)(struct sink *sink, const struct io_audit *audit);
};

#define STUCK_NS NS_PER_S
#define SINKS_MAX 8
#define HEARS_ALL UINT32_MAX

struct sink {
	const struct sink_ops *ops;
	uint32_t needs; /* enum trace_feature: the run is refused without these */
	uint32_t wants; /* traced if possible */
	uint32_t hears; /* the events of these features, with losses and ticks; or HEARS_ALL */
	struct sink *next;

	/* Up to date in every operation, and between batches. */
	const struct trace_info *info;
	struct error *err;
	uint64_t start_ns;
	uint64_t now_ns;
	uint64_t joins;	  /* places at which another trace starts */
	uint64_t tick_ns; /* of a clock that is too coarse to time requests, else 0 */

	/* It sees only a part of the trace, and is started at start_ns, which is then set. */
	bool is_cut;
	uint64_t cut_until_ns; /* 0 if that part runs to the end */

	/* Set by the sink. */
	uint64_t wake_ns;
	bool done; /* it is finished without waiting for the others */
};

/* How much of the sink's time the disk has spent in its present hang, by its counters; or 0. */
static inline uint64_t sink_hung_ns(const struct sink *sink, const struct device *disk)
{
	return disk->hung ?
		       sub_or_zero(sink->now_ns, max_u64(disk->hung_since_ns, sink->start_ns)) :
		       0;
}

/* Adds a sink at the end of a list, before the run is opened. */
static inline void sink_append(struct sink *list, struct sink *sink)
{
	while (list->next)
		list = list->next;
	list->next = sink;
}

#endif
