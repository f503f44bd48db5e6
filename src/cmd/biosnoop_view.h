/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One row for each request, with its owner, in biosnoop's columns. */
#ifndef BLKSNOOP_CMD_BIOSNOOP_VIEW_H
#define BLKSNOOP_CMD_BIOSNOOP_VIEW_H

#include "base/outbuf.h"
#include "model/sink.h"

struct biosnoop_view {
	struct sink sink;
	struct outbuf *out;
	bool show_queue, show_pattern, wall_clock;
	uint64_t min_latency_ns;

	struct device_states disks;
	bool has_first;
	int64_t first_us;
};

/* The caller has zeroed it and set the options. */
void biosnoop_view_init(struct biosnoop_view *view, struct outbuf *out);
void biosnoop_view_free(struct biosnoop_view *view);

#endif
