/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/bio/bio_scope.h"

bool scope_has_volumes(const struct device_table *table)
{
	for (uint32_t i = 0; i < table->count; i++) {
		if (table->devices[i]->chosen && device_is_volume(table->devices[i]))
			return true;
	}
	return false;
}

bool scope_has_sector(const struct device_table *table, const struct io_event *event)
{
	struct chosen_extents walk = { .table = table };
	const struct io_extent *extent;

	while ((extent = chosen_extents_next(&walk))) {
		if (io_dev_equal(walk.device->dev, event->dev))
			return true;
		if (!device_is_volume(walk.device) && io_dev_equal(extent->disk, event->dev) &&
		    (!event->sectors ||
		     (event->sector >= extent->first && event->sector < extent->end)))
			return true;
	}
	return false;
}

bool scope_covers(const struct selection *selection, const struct device *stack)
{
	for (uint32_t i = 0; i < stack->extent_count; i++) {
		const struct io_extent *extent = &stack->extents[i];

		if (!selection_has_sector(selection, extent->disk, extent->first, false, IO_READ))
			return false;
	}
	return stack->extent_count || !selection->extents;
}
