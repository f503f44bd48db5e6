/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ledger adds waits up by process and by resource, beside each disk's load and the conditions
 * of devices and cgroups. It is bounded, judges nothing, and can be read at any moment.
 *
 * It is the sink of report, top and the metrics. Each embeds it, and passes on to the functions
 * here whichever operations it needs for itself too.
 */
#ifndef BLKSNOOP_DIAGNOSE_LEDGER_H
#define BLKSNOOP_DIAGNOSE_LEDGER_H

#include "diagnose/conditions.h"
#include "diagnose/disk/pace.h"
#include "diagnose/disk/present.h"
#include "diagnose/disk/profile.h"
#include "diagnose/disk/stream.h"
#include "diagnose/episodes.h"
#include "diagnose/limits.h"
#include "diagnose/time_lost.h"
#include "model/sink.h"

#define LEDGER_SINK_FLAGS (SINK_STEADY_TIME | SINK_IN_FLIGHT | SINK_STUCK | SINK_WAITS)

struct ledger_disk {
	struct profile profile; /* first, since it starts with the device number */
	struct disk_load load;
	struct pace pace;
	struct stream_rate stream;
	uint64_t longest_ns; /* of an application's waits for it */
	/* Where there are intervals. */
	struct present_ceiling present;
	uint64_t errors_before, requests_before;
};

struct ledger {
	struct sink sink;
	struct sizing_limits limits;
	uint64_t notable_ns; /* one wait of this length is told; the caller may change it */

	struct device_states disks;
	struct conditions conditions;
	struct cgroup_limits cgroup_limits;
	/* What is open is told afresh before each reading. */
	struct episodes episodes, open_episodes;
	struct time_lost time_lost, open_time_lost;

	uint64_t interval_ns; /* when the present interval began; 0 if there are none */
	bool has_gap;	      /* events were lost in it */
	uint64_t storm_ns,
		storm_since_ns; /* for how long short sleeps were not told, and since when */
};

/* The caller has zeroed it. */
void ledger_init(struct ledger *ledger, const struct sink_ops *ops);
void ledger_free(struct ledger *ledger);

void ledger_event(struct sink *sink, const struct io_event *event);
void ledger_issue(struct sink *sink, const struct io_request *request, bool again);
void ledger_withdraw(struct sink *sink, const struct io_request *request);
void ledger_request(struct sink *sink, const struct io_request *request);
void ledger_other_request(struct sink *sink, const struct io_request *request);
void ledger_stacked_bio(struct sink *sink, const struct io_stacked_bio *stacked);
void ledger_stray(struct sink *sink, const struct io_event *event);
void ledger_stuck(struct sink *sink, const struct io_request *request, uint64_t age_ns, bool final);
/* In ledger_waits.c. */
void ledger_wait(struct sink *sink, const struct io_wait *wait);

/* Finds or adds. NULL for a queue without a disk, for one disk too many, and after a failure. */
struct ledger_disk *ledger_get_disk(struct ledger *ledger, struct io_dev dev);
const struct ledger_disk *ledger_find_disk(const struct ledger *ledger, struct io_dev dev);
/* Whether I/O to one device can reach the other: they are the same, or share a disk. */
bool ledger_devices_meet(const struct ledger *ledger, struct io_dev a, struct io_dev b);
/* The latest of that kind that held during the span on a device that meets "dev"; or NULL. */
const struct condition *ledger_find_condition(const struct ledger *ledger, enum condition_kind kind,
					      struct io_dev dev, struct span span);

/* After a reading: forgets what was stuck or open. */
void ledger_forget_open(struct ledger *ledger);
/* From now on, a reading covers only what comes after this time. What is usual is kept. */
void ledger_begin_interval(struct ledger *ledger, uint64_t time_ns);

static inline struct ledger *ledger_of(struct sink *sink)
{
	return container_of(sink, struct ledger, sink);
}

#endif
