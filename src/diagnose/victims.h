/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses, of the slow waits on one device, those that are worth telling. */
#ifndef BLKSNOOP_DIAGNOSE_VICTIMS_H
#define BLKSNOOP_DIAGNOSE_VICTIMS_H

#include "diagnose/waits.h"

/* Gives each place its wait, or NULL if those there were too short and too few. */
void victims_choose(const struct device_waits *device, uint64_t duration_ns,
		    const struct wait *told[WHERE_COUNT]);
/* An application comes before a kernel thread, and then the longer wait. "than" may be NULL. */
bool is_better_victim(const struct wait *wait, const struct wait *than);

#endif
