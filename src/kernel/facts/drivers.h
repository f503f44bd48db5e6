/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells of the timeouts, resets and errors that a driver deals with by itself, so that the block
 * layer sees at most a requeue.
 *
 * They come from the drivers' tracepoints, and from the kernel's log where there is none. Only
 * the fact is kept, never the log's text. The tracepoints that fire for every command are on only
 * for a while after a requeue or an error, so a healthy machine pays nothing.
 */
#ifndef BLKSNOOP_KERNEL_FACTS_DRIVERS_H
#define BLKSNOOP_KERNEL_FACTS_DRIVERS_H

#include "kernel/facts/facts.h"

/* Both tell IO_EVENT_CONDITION. */
extern const struct fact_finder driver_event_finder, kernel_log_finder;

/* Tells a condition of each disk that has this name, or lies under it in sysfs: "ata1", "nvme0". */
void drivers_tell(struct facts *facts, const char *subject, enum condition_kind kind,
		  const char *text, struct span span);

#endif
