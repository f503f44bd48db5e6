/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets the kernel up for one run: its instances, and a reader for each CPU. */
#ifndef BLKSNOOP_KERNEL_TRACEFS_TRACER_H
#define BLKSNOOP_KERNEL_TRACEFS_TRACER_H

#include "kernel/tracefs/cpus.h"
#include "kernel/tracefs/filter.h"
#include "kernel/tracefs/instance.h"
#include "kernel/tracefs/merge.h"
#include "kernel/tracefs/mount.h"

/* It must outlive the tracer. */
struct tracer_config {
	uint32_t needs, wants; /* enum trace_feature */
	struct filter_spec filter;
	const uint32_t *pids; /* only these processes' requests matter */
	uint32_t pid_count;
	bool only_ext4;	    /* no other file system on the traced devices is likely to be synced */
	bool filters_late;  /* as kernel/tracefs/sector_filter.h tells */
	uint64_t buffer_kb; /* 0 to suit the machine */
	/* Where tracefs, sysfs and procfs are; NULL for this machine's own. */
	const char *tracing_path;
	const char *sysfs_path;
	const char *proc_path;
};

/* An event that is EVENT_FOR_FINDER. */
struct switched_event {
	const char *name; /* on this kernel; NULL until the decoder knows it */
	uint64_t devices_digest;
	bool on;
};

struct tracer {
	struct tracing_dir tracing;
	/* set_event_pid gates every event of an instance, so creations by process need a second. */
	struct instance instances[2];
	struct page_layout pages[2];
	uint32_t instance_count;
	const struct filter_spec *filter;
	struct merge merge;
	struct switched_event switched[IO_EVENT_KINDS];
	const char *enabled[IO_EVENT_KINDS]; /* the names of the others, where they are on */
	uint32_t kinds_to_switch;	     /* so many at the end of the table */
	bool told_of_foreign_filter;
	bool bdi_names_may_oops;

	uint32_t features;
	bool tasks_filtered;
	bool marks_loss; /* else only the statistics tell of it */
	uint64_t buffer_kb;
	struct cpus cpus;
};

/* Leaves recording off. On failure too, tracer_close() must follow. */
int tracer_open(struct tracer *tracer, const struct tracer_config *config, struct error *err);
int tracer_record(const struct tracer *tracer, bool on, struct error *err);
/* Starts reading any CPU that has come online, even if it has left again. None is ever dropped. */
int tracer_follow_cpus(struct tracer *tracer, struct error *err);
void tracer_close(struct tracer *tracer);

uint64_t default_buffer_kb(uint64_t memory_bytes, uint32_t cpus);

#endif
