/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/survey.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "kernel/mounts.h"

static void name_host(struct trace_info *info)
{
	struct utsname names;

	if (uname(&names))
		return;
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

int survey_update(struct survey *survey, const struct machine *machine, struct trace_info *info,
		  struct error *err)
{
	struct device_table *table = &info->devices;

	if (!survey->revision)
		name_host(info);
	else if (sysfs_list_devices(machine, table, err))
		return -1;
	for (uint32_t i = 0; i < table->count; i++) {
		struct device *device = table->devices[i];

		if (device->revision <= survey->revision)
			continue;
		if (sysfs_resolve(machine, table, device, err))
			return -1;
		sysfs_describe(machine, device);
	}
	if (!info->light && (!survey->mounts || mounts_changed(survey->mounts))) {
		if (!survey->mounts)
			survey->mounts = mounts_open(machine);
		note_mounts(survey->mounts, table);
	}
	survey->revision = table->revision;
	return 0;
}

void survey_close(struct survey *survey)
{
	mounts_close(survey->mounts);
	survey->mounts = NULL;
}
