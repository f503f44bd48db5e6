/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes a run's selection in the kernel's filter language. */
#ifndef BLKSNOOP_KERNEL_TRACEFS_FILTER_H
#define BLKSNOOP_KERNEL_TRACEFS_FILTER_H

#include "model/devices.h"
#include "model/event_table.h"
#include "model/request.h"

/* The kernel takes a filter in one write of less than a page. */
#define FILTER_SIZE 4096

struct filter_spec {
	const struct io_extent *extents; /* NULL for all devices */
	uint32_t extent_count;
	const char *type_glob;
	enum io_origin origin;
	bool has_tid;
	uint32_t tid;
	const struct io_dev *stacks; /* whose bios pass as well */
	uint32_t stack_count;
	const struct device_table *devices; /* with their mounts; may be NULL */
};

/* False only for a device that is known to lie on none of the chosen disks. */
bool device_may_be_traced(const struct device_table *table, const struct device *device);

/* The clauses for devices pass an event of a request or a bio, if not a remap, by one of these. */
static inline const struct io_extent *filter_find_extent(const struct filter_spec *spec,
							 const struct io_event *event)
{
	for (uint32_t i = 0; i < spec->extent_count; i++) {
		const struct io_extent *extent = &spec->extents[i];

		if (io_dev_equal(extent->disk, event->dev) &&
		    (extent->end == UINT64_MAX || !event->sectors ||
		     (event->sector >= extent->first && event->sector < extent->end)))
			return extent;
	}
	return NULL;
}

static inline bool filter_has_stack(const struct filter_spec *spec, const struct io_event *event)
{
	for (uint32_t i = 0; io_event_is(event->kind, EVENT_OF_BIO) && i < spec->stack_count; i++) {
		if (io_dev_equal(spec->stacks[i], event->dev))
			return true;
	}
	return false;
}

/* The filter may pass more than is selected, never less. It is empty if it would pass all. */
void filter_build(char text[FILTER_SIZE], const struct filter_spec *spec, enum io_event_kind kind);

#endif
