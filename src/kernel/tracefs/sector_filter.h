/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Picks the chosen devices' block events in user space, for as long as that is cheaper.
 *
 * An event with a filter is built in a side buffer, tested and then copied, which adds half to its
 * cost. So a run begins without, and the kernel gets the filter once the other devices are the
 * busier. It then keeps it: taking a filter away waits for RCU, and events would pile up meanwhile.
 */
#ifndef BLKSNOOP_KERNEL_TRACEFS_SECTOR_FILTER_H
#define BLKSNOOP_KERNEL_TRACEFS_SECTOR_FILTER_H

#include "kernel/tracefs/filter.h"
#include "model/event_table.h"

/* Fewer events of other devices than this, in a second, cost next to nothing. */
#define STRAY_EVENTS_MAX 1000

/* A zeroed struct passes everything. */
struct sector_filter {
	const struct filter_spec *spec;
	bool applies[IO_EVENT_KINDS];
	bool in_kernel;
	const struct io_extent *whole_disk; /* of those that are chosen, the latest to be used */
	uint64_t passed, strays, since_ns;  /* of the present second */
};

/* Returns true if it takes this kind on, which is then to be enabled without a filter. */
bool sector_filter_adopt(struct sector_filter *filter, const struct filter_spec *spec,
			 enum io_event_kind kind);
/* Returns true once, when the kernel should take over. */
bool sector_filter_is_overtaken(struct sector_filter *filter, uint64_t now_ns);

static inline bool sector_filter_passes(struct sector_filter *filter, const struct io_event *event)
{
	const struct io_extent *extent;
	bool passes;

	if (!filter->applies[event->kind])
		return true;
	if (filter->whole_disk && io_dev_equal(filter->whole_disk->disk, event->dev)) {
		filter->passed++;
		return true;
	}
	extent = filter_find_extent(filter->spec, event);
	if (extent && extent->end == UINT64_MAX)
		filter->whole_disk = extent;
	passes = extent || filter_has_stack(filter->spec, event);
	filter->passed += passes;
	filter->strays += !passes;
	return passes;
}

#endif
