/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/wait/filesystems.h"

void filesystems_init(struct filesystems *all, const struct device_table *devices,
		      struct error *err)
{
	*all = (struct filesystems){ .states.size = sizeof(struct filesystem),
				     .devices = devices,
				     .err = err };
}

void filesystems_free(struct filesystems *all)
{
	device_states_free(&all->states);
}

struct filesystem *filesystems_get(struct filesystems *all, struct io_dev dev)
{
	uint32_t known = all->states.count;
	struct filesystem *fs;

	if (known == ACTIVE_DEVICES_MAX &&
	    map_get(&all->states.index, io_dev_key(dev)) == MAP_MISSING)
		return NULL;
	fs = device_states_get(&all->states, dev, all->err);
	if (fs && all->states.count > known)
		fs->bio_dev = dev;
	return fs;
}

static bool device_holds(const struct device *device, struct io_position position)
{
	for (uint32_t i = 0; i < device->extent_count; i++) {
		const struct io_extent *extent = &device->extents[i];

		if (io_dev_equal(extent->disk, position.dev) &&
		    (position.whole ||
		     (position.sector >= extent->first && position.sector < extent->end)))
			return true;
	}
	return false;
}

bool filesystem_holds(const struct filesystems *all, const struct filesystem *fs,
		      struct io_position position)
{
	const struct device *device;

	if (io_dev_equal(fs->dev, position.dev))
		return true;
	device = device_table_find(all->devices, fs->dev);
	if (device && device_holds(device, position))
		return true;
	/* Where the input does not say which part of that device it has, it is all of it. */
	return io_dev_equal(fs->bio_dev, position.dev) &&
	       (!device || !device->extent_count || device->stacked);
}

struct filesystem *filesystems_get_at(struct filesystems *all, struct io_position position)
{
	const struct device *named = device_table_find(all->devices, position.dev);

	if (position.whole || !named || named->fs_type[0])
		return filesystems_get(all, position.dev);
	for (uint32_t i = 0; i < all->devices->count; i++) {
		const struct device *device = all->devices->devices[i];

		if (device->fs_type[0] && !device->stacked && device_holds(device, position))
			return filesystems_get(all, device->dev);
	}
	return filesystems_get(all, position.dev);
}

bool any_device_is_chosen(const struct device_table *devices)
{
	return chosen_extents_next(&(struct chosen_extents){ .table = devices });
}

static bool meets_chosen_extent(const struct device_table *devices, struct io_extent extent)
{
	struct chosen_extents walk = { .table = devices };
	const struct io_extent *chosen;

	while ((chosen = chosen_extents_next(&walk))) {
		if (io_dev_equal(chosen->disk, extent.disk) && chosen->first < extent.end &&
		    extent.first < chosen->end)
			return true;
	}
	return false;
}

/* Logical volumes share their extents, so one that was not chosen must lie on what was. */
static bool only_stacks_are_chosen(const struct device_table *devices)
{
	struct chosen_extents walk = { .table = devices };

	while (chosen_extents_next(&walk)) {
		if (!walk.device->stacked)
			return false;
	}
	return true;
}

bool meets_chosen_device(const struct device_table *devices, struct io_dev dev)
{
	const struct device *device = device_table_find(devices, dev);

	if ((device && device->chosen) || !any_device_is_chosen(devices))
		return true;
	if (!device || !device->extent_count)
		return meets_chosen_extent(devices, (struct io_extent){ dev, 0, UINT64_MAX });
	for (uint32_t i = 0; i < device->extent_count; i++) {
		if (meets_chosen_extent(devices, device->extents[i]))
			return !device->stacked || !only_stacks_are_chosen(devices);
	}
	return false;
}
