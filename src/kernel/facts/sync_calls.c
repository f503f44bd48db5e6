/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/facts/sync_calls.h"

#include <string.h>

#include "kernel/tracefs/tracer_events.h"

struct sync_calls {
	bool wanted, on;
	struct io_extent known; /* of the latest write, which needed no system calls */
};

static bool is_seldom_synced(const char *type)
{
	static const char *const types[] = { "", "vfat", "squashfs", "erofs", "iso9660", "udf" };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (!strcmp(type, types[i]))
			return true;
	}
	return false;
}

static bool is_spared(const char *type)
{
	return *type && (!strcmp(type, "ext4") || is_seldom_synced(type));
}

static bool traces_only_ext4(const struct device_table *table)
{
	bool has_ext4 = false;

	for (uint32_t i = 0; i < table->count; i++) {
		const struct device *device = table->devices[i];

		if (is_seldom_synced(device->fs_type) || !device_may_be_traced(table, device))
			continue;
		if (strcmp(device->fs_type, "ext4") != 0)
			return false;
		has_ext4 = true;
	}
	return has_ext4;
}

bool sync_calls_can_wait(const struct device_table *table, uint32_t features)
{
	return !(features & TRACE_WRITES) && traces_only_ext4(table);
}

static bool extent_holds(struct io_extent extent, const struct io_event *bio)
{
	return io_dev_equal(extent.disk, bio->dev) &&
	       (!bio->sectors || (bio->sector >= extent.first && bio->sector < extent.end));
}

/* A bio names the file system's own device, or a disk beneath it. */
static bool find_spared_extent(const struct device_table *table, const struct io_event *bio,
			       struct io_extent *found)
{
	for (uint32_t i = 0; i < table->count; i++) {
		const struct device *device = table->devices[i];
		struct io_extent whole = { device->dev, 0, UINT64_MAX };

		for (uint32_t e = 0; is_spared(device->fs_type) && e <= device->extent_count; e++) {
			*found = e < device->extent_count ? device->extents[e] : whole;
			if (extent_holds(*found, bio))
				return true;
		}
	}
	return false;
}

static bool calls_open(void *state, struct facts *facts)
{
	struct sync_calls *calls = state;

	calls->wanted = calls->on =
		!sync_calls_can_wait(&facts->info->devices, facts->info->features);
	return true;
}

static bool calls_observe(void *state, struct facts *facts, struct io_event *event)
{
	struct sync_calls *calls = state;

	if (!calls->wanted && event->kind == IO_EVENT_BIO_QUEUE && event->type.op == IO_WRITE &&
	    !extent_holds(calls->known, event))
		calls->wanted = !find_spared_extent(&facts->info->devices, event, &calls->known);
	return true;
}

static void calls_collect(void *state, struct facts *facts, bool last)
{
	/* A call whose entry showed, and whose exit did not, would seem to hang. */
	static const enum io_event_kind exits_first[] = {
		IO_EVENT_FSYNC_EXIT,
		IO_EVENT_FDATASYNC_EXIT,
		IO_EVENT_FSYNC_ENTER,
		IO_EVENT_FDATASYNC_ENTER,
	};
	struct sync_calls *calls = state;

	if (last || calls->on || !calls->wanted)
		return;
	calls->on = true;
	for (size_t i = 0; i < ARRAY_SIZE(exits_first); i++) {
		if (!tracer_switch_event(facts->tracer, exits_first[i], true, ""))
			return;
	}
}

const struct fact_finder sync_calls_finder = {
	.feature = TRACE_SYNCS,
	.hears = TRACE_BIOS,
	.size = sizeof(struct sync_calls),
	.open = calls_open,
	.observe = calls_observe,
	.collect = calls_collect,
};
