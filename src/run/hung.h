/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Disks that have hung since before a live run. No event tells of them, but their counters do. */
#ifndef BLKSNOOP_RUN_HUNG_H
#define BLKSNOOP_RUN_HUNG_H

#include "kernel/machine/diskstats.h"
#include "track/selection.h"

/* Lists the selected disks that have requests in flight. */
void hung_disks_find(struct diskstats *suspects, const struct device_table *devices,
		     const struct selection *selection);
/* Keeps those that still have, and have completed none since. */
void hung_disks_review(struct diskstats *suspects);

#endif
