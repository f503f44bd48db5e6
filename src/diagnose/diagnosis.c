/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/diagnosis.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "diagnose/victims.h"

/* blksnoop-report(8) states this. */
#define DWARFED_FACTOR 5

struct judge {
	const struct evidence *evidence;
	struct diagnosis *diagnosis;
	struct error *err;
};

const char *where_name(enum where where)
{
	static const char *const names[WHERE_COUNT] = {
		[WHERE_DEVICE] = "device",	   [WHERE_SCHEDULER] = "scheduler",
		[WHERE_ADMISSION] = "admission",   [WHERE_STACK] = "stack",
		[WHERE_CGROUP] = "cgroup",	   [WHERE_DIRTY_PAGES] = "dirty_pages",
		[WHERE_FILESYSTEM] = "filesystem",
	};

	return names[where];
}

static struct device_summary *find_disk(const struct evidence *evidence, struct io_dev dev)
{
	for (uint32_t i = 0; i < evidence->disk_count; i++) {
		if (io_dev_equal(evidence->disks[i].dev, dev))
			return &evidence->disks[i];
	}
	return NULL;
}

/* A disk goes by the name of its partition if that is what was chosen. */
static struct device describe(const struct device_table *table, struct io_dev dev)
{
	struct io_dev shown = device_table_shown_as(table, dev);
	const struct device *known = device_table_find(table, shown);
	const struct device *itself = device_table_find(table, dev);
	struct device copy = known ? *known : (struct device){ 0 };

	copy.dev = dev;
	copy.extents = NULL;
	copy.extent_count = 0;
	device_table_name(table, shown, copy.name);
	if (itself)
		memcpy(copy.scheduler, itself->scheduler, sizeof(copy.scheduler));
	return copy;
}

static struct fault *add_fault(struct judge *judge, enum where where, struct io_dev dev,
			       const struct wait *wait)
{
	struct diagnosis *diagnosis = judge->diagnosis;
	const struct device *known = device_table_find(judge->evidence->table, dev);
	struct fault *faults =
		alloc_grow(diagnosis->faults, diagnosis->count, sizeof(*faults), judge->err);

	if (!faults)
		return NULL;
	diagnosis->faults = faults;
	faults[diagnosis->count] = (struct fault){
		.where = where,
		.device = describe(judge->evidence->table, dev),
		.via = describe(judge->evidence->table, wait->via),
		.first_disk = known && known->extent_count ? known->extents[0].disk : dev,
		.wait = *wait,
		.disk = find_disk(judge->evidence, dev),
	};
	return &faults[diagnosis->count++];
}

static bool is_broken(const struct device_summary *disk)
{
	return disk && disk->finding <= FINDING_SLOW_MEMBER;
}

static bool has_fault_on(const struct diagnosis *diagnosis, struct io_dev dev, enum where highest)
{
	for (uint32_t i = 0; i < diagnosis->count; i++) {
		const struct fault *fault = &diagnosis->faults[i];

		if (fault->where <= highest && io_dev_equal(fault->device.dev, dev))
			return true;
	}
	return false;
}

/* A limit on writes is felt in fsync, or as dirty memory that will not drain. */
static bool give_to_cgroup(struct diagnosis *diagnosis, struct io_dev disk, const struct wait *wait)
{
	for (uint32_t i = 0; i < diagnosis->count; i++) {
		struct fault *fault = &diagnosis->faults[i];
		const char *victim = fault->limit.victim.comm;

		if (fault->where != WHERE_CGROUP || limit_kind_op(fault->limit.kind) != IO_WRITE ||
		    !(io_dev_equal(fault->first_disk, disk) ||
		      io_dev_equal(fault->device.dev, disk)) ||
		    (*victim && strcmp(victim, wait->task.comm) != 0))
			continue;
		if (wait_ns(wait) > wait_ns(&fault->wait))
			fault->wait = *wait;
		return true;
	}
	return false;
}

static void judge_device(struct judge *judge, const struct device_waits *device)
{
	const struct device_summary *disk = find_disk(judge->evidence, device->dev);
	const struct wait *told[WHERE_COUNT];

	victims_choose(device, judge->evidence->duration_ns, told);
	for (enum where where = 0; where < WHERE_COUNT; where++) {
		struct fault *fault;

		/* Where writers are paused, it is they who feel the kernel's slow writes. */
		if (!told[where] || (where <= WHERE_ADMISSION && told[WHERE_DIRTY_PAGES] &&
				     told[where]->waiter != WAITER_APPLICATION && !is_broken(disk)))
			continue;
		if (where > WHERE_CGROUP &&
		    give_to_cgroup(judge->diagnosis, device->dev, told[where]))
			continue;
		fault = add_fault(judge, where, device->dev, told[where]);
		if (fault && fault->wait.load.top.cause.key)
			recent_load_update_names(&device->profile->recent, &device->profile->causes,
						 &fault->wait.load.top);
	}
}

static struct wait stuck_wait(const struct device_summary *disk, uint64_t duration_ns)
{
	struct wait wait = { .span.end_ns = duration_ns,
			     .waiter = WAITER_KERNEL,
			     .via = disk->dev,
			     .op = IO_OTHER,
			     .unfinished = true };

	for (uint32_t i = 0; i < disk->stuck_listed; i++) {
		const struct stuck_request *stuck = &disk->stuck[i];
		enum waiter_kind waiter = waiter_kind_of(stuck->comm, stuck->op == IO_WRITE);

		if (i && waiter >= wait.waiter)
			continue;
		wait.span.end_ns = stuck->age_ns;
		wait.waiter = waiter;
		wait.op = stuck->op;
		io_task_set(&wait.task, stuck->pid, stuck->pid, stuck->comm, sizeof(stuck->comm));
	}
	wait.there_ns = wait_ns(&wait);
	return wait;
}

static struct fault *find_fault(const struct diagnosis *diagnosis, enum where where,
				struct io_dev dev)
{
	for (uint32_t i = 0; i < diagnosis->count; i++) {
		struct fault *fault = &diagnosis->faults[i];

		if (fault->where == where && io_dev_equal(fault->device.dev, dev))
			return fault;
	}
	return NULL;
}

static bool is_stuck_beneath(const struct evidence *evidence, const struct device *stack)
{
	for (uint32_t i = 0; i < stack->extent_count; i++) {
		const struct device_summary *disk = find_disk(evidence, stack->extents[i].disk);

		if (disk && disk->finding == FINDING_STUCK && !io_dev_equal(disk->dev, stack->dev))
			return true;
	}
	return false;
}

/* The lowest place at which something is stuck holds up all that is above it. */
static void add_stuck(struct judge *judge, const struct device_summary *disk,
		      const struct device_waits *waits)
{
	const struct device *device = device_table_find(judge->evidence->table, disk->dev);
	struct wait wait = stuck_wait(disk, judge->evidence->duration_ns);
	enum where where = disk->stuck_before ? WHERE_DEVICE : WHERE_ADMISSION;
	struct fault *fault;

	for (uint32_t i = 0; i < disk->stuck_listed; i++) {
		if (disk->stuck[i].issued)
			where = WHERE_DEVICE;
		else if (disk->stuck[i].admitted && where == WHERE_ADMISSION)
			where = WHERE_SCHEDULER;
	}
	if (device && device->stacked && !disk->requests && where != WHERE_DEVICE) {
		if (is_stuck_beneath(judge->evidence, device))
			return;
		where = WHERE_STACK;
	}
	if (waits && wait_ns(&waits->hung_sync) && is_better_victim(&waits->hung_sync, &wait))
		wait = waits->hung_sync;
	fault = find_fault(judge->diagnosis, where, disk->dev);
	if (!fault)
		add_fault(judge, where, disk->dev, &wait);
	else if (is_better_victim(&wait, &fault->wait))
		fault->wait = wait;
}

/* What a disk's own figures show is told even if no single wait was long. */
static void judge_disk(struct judge *judge, struct device_summary *disk)
{
	const struct device_waits *device = waits_find(judge->evidence->waits, disk->dev);
	struct wait wait = { .waiter = WAITER_KERNEL, .via = disk->dev, .op = IO_OTHER };
	bool is_told;

	if (disk->finding == FINDING_STUCK)
		add_stuck(judge, disk, device);
	is_told = has_fault_on(judge->diagnosis, disk->dev, WHERE_DIRTY_PAGES);
	if (device && !is_told)
		wait = device->longest;
	if (!find_fault(judge->diagnosis, WHERE_DEVICE, disk->dev) &&
	    (disk->errors || disk->slow_member.factor > 0 ||
	     (disk->ceilings[0].kind != CEILING_NONE && !is_told)))
		add_fault(judge, WHERE_DEVICE, disk->dev, &wait);
	if (disk->finding == FINDING_HEALTHY &&
	    has_fault_on(judge->diagnosis, disk->dev, WHERE_ADMISSION))
		disk->finding = FINDING_SLOW;
}

/* A call that has not returned has no parts, so only an idle disk shows where it waits. */
static void judge_hung_sync(struct judge *judge, const struct device_waits *disk)
{
	const struct device *via = device_table_find(judge->evidence->table, disk->hung_sync.via);
	struct wait wait = disk->hung_sync;

	wait.there_ns = sub_or_zero(wait.span.end_ns,
				    max_u64(wait.span.start_ns, disk->activity.now.time_ns));
	if (wait.there_ns >= LONG_SYNC_NS && via && !via->stacked &&
	    !has_fault_on(judge->diagnosis, disk->dev, WHERE_FILESYSTEM))
		add_fault(judge, WHERE_FILESYSTEM, disk->dev, &wait);
}

/* A cgroup can reach several limits on one device. The one that held it longest is told. */
static bool is_main_limit(const struct cgroup_limits *limits, const struct cgroup_limit *limit)
{
	if (!cgroup_limit_was_reached(limit))
		return false;
	for (const struct cgroup_limit *other = limits->limits;
	     other < limits->limits + limits->count; other++) {
		if (io_dev_equal(other->dev, limit->dev) &&
		    limit_kind_op(other->kind) == limit_kind_op(limit->kind) &&
		    !strcmp(other->path, limit->path) &&
		    (other->held_ns > limit->held_ns ||
		     (other->held_ns == limit->held_ns && other < limit)))
			return false;
	}
	return true;
}

static void judge_limit(struct judge *judge, const struct cgroup_limit *limit)
{
	struct wait wait = {
		.span.end_ns = limit->longest_wait_ns,
		.waiter = waiter_kind_of(limit->victim.comm, false),
		.task = limit->victim,
		.via = limit->dev,
		.op = limit_kind_op(limit->kind),
	};
	struct fault *fault = add_fault(judge, WHERE_CGROUP, limit->dev, &wait);

	if (!fault)
		return;
	fault->limit = *limit;
	fault->limit.path = strdup(limit->path);
	if (!fault->limit.path) {
		judge->diagnosis->count--;
		error_no_memory(judge->err);
	}
}

/* A slow disk leaves smaller waits above it, such as for a lock that is held across its I/O. */
static bool is_dwarfed(const struct diagnosis *diagnosis, const struct fault *fault)
{
	if (fault->where != WHERE_STACK && fault->where != WHERE_FILESYSTEM)
		return false;
	for (uint32_t i = 0; i < diagnosis->count; i++) {
		const struct fault *other = &diagnosis->faults[i];

		if (other->where < fault->where &&
		    io_dev_equal(other->first_disk, fault->first_disk) &&
		    !strcmp(other->wait.task.comm, fault->wait.task.comm) &&
		    other->wait.there_ns >= DWARFED_FACTOR * fault->wait.there_ns)
			return true;
	}
	return false;
}

static void drop_dwarfed(struct diagnosis *diagnosis)
{
	for (uint32_t i = diagnosis->count; i--;) {
		if (is_dwarfed(diagnosis, &diagnosis->faults[i]))
			diagnosis->faults[i] = diagnosis->faults[--diagnosis->count];
	}
}

static void find_named_stack(const struct device_table *table, struct diagnosis *diagnosis)
{
	const struct device *only = NULL;

	for (uint32_t i = 0; i < table->count; i++) {
		if (table->devices[i]->chosen && only)
			return;
		if (table->devices[i]->chosen)
			only = table->devices[i];
	}
	if (only && only->stacked)
		diagnosis->named_stack = describe(table, only->dev);
}

static bool is_fine(const struct judge *judge, const struct device_summary *disk)
{
	return disk && disk->finding == FINDING_HEALTHY &&
	       !has_fault_on(judge->diagnosis, disk->dev, WHERE_ADMISSION);
}

static bool are_disks_fine(const struct judge *judge, const struct fault *fault)
{
	const struct device *device = device_table_find(judge->evidence->table, fault->device.dev);

	if (fault->disk || !device || !device->extent_count)
		return is_fine(judge, fault->disk);
	for (uint32_t i = 0; i < device->extent_count; i++) {
		if (!is_fine(judge, find_disk(judge->evidence, device->extents[i].disk)))
			return false;
	}
	return true;
}

/* A limit whose single waits are not known goes by how long it held. */
static uint64_t size_ns(const struct fault *fault)
{
	return wait_ns(&fault->wait) ? wait_ns(&fault->wait) : fault->limit.held_ns;
}

static int by_wait(const void *first, const void *second)
{
	const struct fault *a = first, *b = second;

	if (size_ns(a) != size_ns(b))
		return size_ns(a) > size_ns(b) ? -1 : 1;
	if (a->where != b->where)
		return a->where < b->where ? -1 : 1;
	return strcmp(a->device.name, b->device.name);
}

static int by_total(const void *first, const void *second)
{
	const struct time_spent *a = first, *b = second;

	if (a->total_ns != b->total_ns)
		return a->total_ns > b->total_ns ? -1 : 1;
	return strcmp(a->name, b->name);
}

static void sum_time_spent(struct judge *judge)
{
	const struct evidence *evidence = judge->evidence;
	const struct device_states *devices = &evidence->waits->devices;
	struct time_spent *all = alloc_zeroed(devices->count, sizeof(*all), judge->err);

	if (!all)
		return;
	for (uint32_t i = 0; i < devices->count; i++) {
		const struct device_waits *device = devices->blocks[i];

		memcpy(all[i].name, describe(evidence->table, device->dev).name, DEVICE_NAME_SIZE);
		memcpy(all[i].ns, device->spent_ns, sizeof(all[i].ns));
		for (uint32_t j = 0; j < evidence->limits->count; j++) {
			if (io_dev_equal(evidence->limits->limits[j].dev, device->dev))
				all[i].ns[WHERE_CGROUP] += evidence->limits->limits[j].waited_ns;
		}
		for (enum where where = 0; where < WHERE_COUNT; where++)
			all[i].total_ns += all[i].ns[where];
	}
	qsort(all, devices->count, sizeof(*all), by_total);
	judge->diagnosis->spent = all;
	judge->diagnosis->spent_count = devices->count;
}

void diagnosis_make(const struct evidence *evidence, struct diagnosis *diagnosis, struct error *err)
{
	struct judge judge = { evidence, diagnosis, err };

	*diagnosis = (struct diagnosis){ 0 };
	for (uint32_t i = 0; i < evidence->limits->count; i++) {
		if (is_main_limit(evidence->limits, &evidence->limits->limits[i]))
			judge_limit(&judge, &evidence->limits->limits[i]);
	}
	for (uint32_t i = 0; i < evidence->waits->devices.count; i++)
		judge_device(&judge, evidence->waits->devices.blocks[i]);
	for (uint32_t i = 0; i < evidence->disk_count; i++)
		judge_disk(&judge, &evidence->disks[i]);
	for (uint32_t i = 0; i < evidence->waits->devices.count; i++)
		judge_hung_sync(&judge, evidence->waits->devices.blocks[i]);
	drop_dwarfed(diagnosis);
	find_named_stack(evidence->table, diagnosis);
	for (uint32_t i = 0; i < diagnosis->count; i++)
		diagnosis->faults[i].disks_are_fine = are_disks_fine(&judge, &diagnosis->faults[i]);
	if (diagnosis->count)
		qsort(diagnosis->faults, diagnosis->count, sizeof(*diagnosis->faults), by_wait);
	sum_time_spent(&judge);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	for (uint32_t i = 0; i < diagnosis->count; i++)
		free(diagnosis->faults[i].limit.path);
	free(diagnosis->faults);
	free(diagnosis->spent);
}
