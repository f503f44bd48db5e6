/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the disk of a stack, such as a mirror, that takes far longer than another for the same
 * work. */
#ifndef BLKSNOOP_DIAGNOSE_MEMBERS_H
#define BLKSNOOP_DIAGNOSE_MEMBERS_H

#include "diagnose/profile.h"

/*
 * Takes the concluded profiles of all devices that did I/O, each at the start of its block. Sets
 * "slow_member" and the finding of each disk that is slow.
 */
void members_compare(const struct device_table *table, const struct device_states *profiles);

#endif
