/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sink that counts for Prometheus, and keeps a file up to date for node_exporter. */
#ifndef BLKSNOOP_CMD_WATCH_METRICS_METRICS_H
#define BLKSNOOP_CMD_WATCH_METRICS_METRICS_H

#include "run/run.h"

struct metrics_options {
	const char *path;
	uint64_t interval_ns;
	uint64_t iops, bytes_per_s; /* beyond which a request is a burst; 0 for no limit */
};

struct metrics;

/* Returns NULL with run->err set. "incidents" is read until metrics_end(). */
struct metrics *metrics_new(struct run *run, const struct metrics_options *options,
			    const uint64_t *incidents);
struct sink *metrics_sink(struct metrics *metrics);
/* Writes the file once more if the run got to its end, and frees it. Accepts NULL. */
void metrics_end(struct metrics *metrics);

#endif
