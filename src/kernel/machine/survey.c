/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/machine/survey.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "kernel/machine/mounts.h"

static void name_host(struct trace_info *info)
{
	struct utsname names;

	if (uname(&names))
		return;
	/* That is the kernel's word for a name that was never set. */
	if (strcmp(names.nodename, "(none)") != 0)
		snprintf(info->host_name, sizeof(info->host_name), "%s", names.nodename);
	snprintf(info->kernel_release, sizeof(info->kernel_release), "%s", names.release);
}

/* Of several mounts of one device, the first is the likeliest to show all of it. */
static void note_mounts(FILE *mounts, struct device_table *table)
{
	uint64_t before = table->revision;
	struct mount mount;

	while (mounts_next(mounts, &mount)) {
		struct device *device = device_table_find(table, mount.dev);

		if (!device || device->revision > before)
			continue;
		snprintf(device->fs_type, sizeof(device->fs_type), "%s", mount.type);
		snprintf(device->mount_point, sizeof(device->mount_point), "%s", mount.point);
		device->revision = ++table->revision;
	}
}

uint64_t survey_uevents(const struct machine *machine)
{
	char path[PATH_MAX];
	uint64_t count = 0;

	snprintf(path, sizeof(path), "%s/kernel/uevent_seqnum", machine->sys);
	file_read_u64(AT_FDCWD, path, &count);
	return count;
}

static bool is_whole_disk(const struct device *device)
{
	return device->extent_count == 1 && io_dev_equal(device->extents[0].disk, device->dev);
}

/*
 * A new dm device or partition gets the name and number of one that has gone. Returns whether it
 * has changed. One that is only gone keeps its description, for the events that it left.
 */
static bool review_device(const struct machine *machine, struct device_table *table,
			  struct device *device, struct error *err)
{
	struct device now = { .dev = device->dev };

	memcpy(now.name, device->name, sizeof(now.name));
	sysfs_resolve(machine, table, &now, err);
	sysfs_describe(machine, &now);
	if ((!now.extent_count && !*now.label) ||
	    (devices_have_same_extents(&now, device) && !strcmp(now.label, device->label))) {
		free(now.extents);
		return false;
	}
	free(device->extents);
	now.revision = ++table->revision;
	*device = now;
	return true;
}

/* What a run has chosen stays as it was, since its filters were made from that. */
static bool review_devices(struct survey *survey, const struct machine *machine,
			   struct device_table *table, struct error *err)
{
	uint64_t uevents = survey_uevents(machine);
	bool changed = false;

	for (uint32_t i = 0; uevents != survey->uevents && i < table->count; i++) {
		struct device *device = table->devices[i];

		if (device->revision <= survey->revision && !device->chosen &&
		    !is_whole_disk(device))
			changed |= review_device(machine, table, device, err);
	}
	survey->uevents = uevents;
	return changed;
}

int survey_update(struct survey *survey, const struct machine *machine, struct trace_info *info,
		  struct error *err)
{
	struct device_table *table = &info->devices;
	bool changed;

	if (!survey->revision)
		name_host(info);
	else if (sysfs_list_devices(machine, table, err))
		return -1;
	changed = review_devices(survey, machine, table, err);
	for (uint32_t i = 0; i < table->count; i++) {
		struct device *device = table->devices[i];

		if (device->revision <= survey->revision)
			continue;
		if (sysfs_resolve(machine, table, device, err))
			return -1;
		sysfs_describe(machine, device);
	}
	if (!info->light && (!survey->mounts || mounts_changed(survey->mounts) || changed)) {
		if (!survey->mounts)
			survey->mounts = mounts_open(machine);
		note_mounts(survey->mounts, table);
	}
	survey->revision = table->revision;
	return err->failed ? -1 : 0;
}

void survey_close(struct survey *survey)
{
	mounts_close(survey->mounts);
	survey->mounts = NULL;
}
