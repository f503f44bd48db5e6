/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The conditions of devices and cgroups (model/condition.h), each with the time for which it held.
 */
#ifndef BLKSNOOP_DIAGNOSE_CONDITIONS_H
#define BLKSNOOP_DIAGNOSE_CONDITIONS_H

#include "base/span.h"
#include "model/cause.h"
#include "model/condition.h"

/* Beyond these, the oldest that explains no wait gives way. */
#define CONDITIONS_MAX 256

struct condition {
	enum condition_kind kind;
	struct io_dev dev;
	struct span span;
	uint64_t count, amount, before;
	enum io_op op;
	bool follows_burst; /* CONDITION_SLOWED: the disk had been kept busy writing */
	bool is_needed;	    /* by a wait that is told */
	struct io_task task;
	char text[CGROUP_PATH_SIZE]; /* untrusted */
};

/* A zeroed struct is empty. */
struct conditions {
	struct condition *list;
	uint32_t count;
};

/* One that goes on from an earlier one of its kind, device and text extends that. */
struct condition *conditions_add(struct conditions *conditions, const struct condition *condition,
				 struct error *err);
/* Takes an IO_EVENT_CONDITION. */
struct condition *conditions_add_fact(struct conditions *conditions, const struct io_event *fact,
				      struct error *err);
void conditions_free(struct conditions *conditions);

/* Conditions are sampled, so one that was seen just before or after the span counts. */
bool condition_meets(const struct condition *condition, struct span span);

#endif
