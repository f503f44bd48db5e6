/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Block devices by number and by name, and the parts of disks that each one stands for. */
#ifndef BLKSNOOP_MODEL_DEVICES_H
#define BLKSNOOP_MODEL_DEVICES_H

#include "base/containers/map.h"
#include "model/event.h"

#define DEVICE_NAME_SIZE 64
#define DEVICES_MAX 65536
/* Views keep state for each device that does I/O, so they accept fewer. */
#define ACTIVE_DEVICES_MAX 4096

/* A range of sectors on a device that makes requests. */
struct io_extent {
	struct io_dev disk;
	uint64_t first;
	uint64_t end; /* one past the last; UINT64_MAX for the whole disk */
};

/* Totals in the terms of /proc/diskstats. */
struct io_counters {
	uint64_t read_sectors;
	uint64_t written_sectors;
};

struct device {
	struct io_dev dev;
	char name[DEVICE_NAME_SIZE]; /* printable ASCII; empty if not known */
	struct io_extent *extents;
	uint32_t extent_count;
	bool stacked;	   /* passes its I/O on to other devices, as dm and md do */
	bool chosen;	   /* selected for this run */
	uint64_t revision; /* of its table, when it was added or last changed */

	/* Untrusted, and empty where they are not known. */
	char label[128]; /* its name under /dev/mapper */
	char scheduler[24];
	char fs_type[16], mount_point[256]; /* of its latest mount */

	/* Live runs: the counters moved by at least the one and at most the other while tracing. */
	bool counted;
	struct io_counters least, most;
	/*
	 * By those counters, so many requests have been in flight since that time, and none has
	 * completed. The trace may know some of them. 0 stands for a time before its start.
	 */
	uint64_t hung, hung_since_ns;
};

struct device_table {
	struct device **devices;
	uint32_t count;
	struct map by_dev;
	struct map by_name;
	uint64_t revision; /* grows whenever a device is added or changed */
};

struct device *device_table_find(const struct device_table *table, struct io_dev dev);
struct device *device_table_find_name(const struct device_table *table, const char *name);
/* Finds or adds. "name" may be NULL. */
struct device *device_table_add(struct device_table *table, struct io_dev dev, const char *name,
				struct error *err);
/* The same, but a new name means that another device has taken the number, and starts afresh. */
struct device *device_table_update(struct device_table *table, struct io_dev dev, const char *name,
				   struct error *err);
/* As device_table_add(), for a disk whose number is not known. */
struct device *device_table_add_name(struct device_table *table, const char *name,
				     struct error *err);
void device_table_free(struct device_table *table);

int device_add_extent(struct device *device, struct io_extent extent, struct error *err);
int device_add_whole_disk(struct device *device, struct io_dev disk, struct error *err);

/* Whether it is a dm device, which may share its disks with others. */
bool device_is_volume(const struct device *device);
/* Whether it takes bios and has nothing beneath it, as zram. */
bool device_stores_bios(const struct device *device);
/* Whether it lies on itself, as a partition or a stacked device does not. Accepts NULL. */
bool device_is_own_disk(const struct device *device);
/* Whether any of it is on that disk. Accepts NULL. */
bool device_lies_on(const struct device *device, struct io_dev disk);
bool devices_share_a_disk(const struct device *a, const struct device *b);
bool devices_have_same_extents(const struct device *a, const struct device *b);

/* A walk over the extents of all chosen devices. It starts with only "table" set. */
struct chosen_extents {
	const struct device_table *table;
	const struct device *device; /* that the latest extent belongs to */
	uint32_t device_index, extent_index;
};

/* Returns NULL after the last. */
const struct io_extent *chosen_extents_next(struct chosen_extents *walk);
/* Whether I/O to one device can reach the other: they are the same, or share a disk. */
bool device_table_meet(const struct device_table *table, struct io_dev a, struct io_dev b);
/* Whether only some partitions or volumes on that disk were chosen. */
bool device_table_is_chosen_in_part(const struct device_table *table, struct io_dev disk);

/* The extents of all chosen devices, in an array for the caller to free. */
struct io_extent *device_table_chosen_extents(const struct device_table *table, uint32_t *count,
					      struct error *err);

/* The disk of a partition or a volume. One that spans several disks stands for itself. */
struct io_dev device_table_disk_of(const struct device_table *table, struct io_dev dev);
/* The partition of "disk" if that is all that was chosen on it, else "disk" itself. */
struct io_dev device_table_shown_as(const struct device_table *table, struct io_dev disk);

/* Both write to "text" and return it. Each falls back on the other where it must. */
const char *device_table_number(const struct device_table *table, struct io_dev dev,
				char text[DEVICE_NAME_SIZE]);
const char *device_table_name(const struct device_table *table, struct io_dev dev,
			      char text[DEVICE_NAME_SIZE]);
/* The name of what device_table_shown_as() gives. */
const char *device_table_shown_name(const struct device_table *table, struct io_dev disk,
				    char text[DEVICE_NAME_SIZE]);

/* Per-device state of one view, in order of first use: zeroed blocks that start with an io_dev. */
struct device_states {
	size_t size; /* of one block; set this before use */
	void **blocks;
	uint32_t count;
	struct map index;
	struct io_dev last_dev;
	void *last;
};

void *device_states_lookup(struct device_states *states, struct io_dev dev, struct error *err);
void device_states_free(struct device_states *states);

/* Returns NULL only with err set. */
static inline void *device_states_get(struct device_states *states, struct io_dev dev,
				      struct error *err)
{
	if (states->last && io_dev_equal(states->last_dev, dev))
		return states->last;
	return device_states_lookup(states, dev, err);
}

#endif
