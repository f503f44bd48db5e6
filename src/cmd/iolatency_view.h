/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A power-of-two histogram of latency for each interval. */
#ifndef BLKSNOOP_CMD_IOLATENCY_VIEW_H
#define BLKSNOOP_CMD_IOLATENCY_VIEW_H

#include "base/outbuf.h"
#include "model/sink.h"
#include "stats/intervals.h"

struct iolatency_view {
	struct sink sink;
	struct outbuf *out;
	struct intervals intervals;
	enum io_origin origin;
	bool show_time, microseconds;
	const char *banner; /* for live runs */

	/* Bucket 0 is below 1, and bucket n from 2^(n-1) to below 2^n. */
	uint64_t counts[65];
};

/* The caller has zeroed it and set the options. */
void iolatency_view_init(struct iolatency_view *view, struct outbuf *out);

#endif
