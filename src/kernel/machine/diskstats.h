/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's own list of block devices and its counters for them: /proc/diskstats. */
#ifndef BLKSNOOP_KERNEL_MACHINE_DISKSTATS_H
#define BLKSNOOP_KERNEL_MACHINE_DISKSTATS_H

#include "model/devices.h"

struct diskstats_row {
	struct io_dev dev;
	char name[DEVICE_NAME_SIZE];
	struct io_counters counters;
	uint64_t completed, in_flight;
	uint32_t spent_ms; /* by those that have completed, in the queue too; it wraps */
};

/* A zeroed struct is empty. */
struct diskstats {
	struct diskstats_row *rows;
	uint32_t count;
};

/* What cannot be read is left out. */
void diskstats_read(struct diskstats *stats);
void diskstats_read_file(struct diskstats *stats, const char *path);
/* The search starts at row "hint". Returns NULL if the device has none. */
const struct diskstats_row *diskstats_find(const struct diskstats *stats, struct io_dev dev,
					   uint32_t hint);
void diskstats_free(struct diskstats *stats);

/*
 * Counters cannot be read at the very moment that tracing starts or stops, so they are read before
 * and after each. From those four readings, this sets each device's "least" and "most".
 */
void diskstats_compare(const struct diskstats readings[4], struct device_table *devices);

#endif
