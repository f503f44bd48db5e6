/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gathers symptoms into incidents, and keeps a fault that lasts or recurs from making too many.
 * blksnoop-watch(8) has the rules.
 */
#ifndef BLKSNOOP_CMD_WATCH_INCIDENTS_H
#define BLKSNOOP_CMD_WATCH_INCIDENTS_H

#include "cmd/watch/symptom.h"

#define QUIET_NS (3 * NS_PER_S)
/* Waits within this factor of each other may well be of one fault. */
#define LIKE_WAIT_FACTOR 2
#define TROUBLED_DEVICES_MAX 256
#define INCIDENT_DEVICES_MAX 16

struct incident {
	struct span span;
	uint64_t waits, errors;
	struct symptom longest_wait, first_error; /* where those counts are not 0 */
	bool requested;				  /* by SIGUSR1 */
	bool ongoing;
	bool detail_shed;	 /* for some of the time that is told of */
	uint64_t untold;	 /* symptoms that made no incident, since the one before */
	uint64_t earlier_end_ns; /* of the last symptom that is not of this incident */
	struct io_dev devices[INCIDENT_DEVICES_MAX]; /* the first that had symptoms */
	uint32_t device_count;			     /* of all that had */
};

struct troubled_device {
	struct io_dev dev;
	bool in_incident; /* that is open */
	bool had_errors;
	uint64_t longest_ns;
	uint64_t stall_start_ns; /* of the latest in an incident; it is seen anew while it lasts */
	uint64_t last_ns;	 /* when its latest symptom was seen */
	uint64_t told_ns;	 /* when its latest incident was closed */
	uint64_t untold_end_ns;	 /* of the latest symptom that was counted as untold */
	uint64_t spent_ns;	 /* its allowance of incidents is whole again by then */
};

/* A zeroed struct has seen nothing. */
struct incidents {
	uint64_t count; /* that have begun */
	bool is_open;
	struct incident open;
	uint64_t opened_ns, quiet_ns; /* it is over at the latter, unless more comes */
	uint64_t untold, last_end_ns;
	uint32_t device_count;
	struct troubled_device devices[TROUBLED_DEVICES_MAX];
};

/* Returns false if it is only more of what has been told. */
bool incidents_add(struct incidents *incidents, const struct symptom *symptom, uint64_t now_ns);
/* Takes a wait that is not slow. It begins no incident, but may show that one goes on. */
void incidents_prolong(struct incidents *incidents, const struct symptom *wait, uint64_t now_ns);
/* Whether the device may share a disk with one that had symptoms in it. */
bool incident_may_involve(const struct incident *incident, const struct device_table *devices,
			  struct io_dev dev);
void incidents_request(struct incidents *incidents, uint64_t now_ns);
/* Whether the open one is over, or has lasted too long to wait for that. */
bool incidents_is_due(const struct incidents *incidents, uint64_t now_ns);
struct incident incidents_close(struct incidents *incidents, uint64_t now_ns);

#endif
