/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The waits above a disk and its queues: on stacked devices, in fsync, and for dirty memory. */
#include <string.h>

#include "diagnose/waits_internal.h"

/* blksnoop-report(8) states these. */
#define SLOW_SYNC_NS (500 * NS_PER_MS)
#define MAJOR_SHARE 4

/*
 * The slow disk that made a layer above it wait, or NULL. A layer does so when the disk's queue is
 * full, or for a request of its own, and then for no longer than that request takes.
 */
static struct device_waits *disk_behind(struct waits *waits, struct io_dev layer,
					const struct wait *wait, uint64_t beneath_ns)
{
	const struct device *stack = device_table_find(&waits->sink->info->devices, layer);

	for (uint32_t i = 0; stack && i < stack->extent_count; i++) {
		const struct device_waits *disk = waits_find(waits, stack->extents[i].disk);

		if (disk &&
		    2 * sub_or_zero(spans_cover_ns(&disk->slow, wait->span), beneath_ns) >=
			    wait->there_ns &&
		    (disk->last_full_ns > wait->span.start_ns ||
		     disk->last_slow_ns >= wait->there_ns))
			return waits_device(waits, disk->dev);
	}
	return NULL;
}

/* "beneath_ns" is how long the wait's own I/O was in a disk. */
static void charge_layer(struct waits *waits, struct io_dev dev, struct wait wait,
			 uint64_t inside_ns, uint64_t beneath_ns)
{
	struct device_waits *device;
	enum where where = WHERE_DEVICE;

	wait.there_ns = inside_ns;
	device = disk_behind(waits, dev, &wait, beneath_ns);
	if (device) {
		wait.queued_ns = inside_ns;
		wait.there_ns += beneath_ns;
	} else {
		device = waits_device(waits, dev);
		where = WHERE_STACK;
	}
	if (device)
		waits_charge(waits, device, where, &wait);
}

static COLD void add_long_bio(struct waits *waits, const struct io_stacked_bio *stacked)
{
	const struct io_bio_path *path = &stacked->path;
	const struct io_bio *bio = stacked->bio;
	struct disk_times times = { path->admission_ns, path->scheduler_ns, path->device_ns };
	uint64_t beneath_ns = disk_times_queued_ns(&times) + times.device_ns;
	struct wait wait = {
		.span = { bio->submitted_ns, stacked->done_ns },
		.waiter = waiter_kind_of(bio->origin.submitter->comm, bio->type.op == IO_WRITE),
		.task = *bio->origin.submitter,
		.via = bio->dev,
		.op = bio->type.op,
	};
	struct device_waits *disk;

	/* The layer and the disk can both be slow. */
	if (path->layer_ns >= SLOW_WAIT_NS && path->layer_ns >= wait_ns(&wait) / MAJOR_SHARE)
		charge_layer(waits, path->layer, wait, path->layer_ns, path->device_ns);
	if (!path->reached_disk || beneath_ns < max_u64(wait_ns(&wait) / MAJOR_SHARE, SLOW_WAIT_NS))
		return;
	disk = waits_device(waits, path->disk);
	if (disk)
		waits_charge_disk(waits, disk, &wait, &times);
}

void waits_add_stacked_bio(struct waits *waits, const struct io_stacked_bio *stacked)
{
	struct device_waits *layer = waits_device(waits, stacked->bio->dev);

	if (!layer)
		return;
	layer->spent_ns[WHERE_STACK] += stacked->inside_ns;
	if (!stacked->bio->from_above && io_stacked_bio_total_ns(stacked) >= SLOW_WAIT_NS)
		add_long_bio(waits, stacked);
}

static struct disk_times sync_disk_times(const struct io_sync *sync, struct io_dev disk)
{
	struct disk_times times = { 0 };

	for (uint32_t i = 0; i < sync->io_count; i++) {
		const struct sync_io_time *io = &sync->io[i];

		if (!io_dev_equal(io->dev, disk))
			continue;
		times.admission_ns += io->layer == SYNC_IN_ADMISSION ? io->ns : 0;
		times.scheduler_ns += io->layer == SYNC_IN_SCHEDULER ? io->ns : 0;
		times.device_ns += io->layer == SYNC_IN_DEVICE ? io->ns : 0;
	}
	return times;
}

static bool charge_sync_io(struct waits *waits, const struct io_sync *sync, struct wait *wait)
{
	bool own_io = sync->io_count && sync->io[0].ns >= sync->beside_writes_ns;
	struct device_waits *device = waits_device(
		waits, own_io ? sync->io[0].dev :
				device_table_disk_of(&waits->sink->info->devices, sync->dev));
	struct disk_times times;

	if (!device)
		return true;
	if (own_io && sync->io[0].layer == SYNC_IN_STACK) {
		charge_layer(waits, device->dev, *wait, sync->io[0].ns, 0);
		return true;
	}
	times = sync_disk_times(sync, device->dev);
	times.device_ns += sync->beside_writes_ns;
	return waits_charge_disk(waits, device, wait, &times);
}

void waits_add_sync(struct waits *waits, const struct io_sync *sync)
{
	uint64_t length_ns = io_sync_length_ns(sync), without_io_ns = io_sync_without_io_ns(sync);
	struct device_waits *disk;
	struct wait wait;

	if (!sync->has_dev || sync->state == SYNC_UNTIMED)
		return;
	disk = waits_device(waits, device_table_disk_of(&waits->sink->info->devices, sync->dev));
	if (!disk)
		return;
	if (disk->hung_sync.task.tid == sync->task.tid)
		disk->hung_sync.span = (struct span){ 0 };
	if (sync->has_parts)
		disk->spent_ns[WHERE_FILESYSTEM] += without_io_ns;
	if (length_ns < SLOW_DISK_NS)
		return;
	wait = (struct wait){
		.span = { sync->start_ns, sync->end_ns },
		.kind = WAIT_SYNC,
		.waiter = waiter_kind_of(sync->task.comm, false),
		.task = sync->task,
		.via = sync->dev,
		.unfinished = sync->state == SYNC_RUNNING,
	};
	if (wait.unfinished && length_ns >= LONG_SYNC_NS && length_ns > wait_ns(&disk->hung_sync))
		disk->hung_sync = wait;
	if (!sync->has_parts)
		return;
	memcpy(wait.part_ns, sync->part_ns, sizeof(wait.part_ns));
	if (2 * without_io_ns < length_ns &&
	    (charge_sync_io(waits, sync, &wait) || length_ns < SLOW_SYNC_NS))
		return;
	/* Time with no I/O may be a wait for a CPU, by the caller or by the journal's thread. */
	if (2 * without_io_ns >= length_ns && without_io_ns < SLOW_SYNC_NS)
		return;
	wait.there_ns = without_io_ns;
	waits_charge(waits, disk, WHERE_FILESYSTEM, &wait);
}

void waits_add_dirty_pause(struct waits *waits, const struct io_dirty_pause *pause)
{
	struct device_waits *disk =
		waits_device(waits, device_table_disk_of(&waits->sink->info->devices, pause->dev));
	struct wait wait = {
		.span = { pause->start_ns, pause->end_ns },
		.kind = WAIT_DIRTY_PAUSE,
		.waiter = waiter_kind_of(pause->task.comm, false),
		.task = pause->task,
		.via = pause->dev,
		.unfinished = pause->running,
		.there_ns = pause->end_ns - pause->start_ns,
	};

	if (!disk)
		return;
	disk->spent_ns[WHERE_DIRTY_PAGES] += wait.there_ns;
	if (wait.there_ns >= SLOW_WAIT_NS)
		waits_charge(waits, disk, WHERE_DIRTY_PAGES, &wait);
}
