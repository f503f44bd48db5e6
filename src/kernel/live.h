/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source that traces this machine. */
#ifndef BLKSNOOP_KERNEL_LIVE_H
#define BLKSNOOP_KERNEL_LIVE_H

#include "kernel/tracefs/tracer.h"

/* The longest time between two reads of the buffers, in a run that dozes. */
#define DOZING_ROUND_NS (500 * NS_PER_MS)

struct live_config {
	struct tracer_config tracer;
	uint64_t duration_ns;	/* 0 for no limit */
	bool light;		/* as in struct trace_info */
	bool describes_devices; /* survey them, and note how the kernel's own counters move */
	bool dozes;		/* read the buffers less often while the devices are idle */
	bool has_budget;	/* see kernel/tracefs/budget.h */
};

/* Tracing is on when this returns. It takes over the table of devices, even if it fails. */
struct source *live_open(const struct live_config *config, struct device_table *devices,
			 struct error *err);
/* Turns tracing off if the run is over. For a caller that is held up between two reads. */
int live_stop_if_due(struct source *source, struct error *err);

#endif
