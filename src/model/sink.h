/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where selected requests go: one sink for each view. */
#ifndef BLKSNOOP_MODEL_SINK_H
#define BLKSNOOP_MODEL_SINK_H

#include "model/source.h"

struct sink;

/* Every operation is optional. One that fails records that in sink->err. */
struct sink_ops {
	/* Tracing is on, or the file is open. */
	void (*start)(struct sink *sink);
	/* Called once with the time at which the trace begins, then whenever wake_ns is reached. */
	void (*advance)(struct sink *sink, uint64_t now_ns);
	/* Every event of the selected devices, before pairing. */
	void (*event)(struct sink *sink, const struct io_event *event);
	/* A request entered the device; "again" after a requeue. */
	void (*issue)(struct sink *sink, const struct io_request *request, bool again);
	/* It left unfinished: requeued, or dropped. */
	void (*withdraw)(struct sink *sink, const struct io_request *request);
	/* It left finished. */
	void (*request)(struct sink *sink, const struct io_request *request);
	/* A completion that ended no request: unmatched, or of zero length with an error. */
	void (*stray)(struct sink *sink, const struct io_event *event);
	/* A request is over STUCK_NS old: once when first noticed, and with "final" at the end. */
	void (*stuck)(struct sink *sink, const struct io_request *request, uint64_t age_ns,
		      bool final);
	void (*finish)(struct sink *sink, const struct io_audit *audit);
};

#define STUCK_NS NS_PER_S

struct sink {
	const struct sink_ops *ops;
	uint32_t needs; /* enum trace_feature: the run is refused without these */
	uint32_t wants; /* traced if possible */

	/* Kept up to date by the run. */
	const struct trace_info *info;
	struct error *err;
	uint64_t start_ns;
	uint64_t now_ns;
	uint64_t joins;	  /* places at which another trace starts */
	uint64_t tick_ns; /* of a clock that is too coarse to time requests, else 0 */

	/* Set by the sink. */
	uint64_t wake_ns;
	bool done;
};

#endif
