/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets the kernel up for one run: instances, tracepoints, filters, and a reader for each CPU. */
#ifndef BLKSNOOP_KERNEL_TRACER_H
#define BLKSNOOP_KERNEL_TRACER_H

#include "kernel/filter.h"
#include "kernel/instance.h"
#include "kernel/merge.h"
#include "kernel/mount.h"

struct tracer_config {
	uint32_t needs, wants; /* enum trace_feature */
	struct filter_spec filter;
	const uint32_t *pids; /* only these processes' requests matter */
	uint32_t pid_count;
	bool only_ext4;	    /* no other file system on the traced devices is likely to be synced */
	uint64_t buffer_kb; /* 0 to suit the machine */
	/* Where tracefs and sysfs are; NULL for this machine's own. */
	const char *tracing_path;
	const char *sysfs_path;
};

struct tracer {
	struct tracing_dir tracing;
	/* set_event_pid gates every event of an instance, so creations by process need a second. */
	struct instance instances[2];
	struct page_layout pages[2];
	uint32_t instance_count;
	struct merge merge;

	uint32_t features;
	bool tasks_filtered;
	bool marks_loss; /* else only the statistics tell of it */
	uint64_t buffer_kb;
	int online_fd;
	char online[1024];
};

/* Leaves recording off. On failure too, tracer_close() must follow. */
int tracer_open(struct tracer *tracer, const struct tracer_config *config, struct error *err);
int tracer_record(const struct tracer *tracer, bool on, struct error *err);
/* Starts reading any CPU that has come online. Those that went offline are still drained. */
int tracer_follow_cpus(struct tracer *tracer, struct error *err);
void tracer_close(struct tracer *tracer);

uint64_t default_buffer_kb(uint64_t memory_bytes, uint32_t cpus);

#endif
