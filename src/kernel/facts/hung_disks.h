/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the disks that hang on requests which the trace does not know: those from before its start,
 * or from before a loss of events. The kernel's counters show them in flight, with no completion.
 */
#ifndef BLKSNOOP_KERNEL_FACTS_HUNG_DISKS_H
#define BLKSNOOP_KERNEL_FACTS_HUNG_DISKS_H

#include "kernel/facts/facts.h"

extern const struct fact_finder hung_disk_finder;

#endif
