/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What each traced device is used for, found from sysfs and procfs without touching a disk. A
 * "volume" is a disk, a partition or a stacked device. File systems that sysfs lists are
 * found in whichever mount namespace they are.
 */
#ifndef BLKSNOOP_KERNEL_MACHINE_VOLUMES_H
#define BLKSNOOP_KERNEL_MACHINE_VOLUMES_H

#include <stdio.h>

#include "kernel/fs/filesystem.h"
#include "kernel/machine/sysfs.h"

#define VOLUMES_MAX 4096
#define FSID_SIZE 16

enum volume_use {
	VOLUME_BARE,  /* nothing is mounted from it */
	VOLUME_OTHER, /* a file system, or part of a stacked device */
	VOLUME_SWAP,
};

struct volume_state {
	enum volume_use use;
	const struct fs_descriptor *fs; /* NULL unless its files can be traced */
	uint64_t mount_serial;		/* differs each time that a file system is mounted anew */
	char fs_type[16];
	uint8_t fsid[FSID_SIZE]; /* of btrfs */
	/* Its own number, or the first device's of a btrfs that has several. */
	struct io_dev filesystem;
	uint32_t members; /* of that btrfs */
};

struct volume {
	struct io_dev dev;
	char name[DEVICE_NAME_SIZE];
	/* Where its bios are said to be. A whole device has UINT64_MAX sectors. */
	struct io_dev disk;
	uint64_t first, sectors;
	bool has_holders;
	struct volume_state state;
	struct volume_state found; /* by the latest scan */
	bool is_leaving;	   /* what was there has gone, but its last events may be unread */
	bool changed;		   /* for the caller to clear */

	/* For the caller; zeroed at each change. */
	struct volume_notes {
		uint64_t since_ns; /* earlier events are of what was there before */
		uint64_t serial;
		uint64_t asked; /* one more than the count of checkpoints at the last question */
		bool is_traced, lacks_events;
		uint32_t block_sectors;
		uint64_t log_first, log_sectors;
		char mount_point[256];
	} notes;
};

/* A zeroed struct is empty. */
struct volumes {
	struct volume *all;
	uint32_t count;
	struct map by_dev;
	FILE *mounts;
	uint64_t table_revision;
	bool any_leaving;
};

/* Whether a scan is known to be due. Mounts in other namespaces give no such sign. */
bool volumes_are_stale(struct volumes *volumes, const struct device_table *devices);
void volumes_scan(struct volumes *volumes, const struct machine *machine,
		  const struct device_table *devices);
void volumes_free(struct volumes *volumes);

static inline struct volume *volumes_find(const struct volumes *volumes, struct io_dev dev)
{
	uint32_t index = map_get(&volumes->by_dev, io_dev_key(dev));

	return index == MAP_MISSING ? NULL : &volumes->all[index];
}

#endif
