/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "run/choose.h"

#include <stdio.h>
#include <string.h>

#include "kernel/machine/sysfs.h"

static void note_disks_beneath(const struct device_table *table, const struct device *device,
			       enum choice choice)
{
	char list[512] = "", name[DEVICE_NAME_SIZE];

	if (!device->stacked || choice == CHOOSE_OWN_IO || device_lies_on(device, device->dev))
		return;
	for (uint32_t i = 0; i < device->extent_count; i++) {
		const struct io_extent *extent = &device->extents[i];
		size_t used = strlen(list);

		snprintf(list + used, sizeof(list) - used, "%s%s%s", i ? ", " : "",
			 extent->end == UINT64_MAX ? "" : "part of ",
			 device_table_name(table, extent->disk, name));
	}
	note("%s makes no requests itself; showing all I/O on what lies beneath it: %s",
	     device->name, list);
}

int choose_live_devices(struct device_table *table, const char *const *names, uint32_t count,
			enum choice choice, struct error *err)
{
	for (uint32_t i = 0; i < count; i++) {
		struct device *device =
			choice == CHOOSE_DISKS ?
				sysfs_find(&this_machine, table, names[i], err) :
				sysfs_find_for_bios(&this_machine, table, names[i], err);

		if (!device || sysfs_check_numbers(device, err))
			return -1;
		note_disks_beneath(table, device, choice);
		device->chosen = true;
	}
	return 0;
}

static void choose_none_if_numbers_are_hidden(struct device_table *table)
{
	bool hidden = false;

	for (uint32_t i = 0; i < table->count; i++)
		hidden |= table->devices[i]->chosen &&
			  sysfs_check_numbers(table->devices[i], &(struct error){ 0 });
	if (!hidden)
		return;
	note("the kernel hides the numbers of its NVMe paths, so every disk is watched");
	for (uint32_t i = 0; i < table->count; i++)
		table->devices[i]->chosen = false;
}

int choose_data_disks(struct device_table *table, struct error *err)
{
	static const char *const boot_places[] = { "/dev/disk/by-label/BOOT", "/boot", "/" };
	const struct device *boot[ARRAY_SIZE(boot_places)];
	uint32_t chosen = 0;

	for (size_t i = 0; i < ARRAY_SIZE(boot_places); i++)
		boot[i] = sysfs_find(&this_machine, table, boot_places[i], &(struct error){ 0 });
	for (uint32_t pass = 0; pass < 2 && !chosen; pass++) {
		for (uint32_t i = 0; i < table->count; i++) {
			struct device *device = table->devices[i];
			bool wanted = pass || !strncmp(device->name, "nvme", 4);

			for (size_t j = 0; !pass && j < ARRAY_SIZE(boot); j++)
				wanted &= !device_lies_on(boot[j], device->dev);
			if (wanted && sysfs_resolve(&this_machine, table, device, err))
				return -1;
			device->chosen = wanted && sysfs_is_disk(&this_machine, device);
			chosen += device->chosen;
		}
	}
	choose_none_if_numbers_are_hidden(table);
	return chosen ? 0 : error_set(err, "this machine has no disk that can be traced");
}

static struct device *find_saved(struct trace_info *info, const char *name, struct error *err)
{
	const char *bare = strncmp(name, "/dev/", 5) ? name : name + 5;
	struct device *device = device_table_find_name(&info->devices, bare);
	struct io_dev dev;
	const char *end = io_dev_scan(name, &dev);

	if (end && !*end)
		return device_table_add(&info->devices, dev, NULL, err);
	if (device)
		return device;
	if (info->names_only)
		return device_table_add_name(&info->devices, bare, err);
	error_set(err, "the input, %s, has no device named '%s'; give its number as MAJOR,MINOR",
		  info->kind, name);
	return NULL;
}

/* A capture of some devices says nothing of the others. */
static bool was_recorded(const struct device_table *table, const struct device *device)
{
	bool any_chosen = false;

	for (uint32_t i = 0; i < table->count; i++) {
		any_chosen |= table->devices[i]->chosen;
		if (table->devices[i]->chosen &&
		    device_lies_on(table->devices[i], device->extents[0].disk))
			return true;
	}
	return !any_chosen;
}

int choose_saved_devices(struct trace_info *info, const char *const *names, uint32_t count,
			 enum choice choice, struct error *err)
{
	for (uint32_t i = 0; i < count; i++) {
		struct device *device = find_saved(info, names[i], err);

		if (!device || sysfs_check_numbers(device, err) ||
		    (!device->extent_count && device_add_whole_disk(device, device->dev, err)))
			return -1;
		if (!was_recorded(&info->devices, device))
			note("warning: %s was not among the devices that were recorded", names[i]);
		note_disks_beneath(&info->devices, device, choice);
	}
	for (uint32_t i = 0; count && i < info->devices.count; i++)
		info->devices.devices[i]->chosen = false;
	for (uint32_t i = 0; i < count; i++) {
		struct device *device = find_saved(info, names[i], err);

		if (device)
			device->chosen = true;
	}
	return 0;
}
