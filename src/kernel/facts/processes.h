/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells the name, cgroup and title of each process ahead of its first event, and names the task of
 * an event whose tracepoint does not.
 *
 * Many a process has gone by the time its events are read. So forks, renames and moves between
 * cgroups are followed as they happened, and /proc is asked only about what those do not tell.
 */
#ifndef BLKSNOOP_KERNEL_FACTS_PROCESSES_H
#define BLKSNOOP_KERNEL_FACTS_PROCESSES_H

#include "kernel/facts/facts.h"

extern const struct fact_finder process_finder;

/* In any hierarchy that is mounted. */
bool cgroup_exists(const struct machine *machine, const char *path);
/* Whether the task was of this process or of one of its helpers, at a time of CLOCK_MONOTONIC. */
bool process_is_tracer(const struct io_task *task, uint64_t time_ns);

#endif
