/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file systems that have been synced, and which block I/O is theirs. */
#ifndef BLKSNOOP_TRACK_WAIT_FILESYSTEMS_H
#define BLKSNOOP_TRACK_WAIT_FILESYSTEMS_H

#include "track/selection.h"
#include "track/wait/ended_io.h"
#include "track/wait/interval_union.h"

struct filesystem {
	struct io_dev dev;
	/* The device that its bios name, which for a partition is the disk. At first, "dev". */
	struct io_dev bio_dev;
	bool has_log; /* XFS and btrfs, whose synchronous writes of metadata are their journal */

	/* ext4: the thread that commits, and since when it has; 0 between commits. */
	uint32_t journal_tid;
	uint64_t commit_ns;

	uint32_t calls;		       /* in progress */
	struct interval_union writing; /* by any task, as far as it was seen during calls */
};

struct filesystems {
	struct device_states states;
	const struct device_table *devices;
	struct error *err;
};

void filesystems_init(struct filesystems *all, const struct device_table *devices,
		      struct error *err);
void filesystems_free(struct filesystems *all);

/* Both find or add one. They return NULL if there are too many. */
struct filesystem *filesystems_get(struct filesystems *all, struct io_dev dev);
struct filesystem *filesystems_get_at(struct filesystems *all, struct io_position position);

bool filesystem_holds(const struct filesystems *all, const struct filesystem *fs,
		      struct io_position position);

/* Whether any of a device, which may be a partition or a stack, was chosen; true if none was. */
bool meets_chosen_device(const struct device_table *devices, struct io_dev dev);
/* For this run, or when its capture was recorded. */
bool any_device_is_chosen(const struct device_table *devices);

#endif
