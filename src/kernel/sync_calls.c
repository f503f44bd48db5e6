/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/sync_calls.h"

#include <string.h>

static bool is_seldom_synced(const char *type)
{
	static const char *const types[] = { "", "vfat", "squashfs", "erofs", "iso9660", "udf" };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (!strcmp(type, types[i]))
			return true;
	}
	return false;
}

static bool may_be_traced(const struct device_table *table, const struct device *device)
{
	struct chosen_extents walk = { .table = table };
	const struct io_extent *chosen = chosen_extents_next(&walk);

	if (!chosen)
		return true;
	for (; chosen; chosen = chosen_extents_next(&walk)) {
		for (uint32_t i = 0; i < device->extent_count; i++) {
			if (io_dev_equal(device->extents[i].disk, chosen->disk))
				return true;
		}
	}
	return device->chosen;
}

bool traces_only_ext4(const struct device_table *table)
{
	bool has_ext4 = false;

	for (uint32_t i = 0; i < table->count; i++) {
		const struct device *device = table->devices[i];

		if (is_seldom_synced(device->fs_type) || !may_be_traced(table, device))
			continue;
		if (strcmp(device->fs_type, "ext4") != 0)
			return false;
		has_ext4 = true;
	}
	return has_ext4;
}
