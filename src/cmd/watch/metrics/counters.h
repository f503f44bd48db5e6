/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures behind watch's metrics, for a bounded set of devices that may come and go. */
#ifndef BLKSNOOP_CMD_WATCH_METRICS_COUNTERS_H
#define BLKSNOOP_CMD_WATCH_METRICS_COUNTERS_H

#include "cmd/watch/metrics/cgroup_bytes.h"
#include "diagnose/judge/judge.h"
#include "model/sink.h"
#include "stats/bursts.h"

/* blksnoop-watch(8) states this. Further devices share one more entry, which is named "other". */
#define COUNTED_DEVICES_MAX 256
/* Beyond these, the one that has not grown for longest is dropped. */
#define LOST_COUNTERS_MAX 256
#define DURATION_BOUNDS 30

/* The longest duration in each bucket but the last. */
extern const uint32_t duration_bounds_us[DURATION_BOUNDS];

struct durations {
	uint64_t counts[DURATION_BOUNDS + 1];
	uint64_t count, sum_ns;
};

struct device_counters {
	struct io_dev dev;
	char name[DEVICE_NAME_SIZE]; /* as of counters_settle(), and unique */
	bool has_own_name;	     /* else that is its number */
	bool is_overflow;	     /* it stands for several, so nothing is judged of it */
	bool is_disk;		     /* it takes requests */
	uint64_t active_ns;	     /* when it last had anything to count */

	struct durations durations[IO_OP_COUNT];
	uint64_t bytes[DATA_OPS];
	uint64_t wait_ns[WHERE_COUNT];
	uint64_t errors, stalls;
	struct cgroup_bytes cgroups;
	struct burst_device bursts;

	uint64_t stuck;
	double ceiling_iops, ceiling_bytes_per_s;

	uint64_t held_ns, at_limit_ns; /* in this interval: at limits by events, and by counters */
	uint64_t stalls_found;	       /* by the profile, which may yet join some */
};

/* The time that the diagnosis has put down to one reason. */
struct lost_counter {
	char device[DEVICE_NAME_SIZE];
	enum where where;
	enum why why;
	struct name cgroup;
	uint64_t ns;
};

/* A zeroed struct is ready once it has its sink. */
struct counters {
	const struct sink *sink; /* for the time and the devices, and to record a failure */
	struct device_counters *devices[COUNTED_DEVICES_MAX + 1];
	uint32_t device_count;
	struct map index;
	struct lost_counter *lost; /* the one that grew last is last */
	uint32_t lost_count;
	struct durations syncs;
	uint64_t lost_events;
	uint64_t shed_ns;
	bool is_complete; /* the last interval lost none */
};

void durations_add(struct durations *durations, uint64_t duration_ns);

/* Finds or adds it, and marks it as active. Returns NULL only with the sink's err set. */
struct device_counters *counters_device(struct counters *counters, struct io_dev dev);
/* Ends an interval: brings names, gauges and totals up to date, and forgets devices that left. */
void counters_settle(struct counters *counters, const struct ledger *ledger,
		     const struct diagnosis *diagnosis);
void counters_free(struct counters *counters);

#endif
