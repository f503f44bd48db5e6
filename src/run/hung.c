/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "run/hung.h"

void hung_disks_find(struct diskstats *suspects, const struct device_table *devices,
		     const struct selection *selection)
{
	uint32_t kept = 0;

	diskstats_read(suspects);
	for (uint32_t i = 0; i < suspects->count; i++) {
		const struct diskstats_row *row = &suspects->rows[i];

		if (row->in_flight && device_is_own_disk(device_table_find(devices, row->dev)) &&
		    (!selection->extents ||
		     selection_has_place(selection, row->dev, 0, true, IO_FLUSH)))
			suspects->rows[kept++] = *row;
	}
	suspects->count = kept;
}

void hung_disks_review(struct diskstats *suspects)
{
	struct diskstats now = { 0 };
	uint32_t kept = 0;

	if (suspects->count)
		diskstats_read(&now);
	for (uint32_t i = 0; i < suspects->count; i++) {
		const struct diskstats_row *before = &suspects->rows[i];

		for (const struct diskstats_row *row = now.rows; row && row < now.rows + now.count;
		     row++) {
			if (io_dev_equal(row->dev, before->dev) && row->in_flight &&
			    row->completed == before->completed)
				suspects->rows[kept++] = *before;
		}
	}
	suspects->count = kept;
	diskstats_free(&now);
}
