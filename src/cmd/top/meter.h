/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measures one device interval by interval. */
#ifndef BLKSNOOP_CMD_TOP_METER_H
#define BLKSNOOP_CMD_TOP_METER_H

#include "cmd/top/frame.h"
#include "model/sink.h"

/* A zeroed struct is ready. */
struct meter {
	struct io_dev dev;
	uint64_t depth;
	bool is_chosen; /* so it has a line even when idle */

	/* Of this interval. */
	struct top_load load;
	struct histogram latencies;
	uint64_t slowest_ns;	 /* with the time before issue */
	uint64_t in_flight_ns;	 /* the depth, integrated over time... */
	uint64_t depth_until_ns; /* ...up to here */
	uint64_t hung_before; /* in flight since before the trace or a loss; the caller sets it */
	uint64_t hung_ns;     /* and this */

	uint32_t frames_to_show; /* should it stay idle */
	uint64_t history_ns[TOP_HISTORY];
};

void meter_issue(struct meter *meter, uint64_t now_ns);
void meter_withdraw(struct meter *meter, uint64_t now_ns);
void meter_complete(struct meter *meter, const struct io_request *request, uint64_t now_ns);
/*
 * Ends the interval, and fills in the line but for its names. The frame must have its diagnosis.
 * Returns whether to show the line.
 */
bool meter_read(struct meter *meter, const struct top_frame *frame, struct top_line *line,
		struct error *err);
void meter_free(struct meter *meter);

#endif
