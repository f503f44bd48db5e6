/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <inttypes.h>
#include <string.h>

#include "kernel/fs/file_finder_internal.h"
#include "kernel/tracefs/tracer.h"

enum need {
	NEEDED,
	IF_PRESENT,
	IF_THROTTLED, /* a cgroup's limit hands bios to another thread, so turns do not serve */
};

static const struct {
	enum volume_use use;
	enum io_event_kind kind;
	enum need need;
} tracepoints[] = {
	{ VOLUME_EXT4, IO_EVENT_EXT4_FREE_INODE, NEEDED },
	{ VOLUME_EXT4, IO_EVENT_EXT4_FREE_BLOCKS, NEEDED },
	{ VOLUME_EXT4, IO_EVENT_EXT4_MAP_EXTENT, NEEDED },
	{ VOLUME_EXT4, IO_EVENT_EXT4_MAP_INDIRECT, NEEDED },
	{ VOLUME_EXT4, IO_EVENT_EXT4_CACHED_EXTENT, NEEDED },
	{ VOLUME_EXT4, IO_EVENT_EXT4_WRITEBACK_END, IF_PRESENT },
	{ VOLUME_EXT4, IO_EVENT_EXT4_WRITEBACK, IF_PRESENT },
	{ VOLUME_XFS, IO_EVENT_XFS_DESTROY_INODE, NEEDED },
	{ VOLUME_XFS, IO_EVENT_IOMAP_READAHEAD, NEEDED },
	{ VOLUME_XFS, IO_EVENT_IOMAP_READ_PAGE, NEEDED },
	{ VOLUME_XFS, IO_EVENT_XFS_DIRECT_READ, NEEDED },
	{ VOLUME_XFS, IO_EVENT_XFS_DIRECT_WRITE, NEEDED },
	{ VOLUME_XFS, IO_EVENT_XFS_WRITEBACK_FOUND, NEEDED },
	{ VOLUME_XFS, IO_EVENT_XFS_WRITEBACK_ALLOC, NEEDED },
	{ VOLUME_XFS, IO_EVENT_IOMAP_WRITEBACK, IF_THROTTLED },
	{ VOLUME_BTRFS, IO_EVENT_BTRFS_NEW_CHUNK, NEEDED },
	{ VOLUME_BTRFS, IO_EVENT_BTRFS_ORDERED_EXTENT, NEEDED },
	{ VOLUME_BTRFS, IO_EVENT_BTRFS_GET_EXTENT, NEEDED },
};

/* Beyond so many, leaving the choice to user space costs less than the filter would. */
#define FILTERED_DEVICES_MAX 32

/* Returns how many there are. The events of btrfs have no device to filter by. */
static uint32_t list_devices(const struct volumes *volumes, enum volume_use use,
			     char filter[FILTER_SIZE])
{
	uint32_t count = 0;
	size_t used = 0;

	for (uint32_t i = 0; i < volumes->count; i++) {
		const struct volume *volume = &volumes->all[i];

		if (volume->state.use == use && count++ < FILTERED_DEVICES_MAX)
			used += (size_t)snprintf(filter + used, FILTER_SIZE - used,
						 "%sdev == %" PRIu64, used ? " || " : "",
						 io_dev_to_kernel(volume->dev));
	}
	if (!count || count > FILTERED_DEVICES_MAX || use == VOLUME_BTRFS)
		filter[0] = '\0';
	return count;
}

void file_tracepoints_update(struct volumes *volumes, const struct facts *facts,
			     enum volume_use use)
{
	char devices[FILTER_SIZE];
	bool any = list_devices(volumes, use, devices), complete = true;
	bool throttled = facts->info->features & TRACE_HOLDS;

	for (size_t i = 0; i < ARRAY_SIZE(tracepoints); i++) {
		enum need need = tracepoints[i].need;
		bool on = any && complete && (need != IF_THROTTLED || throttled);

		if (tracepoints[i].use == use &&
		    !tracer_switch_event(facts->tracer, tracepoints[i].kind, on, devices))
			complete &= need != NEEDED;
	}
	for (uint32_t i = 0; i < volumes->count; i++) {
		if (volumes->all[i].state.use == use)
			volumes->all[i].notes.lacks_events = !complete;
	}
}
