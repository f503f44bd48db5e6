/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the cgroups that have a limit on their I/O, and tells how much of it they use.
 *
 * The throttle holds a bio before any block event, and a worker then queues it, so the events do
 * not show whose rate is at a limit. The cgroup's own counters do. In version 2 they include the
 * cgroups below it, which inherit the limit.
 */
#ifndef BLKSNOOP_KERNEL_FACTS_CGROUP_LIMITS_H
#define BLKSNOOP_KERNEL_FACTS_CGROUP_LIMITS_H

#include "kernel/facts/facts.h"

/* Tells IO_EVENT_CGROUP_LIMIT. */
extern const struct fact_finder cgroup_limit_finder;

bool cgroup_limits_exist(const struct machine *machine);

#endif
