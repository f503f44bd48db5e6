/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the disk of a stack, such as a mirror, that is far slower than a peer at the same work. */
#ifndef BLKSNOOP_DIAGNOSE_MEMBERS_H
#define BLKSNOOP_DIAGNOSE_MEMBERS_H

#include "diagnose/device_summary.h"

/*
 * Takes the summaries of all devices that did I/O, and their places in that array by io_dev_key().
 * Sets "slow_member" and the finding of each disk that is slow.
 */
void members_compare(const struct device_table *table, const struct map *index,
		     struct device_summary *summaries);

#endif
