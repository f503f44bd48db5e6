/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This machine's block devices: their names, and the disks beneath each. */
#ifndef BLKSNOOP_KERNEL_MACHINE_SYSFS_H
#define BLKSNOOP_KERNEL_MACHINE_SYSFS_H

#include "model/devices.h"

/* Where to look; tests point this at trees of their own. */
struct machine {
	const char *sys, *proc, *dev;
};

extern const struct machine this_machine;

/* Adds every device by number and name. */
int sysfs_list_devices(const struct machine *machine, struct device_table *table,
		       struct error *err);
/* Works out the device's extents. It has none if its I/O never becomes requests, as with zram. */
int sysfs_resolve(const struct machine *machine, struct device_table *table, struct device *device,
		  struct error *err);
/* Fails if the device's events cannot be told from others by their numbers. It must be resolved. */
int sysfs_check_numbers(const struct device *device, struct error *err);
/* Fills in its label and scheduler. */
void sysfs_describe(const struct machine *machine, struct device *device);
/* Whether it is a whole disk with a medium, that makes requests itself. It must be resolved. */
bool sysfs_is_disk(const struct machine *machine, const struct device *device);

/* Finds a device by number, name, node, link or mount point, and resolves it. */
struct device *sysfs_find(const struct machine *machine, struct device_table *table,
			  const char *name, struct error *err);
/* The same, but a device such as zram will do too. It becomes its own extent. */
struct device *sysfs_find_for_bios(const struct machine *machine, struct device_table *table,
				   const char *name, struct error *err);

#endif
