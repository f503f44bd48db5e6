/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether the events of the fsync system calls are worth their cost. */
#ifndef BLKSNOOP_KERNEL_SYNC_CALLS_H
#define BLKSNOOP_KERNEL_SYNC_CALLS_H

#include "model/devices.h"

/* True if the traced devices hold ext4, and no other file system that is likely to be synced. */
bool traces_only_ext4(const struct device_table *table);

#endif
