/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The sink that says what each device's load would feel under given limits, and which limits a
 * target for p99 needs.
 *
 * It keeps at most FORECAST_REQUESTS, and so replays a longer trace a stretch at a time. The limits
 * that it then finds are those of the most demanding stretch.
 */
#ifndef BLKSNOOP_SIZING_FORECAST_H
#define BLKSNOOP_SIZING_FORECAST_H

#include "model/sink.h"
#include "stats/sizing.h"

/* A live run reads no events during a replay, so that must end before the kernel's buffers fill. */
#define FORECAST_REQUESTS 16384

/* Of whole waits, from submission to completion, and of the run. */
struct felt {
	uint64_t p50_ns, p99_ns, max_ns, duration_ns;
};

struct device_forecast {
	struct io_dev dev;
	struct felt traced;
	struct felt predicted; /* if there are limits */
	bool was_throttled;    /* by a cgroup, above the device */
	/* Why the load might adapt to a slower volume in a way that the trace cannot show. */
	bool has_async_threads, has_serial_writers;

	/* If there is a target. */
	struct sizing_limits needed;
	uint64_t needed_duration_ns;
	bool meets_target; /* else the traced waits alone are too long for it */
};

/* A zeroed struct is empty. */
struct forecast_summary {
	uint64_t target_ns;
	struct device_forecast *devices;
	uint32_t count;
};

struct forecast {
	struct sink sink;
	struct sizing_limits limits;
	uint64_t target_ns; /* 0 for none */
	struct device_states states;
	uint32_t kept; /* requests, over all devices */
};

/* The caller has zeroed it, and set the target. */
void forecast_init(struct forecast *forecast, const struct sizing_limits *limits);
void forecast_free(struct forecast *forecast);
/* Sums up the trace so far, with no effect on later summaries. The caller frees "devices". */
int forecast_summarize(struct forecast *forecast, uint64_t duration_ns,
		       struct forecast_summary *summary, struct error *err);

#endif
