/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/waits_internal.h"

#include <stdlib.h>
#include <string.h>

void waits_init(struct waits *waits, const struct sink *sink)
{
	*waits = (struct waits){ .devices.size = sizeof(struct device_waits), .sink = sink };
}

struct device_waits *waits_device(struct waits *waits, struct io_dev dev)
{
	return device_states_get(&waits->devices, dev, waits->sink->err);
}

const struct device_waits *waits_find(const struct waits *waits, struct io_dev dev)
{
	uint32_t index = map_get(&waits->devices.index, io_dev_key(dev));

	return index == MAP_MISSING ? NULL : waits->devices.blocks[index];
}

/* Where a wait would be kept, or NULL if it is too short for that. */
static struct wait *slot_for(struct place *place, const struct wait *wait)
{
	struct wait *least = place->victims;

	for (uint32_t i = 0; i < place->victim_count; i++) {
		struct wait *kept = &place->victims[i];

		if (kept->waiter == wait->waiter && (wait->waiter != WAITER_APPLICATION ||
						     !strcmp(kept->task.comm, wait->task.comm)))
			return wait_ns(wait) > wait_ns(kept) ? kept : NULL;
		if (wait_ns(kept) < wait_ns(least))
			least = kept;
	}
	if (place->victim_count < PLACE_VICTIMS)
		return &place->victims[place->victim_count++];
	return wait_ns(wait) > wait_ns(least) ? least : NULL;
}

void waits_charge(struct waits *waits, struct device_waits *device, enum where where,
		  const struct wait *wait)
{
	struct place *place = device->places[where];
	struct wait *slot;

	if (!place)
		place = device->places[where] = alloc_zeroed(1, sizeof(*place), waits->sink->err);
	if (!place)
		return;
	place->first_to_last =
		place->count++ ? span_join(place->first_to_last, wait->span) : wait->span;
	spans_add(&place->waiting, wait->span);
	slot = slot_for(place, wait);
	if (!slot)
		return;
	*slot = *wait;
	if ((where <= WHERE_ADMISSION || where == WHERE_DIRTY_PAGES) && device->profile &&
	    wait->load.role == LOAD_UNKNOWN)
		culprit_find(&device->activity, device->profile, slot, waits->sink->err);
}

bool waits_charge_disk(struct waits *waits, struct device_waits *disk, struct wait *wait,
		       const struct disk_times *times)
{
	enum where where = WHERE_DEVICE;

	wait->there_ns = disk_times_queued_ns(times) + times->device_ns;
	wait->device_ns = times->device_ns;
	if (2 * spans_cover_ns(&disk->slow, wait->span) >= wait->there_ns) {
		wait->queued_ns = disk_times_queued_ns(times);
		/* Load is no reason for the wait if the disk is that slow without any. */
		if (times->device_ns > disk_times_queued_ns(times) &&
		    2 * spans_cover_ns(&disk->stalled, wait->span) < times->device_ns)
			wait->load.role = LOAD_NO_CAUSE;
	} else if (disk_times_queued_ns(times) >= max_u64(times->device_ns, SLOW_WAIT_NS)) {
		where = times->admission_ns > times->scheduler_ns ? WHERE_ADMISSION :
								    WHERE_SCHEDULER;
		wait->there_ns = max_u64(times->admission_ns, times->scheduler_ns);
	} else {
		return false;
	}
	waits_charge(waits, disk, where, wait);
	return true;
}

static COLD void add_long_request(struct waits *waits, struct device_waits *disk,
				  const struct io_request *request, const struct disk_times *times)
{
	uint64_t total_ns = disk_times_queued_ns(times) + times->device_ns;
	struct span in_disk = { sub_or_zero(request->done_ns, times->device_ns), request->done_ns };
	const struct io_task *task = io_request_submitter(request);
	struct wait wait = {
		.span = { sub_or_zero(request->done_ns, total_ns), request->done_ns },
		.waiter = waiter_kind_of(task->comm, request->type.op == IO_WRITE),
		.task = *task,
		.via = request->dev,
		.op = request->type.op,
		.there_ns = total_ns,
		.queued_ns = disk_times_queued_ns(times),
	};
	bool stalled = stall_is_slow(times->device_ns, disk->profile->last_usual_ns, false);
	/* Discards and commands may well take long. */
	bool too_long = total_ns >= SLOW_DISK_NS && wait.op != IO_DISCARD && wait.op != IO_OTHER;

	if (total_ns > wait_ns(&disk->longest))
		disk->longest = wait;
	if (stalled)
		spans_add(&disk->stalled, in_disk);
	if (stalled || (too_long && times->device_ns >= SLOW_DISK_NS)) {
		spans_add(&disk->slow, in_disk);
		disk->last_slow_ns = total_ns;
	}
	if (times->admission_ns >= SLOW_WAIT_NS)
		disk->last_full_ns = request->done_ns;
	wait.queued_ns = 0;
	if (too_long || disk->profile->last_was_slow)
		waits_charge_disk(waits, disk, &wait, times);
}

void waits_add_request(struct waits *waits, struct profile *profile,
		       const struct io_request *request)
{
	struct device_waits *disk = waits_device(waits, request->dev);
	struct disk_times times = {
		.admission_ns = request->admission_ns,
		.scheduler_ns =
			io_request_total_ns(request) - request->admission_ns - request->latency_ns,
		.device_ns = request->latency_ns,
	};

	if (!disk)
		return;
	disk->profile = profile;
	disk->spent_ns[WHERE_ADMISSION] += times.admission_ns;
	disk->spent_ns[WHERE_SCHEDULER] += times.scheduler_ns;
	disk->spent_ns[WHERE_DEVICE] += times.device_ns;
	activity_add(&disk->activity, request);
	if (unlikely(disk_times_queued_ns(&times) + times.device_ns >=
		     min_u64(wait_ns(&disk->longest) + 1, SLOW_WAIT_NS)))
		add_long_request(waits, disk, request, &times);
}

void waits_free(struct waits *waits)
{
	for (uint32_t i = 0; i < waits->devices.count; i++) {
		struct device_waits *device = waits->devices.blocks[i];

		for (enum where where = 0; where < WHERE_COUNT; where++)
			free(device->places[where]);
	}
	device_states_free(&waits->devices);
}
