/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the counters in Prometheus's text format. What was not measured is left out. */
#ifndef BLKSNOOP_CMD_WATCH_METRICS_EXPOSITION_H
#define BLKSNOOP_CMD_WATCH_METRICS_EXPOSITION_H

#include "base/outbuf.h"
#include "cmd/watch/metrics/counters.h"

struct exposition {
	const struct counters *counters; /* just settled */
	bool has_bursts;
	uint64_t incidents;
	uint64_t wall_ns; /* since 1970; 0 if it is not known */
};

void exposition_write(struct outbuf *out, const struct exposition *exposition);

#endif
