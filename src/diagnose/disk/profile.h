/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Accumulates one device's requests. device_summary.h draws the figures from it, at any time. */
#ifndef BLKSNOOP_DIAGNOSE_DISK_PROFILE_H
#define BLKSNOOP_DIAGNOSE_DISK_PROFILE_H

#include "diagnose/disk/baseline.h"
#include "diagnose/disk/ceiling.h"
#include "diagnose/disk/stalls.h"
#include "model/devices.h"
#include "stats/loads.h"
#include "stats/owners.h"
#include "stats/sizing.h"
#include "stats/timeline.h"

#define PROFILE_ERRNOS 16
#define PROFILE_STUCK 256

struct op_profile {
	uint64_t bytes;
	uint64_t device_ns;    /* the sum of all latencies */
	uint64_t queue_ns;     /* the sum over those that are in "queue" */
	uint64_t admission_ns; /* the sum over those that are in "total": whose bios were seen */
	uint64_t issues, sequential, next_sector;
	struct histogram device, queue, total;
};

struct stuck_request {
	enum io_op op;
	uint64_t sector, bytes, age_ns;
	char comm[IO_COMM_SIZE]; /* of its owner */
	uint32_t pid;
	bool issued;
};

struct errno_count {
	int32_t code;
	uint64_t count;
};

enum agreement {
	COUNTERS_UNKNOWN,
	COUNTERS_OFF, /* they did not move */
	COUNTERS_AGREE,
	COUNTERS_DIFFER,
};

/* A zeroed struct is ready. */
struct profile {
	struct io_dev dev;
	uint64_t requests, creations_seen;
	uint64_t depth, max_depth;
	uint64_t last_done_ns;
	uint64_t tick_ns;	/* of a coarse clock; the caller keeps it up to date */
	uint64_t last_usual_ns; /* the baseline of the latest request */
	bool last_was_slow;
	uint64_t strays, stray_sectors[IO_OP_COUNT]; /* completions that ended no request */

	uint64_t refused_commands; /* these are not among the errors */
	uint64_t errors;
	struct errno_count errnos[PROFILE_ERRNOS];

	uint64_t stuck_before; /* since before the trace, so that no event tells of them */
	uint64_t stuck_count;
	struct stuck_request *stuck; /* the oldest, up to PROFILE_STUCK */

	struct owners owners;
	struct loads causes; /* the ledger fills it, if causes are traced and it has no intervals */
	struct baseline baseline;
	struct timeline timeline;
	struct stall_finder stalls;
	struct backlog backlog;
	struct sizing sizing;
	struct op_profile ops[IO_OP_COUNT];
};

/* "start_ns" is when the trace began. */
void profile_issue(struct profile *profile, const struct io_request *request, bool again,
		   const struct sizing_limits *limits, uint64_t start_ns);
void profile_withdraw(struct profile *profile);
void profile_complete(struct profile *profile, const struct io_request *request, uint64_t start_ns,
		      struct error *err);
void profile_stray(struct profile *profile, const struct io_event *event);
void profile_stuck(struct profile *profile, const struct io_request *request, uint64_t age_ns,
		   uint64_t now_ns, struct error *err);
void profile_free(struct profile *profile);

/* Whether the sectors that were traced are those that the kernel counted for the device. */
enum agreement profile_agreement(const struct profile *profile, const struct device *device);

#endif
