/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One device's figures at some moment, and the judge's finding. */
#ifndef BLKSNOOP_DIAGNOSE_DISK_DEVICE_SUMMARY_H
#define BLKSNOOP_DIAGNOSE_DISK_DEVICE_SUMMARY_H

#include "diagnose/disk/profile.h"
#include "stats/file_totals.h"

/* Several turns of the slowest platter. */
#define SLOW_MEDIAN_NS (50 * NS_PER_MS)

/* Into how many equal parts the run is cut for "slowest_ns" and "requests_by_part". */
#define SLOWEST_PARTS 50
#define REQUEST_PARTS 16

/* Latencies are in the device unless they say "queue", and 0 where nothing was counted. */
struct op_summary {
	enum io_op op;
	uint64_t count, bytes;
	uint64_t p25_ns, p50_ns, p75_ns, p99_ns, p999_ns, max_ns;
	double iops, bytes_per_s, mean_depth;
	struct ratio mean_bytes, sequential;
	uint64_t device_ns, queue_ns; /* sums */
	uint64_t queue_count, queue_p50_ns, queue_p99_ns;
	/* From submission to completion, of the requests whose bios were seen. */
	uint64_t total_count, total_p50_ns, total_p99_ns, total_max_ns;
	uint64_t admission_ns; /* a sum */
};

/* A disk took "factor" times as long as "peer", in the same stack, for the same work. */
struct slow_member {
	double factor; /* 0 if it did not */
	char stack[DEVICE_NAME_SIZE], peer[DEVICE_NAME_SIZE];
	enum io_op op;
};

/* In order of urgency. */
enum finding {
	FINDING_STUCK,
	FINDING_ERRORS,
	FINDING_SLOW_MEMBER,
	FINDING_CEILING,
	FINDING_STALLS,
	FINDING_TOO_LITTLE,
	FINDING_SLOW,
	FINDING_HEALTHY,
};

/* It owns its lists, and does not point into the profile. */
struct device_summary {
	struct io_dev dev;
	enum finding finding;
	uint64_t requests, creations_seen, strays, max_depth;
	uint64_t p50_ns, p99_ns, max_ns; /* in the device, over all operations */
	struct op_summary ops[IO_OP_COUNT];

	uint64_t errors, refused_commands;
	struct errno_count errnos[PROFILE_ERRNOS];
	uint64_t stuck_before, stuck_count;
	struct stuck_request *stuck; /* the oldest first */
	uint32_t stuck_listed;

	struct ceiling ceilings[2]; /* the main one first */
	bool baseline_assumed;
	struct stalls_summary stalls;
	struct owners_summary owners;
	struct loads_summary causes;
	struct sizing_summary sizing;
	uint64_t slowest_ns[SLOWEST_PARTS]; /* with queue time; 0 where nothing completed */
	uint64_t requests_by_part[REQUEST_PARTS];

	/* Set by members_compare(). */
	struct slow_member slow_member;

	/* Set by the caller, who knows the devices. */
	char name[DEVICE_NAME_SIZE], number[DEVICE_NAME_SIZE];
	char *setup; /* its scheduler and the mounts on it, escaped; NULL if none is known */
	bool named_as_other; /* the name is that of a partition or volume on it */
	struct files_summary files;
	enum agreement agreement;
	struct device_charts *charts; /* NULL unless they were asked for */
};

/* Fills in a zeroed summary of the time so far. It must be freed even if err is set. */
void profile_summarize(const struct profile *profile, const struct sizing_limits *limits,
		       uint64_t duration_ns, struct device_summary *summary, struct error *err);
/* Adds its causes, owners and stalls, which the judge does not need. */
void profile_summarize_lists(const struct profile *profile, uint64_t start_ns, uint64_t duration_ns,
			     struct device_summary *summary, struct error *err);
void device_summary_free(struct device_summary *summary);

#endif
