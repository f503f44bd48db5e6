/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the disk of a stack, such as a mirror, that is far slower than a peer at the same work. */
#ifndef BLKSNOOP_DIAGNOSE_DISK_MEMBERS_H
#define BLKSNOOP_DIAGNOSE_DISK_MEMBERS_H

#include "diagnose/disk/device_summary.h"

/*
 * Takes the summaries of all devices that did I/O, and their places in that array by io_dev_key().
 * Sets "slow_member" of each disk that is slow.
 */
void members_compare(const struct device_table *table, const struct map *index,
		     struct device_summary *summaries);
/* "md0: sdb took 9 times as long as sda for the same writes." */
void prose_add_slow_member(struct prose *prose, const struct device_summary *device);

#endif
