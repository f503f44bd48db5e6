/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What waits.c and waits_above.c share. */
#ifndef BLKSNOOP_DIAGNOSE_WAITS_INTERNAL_H
#define BLKSNOOP_DIAGNOSE_WAITS_INTERNAL_H

#include "diagnose/waits.h"

/* blksnoop-report(8) states these. */
#define SLOW_WAIT_NS (20 * NS_PER_MS)
#define SLOW_DISK_NS (50 * NS_PER_MS)

/* How long a request or a call spent at each level of one disk. */
struct disk_times {
	uint64_t admission_ns, scheduler_ns, device_ns;
};

static inline uint64_t disk_times_queued_ns(const struct disk_times *times)
{
	return times->admission_ns + times->scheduler_ns;
}

/* Finds or adds. NULL only after a failure. */
struct device_waits *waits_device(struct waits *waits, struct io_dev dev);
void waits_charge(struct waits *waits, struct device_waits *device, enum where where,
		  const struct wait *wait);
/* Charges the disk or one of its queues. Returns false if none of them was slow. */
bool waits_charge_disk(struct waits *waits, struct device_waits *disk, struct wait *wait,
		       const struct disk_times *times);

#endif
