/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells of the timeouts, resets and errors that a driver deals with by itself, so that the block
 * layer sees at most a requeue.
 *
 * They come from the drivers' tracepoints, and from the kernel's log where there is none. Only
 * the fact is kept, never the log's text. The tracepoints that fire for every command are on only
 * for a while after a requeue, so a healthy machine pays nothing.
 */
#ifndef BLKSNOOP_KERNEL_FACTS_DRIVERS_H
#define BLKSNOOP_KERNEL_FACTS_DRIVERS_H

#include "kernel/facts/facts.h"

/* Both tell IO_EVENT_CONDITION. */
extern const struct fact_finder driver_event_finder, kernel_log_finder;

/*
 * Where each device of the table lies in sysfs. Trouble comes in floods, so they are read at the
 * first of it after each checkpoint, and kept. A zeroed struct is ready.
 */
struct disk_paths {
	char **list; /* NULL for a device that is no disk */
	uint32_t count;
	uint64_t checkpoints;
};

/* Tells a condition of each disk that has this name, or lies under it in sysfs: "ata1", "nvme0". */
void drivers_tell(struct facts *facts, struct disk_paths *paths, const char *subject,
		  enum condition_kind kind, const char *text, struct span span);
void disk_paths_free(struct disk_paths *paths);

#endif
