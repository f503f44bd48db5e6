/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The events of the fsync system calls slow every system call a little. Where ext4's own events
 * do their job, they stay off until something is written to a place that is not ext4's: a raw
 * device, or a file system that was mounted since.
 */
#ifndef BLKSNOOP_KERNEL_FACTS_SYNC_CALLS_H
#define BLKSNOOP_KERNEL_FACTS_SYNC_CALLS_H

#include "kernel/facts/facts.h"

/*
 * True if the traced devices hold ext4, and no other file system that is likely to be synced. With
 * TRACE_WRITES among the features, even FAT is.
 */
bool sync_calls_can_wait(const struct device_table *table, uint32_t features);

extern const struct fact_finder sync_calls_finder;

#endif
