/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One of compare's two inputs: its report, and its latencies in the detail that judging needs. */
#ifndef BLKSNOOP_CMD_COMPARE_SIDE_H
#define BLKSNOOP_CMD_COMPARE_SIDE_H

#include "cmd/compare/process_waits.h"
#include "report/report.h"
#include "stats/batches.h"

enum latency_span {
	IN_DEVICE,
	WITH_QUEUE, /* only of requests whose creation or insert was seen */
	IN_ALL, /* only of those whose bios were seen: from the first wait that any event shows */
	LATENCY_SPANS,
};

struct device_latencies {
	struct io_dev dev;
	struct batches of[IO_OP_COUNT][LATENCY_SPANS];
};

struct side {
	const char *input;
	struct report report; /* its sink is the first of the list to feed */
	struct sink sink;
	struct device_states latencies;
	struct process_waits waits;
};

void side_init(struct side *side, const char *input);
/* Of a device in the report's summary. They are empty if it completed nothing. */
const struct device_latencies *side_latencies(struct side *side, struct io_dev dev);
/* The step in which its latencies are stated. */
uint64_t side_resolution_ns(const struct side *side);
void side_free(struct side *side);

/* A log without them has latencies, but no rates or stalls. */
static inline bool side_has_times(const struct side *side)
{
	return side->report.summary.info.features & TRACE_TIMES;
}

#endif
