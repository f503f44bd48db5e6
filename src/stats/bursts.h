/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One device's requests, told apart into normal and burst by the rule in ioburst(8). */
#ifndef BLKSNOOP_STATS_BURSTS_H
#define BLKSNOOP_STATS_BURSTS_H

#include "model/request.h"

#define LOG2_BUCKETS 64

/* What one window may hold. */
struct burst_limits {
	uint64_t window_ns;
	uint64_t requests;
	uint64_t bytes;
};

struct io_amount {
	uint64_t requests;
	uint64_t bytes;
};

struct burst_class {
	struct io_amount interval, total;
	/* Bucket n holds 2^n to 2^(n+1) - 1 microseconds, and bucket 0 also holds 0. */
	uint64_t counts[LOG2_BUCKETS];
	uint64_t sums_ns[LOG2_BUCKETS];
};

struct burst_device {
	struct io_dev dev;
	bool window_open;
	uint64_t window_ns; /* when it opened */
	struct io_amount window;
	uint64_t depth, max_depth;
	struct burst_class normal, burst;
};

struct burst_limits burst_limits_scaled(uint64_t iops, uint64_t bytes_per_s, uint64_t window_ns);

void burst_issue(struct burst_device *device, const struct burst_limits *limits,
		 const struct io_request *request, bool again);
void burst_withdraw(struct burst_device *device);
/* Returns whether it is a burst. */
bool burst_complete(struct burst_device *device, const struct burst_limits *limits,
		    const struct io_request *request);
/* The window is left alone, so that printing never changes a verdict. */
void burst_begin_interval(struct burst_device *device);

#endif
