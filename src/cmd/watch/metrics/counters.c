/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/metrics/counters.h"

#include <stdlib.h>
#include <string.h>

/* blksnoop-watch(8) states these: how long an idle device stays, and how long if room is short. */
#define IDLE_NS (NS_PER_S * 24 * 3600)
#define CROWDED_IDLE_NS (NS_PER_S * 600)

/* Steps of about a half from NVMe's times to a platter's, and wider ones for stalls. */
const uint32_t duration_bounds_us[DURATION_BOUNDS] = {
	25,    50,     75,     100,    150,    200,	300,	 500,	  750,	    1000,
	1500,  2000,   3000,   5000,   7500,   10000,	15000,	 20000,	  30000,    50000,
	75000, 100000, 150000, 250000, 500000, 1000000, 2500000, 5000000, 10000000, 30000000,
};

void durations_add(struct durations *durations, uint64_t duration_ns)
{
	uint32_t bucket = 0;

	while (bucket < DURATION_BOUNDS && duration_ns > duration_bounds_us[bucket] * NS_PER_US)
		bucket++;
	durations->counts[bucket]++;
	durations->count++;
	durations->sum_ns += duration_ns;
}

static struct device_counters *add_device(struct counters *counters, struct io_dev dev)
{
	struct error *err = counters->sink->err;
	bool is_full = counters->device_count >= COUNTED_DEVICES_MAX;
	struct device_counters *device;

	for (uint32_t i = counters->device_count; is_full && i--;) {
		if (counters->devices[i]->is_overflow)
			return counters->devices[i];
	}
	device = alloc_zeroed(1, sizeof(*device), err);
	if (!device ||
	    (!is_full && map_put(&counters->index, io_dev_key(dev), counters->device_count, err))) {
		free(device);
		return NULL;
	}
	device->dev = dev;
	device->is_overflow = is_full;
	if (is_full)
		strcpy(device->name, "other");
	counters->devices[counters->device_count++] = device;
	return device;
}

static struct device_counters *get_device(struct counters *counters, struct io_dev dev)
{
	uint32_t index = map_get(&counters->index, io_dev_key(dev));

	return index == MAP_MISSING ? add_device(counters, dev) : counters->devices[index];
}

struct device_counters *counters_device(struct counters *counters, struct io_dev dev)
{
	struct device_counters *device = get_device(counters, dev);

	if (device)
		device->active_ns = counters->sink->now_ns;
	return device;
}

static void free_device(struct device_counters *device)
{
	cgroup_bytes_free(&device->cgroups);
	free(device);
}

static void forget_device(struct counters *counters, uint32_t index)
{
	free_device(counters->devices[index]);
	counters->devices[index] = counters->devices[--counters->device_count];
	map_free(&counters->index);
	for (uint32_t i = 0; i < counters->device_count; i++) {
		if (!counters->devices[i]->is_overflow)
			map_put(&counters->index, io_dev_key(counters->devices[i]->dev), i,
				counters->sink->err);
	}
}

/* Returns false if another device has taken its number. */
static bool update_name(const struct device_table *table, struct device_counters *device)
{
	struct io_dev shown = device_table_shown_as(table, device->dev);
	const struct device *known = device_table_find(table, shown);

	if (device->has_own_name)
		return known && !strcmp(known->name, device->name);
	device_table_name(table, shown, device->name);
	device->has_own_name = known && known->name[0];
	return true;
}

/* A disk that is plugged in again may get its old name with a new number. */
static bool has_successor(const struct counters *counters, const struct device_counters *device)
{
	for (uint32_t i = 0; i < counters->device_count; i++) {
		const struct device_counters *other = counters->devices[i];

		if (other != device && other->active_ns >= device->active_ns &&
		    !strcmp(other->name, device->name))
			return true;
	}
	return false;
}

static bool has_left(const struct counters *counters, const struct device_counters *device)
{
	const struct sink *sink = counters->sink;
	uint64_t idle_ns = sub_or_zero(sink->now_ns, device->active_ns);

	if (counters->device_count > COUNTED_DEVICES_MAX && idle_ns >= CROWDED_IDLE_NS)
		return true;
	return idle_ns >= IDLE_NS || has_successor(counters, device);
}

static void review_devices(struct counters *counters)
{
	for (uint32_t i = counters->device_count; i--;) {
		if (!counters->devices[i]->is_overflow &&
		    !update_name(&counters->sink->info->devices, counters->devices[i]))
			forget_device(counters, i);
	}
	for (uint32_t i = counters->device_count; i--;) {
		if (has_left(counters, counters->devices[i]))
			forget_device(counters, i);
	}
}

static void collect_limits(struct counters *counters, const struct cgroup_limits *limits)
{
	for (uint32_t i = 0; i < limits->count; i++) {
		const struct cgroup_limit *limit = &limits->limits[i];
		uint64_t held_ns = limit->held_ns - limit->held_before_ns;
		struct device_counters *device =
			held_ns ? counters_device(counters, limit->dev) : NULL;

		if (device)
			device->at_limit_ns += held_ns;
	}
}

static void count_fault(struct counters *counters, const struct fault *fault)
{
	struct lost_counter counter = { .where = fault->where,
					.why = fault->why,
					.cgroup = name_words(fault->cgroup) };
	struct lost_counter *all = counters->lost;
	uint32_t i = 0;

	memcpy(counter.device, fault->device, sizeof(counter.device));
	while (i < counters->lost_count &&
	       (all[i].where != counter.where || all[i].why != counter.why ||
		strcmp(all[i].device, counter.device) != 0 ||
		strcmp(all[i].cgroup.text, counter.cgroup.text) != 0))
		i++;
	counter.ns = fault->lost_ns + (i < counters->lost_count ? all[i].ns : 0);
	i %= LOST_COUNTERS_MAX;
	if (i < counters->lost_count)
		memmove(&all[i], &all[i + 1], (--counters->lost_count - i) * sizeof(*all));
	all = alloc_grow(all, counters->lost_count, sizeof(*all), counters->sink->err);
	if (!all)
		return;
	counters->lost = all;
	all[counters->lost_count++] = counter;
}

static void take_finding(struct device_counters *device, const struct stall_finder *finder,
			 const struct device_summary *disk)
{
	uint64_t stalls = finder->count + finder->left_out;
	const struct ceiling *ceiling = disk->ceilings;
	bool either = ceiling->kind == CEILING_EITHER;

	device->ceiling_iops = either || ceiling->kind == CEILING_IOPS ? ceiling->iops : 0;
	device->ceiling_bytes_per_s =
		either || ceiling->kind == CEILING_BANDWIDTH ? ceiling->bytes_per_s : 0;
	device->stalls += sub_or_zero(stalls, device->stalls_found);
	device->stalls_found = stalls;
}

static void settle_device(const struct counters *counters, struct device_counters *device)
{
	/* Events show few kinds of hold, but while a cgroup sits at its limit something waits. */
	device->wait_ns[WHERE_CGROUP] += max_u64(device->held_ns, device->at_limit_ns);
	device->held_ns = device->at_limit_ns = device->stuck = 0;
	device->ceiling_iops = device->ceiling_bytes_per_s = 0;
	cgroup_bytes_settle(&device->cgroups, counters->sink->err);
}

void counters_settle(struct counters *counters, const struct ledger *ledger,
		     const struct diagnosis *diagnosis)
{
	counters->is_complete = !ledger->has_gap;
	collect_limits(counters, &ledger->cgroup_limits);
	for (uint32_t i = 0; i < counters->device_count; i++)
		settle_device(counters, counters->devices[i]);
	for (uint32_t i = 0; i < diagnosis->disk_count; i++) {
		const struct device_summary *disk = &diagnosis->disks[i];
		/* Some of a hung disk's requests may have been traced too, so these are not added.
		 */
		uint64_t stuck = max_u64(disk->stuck_count, disk->stuck_before);
		struct device_counters *device =
			stuck || disk->requests ? get_device(counters, disk->dev) : NULL;

		if (!device)
			continue;
		if (stuck)
			device->active_ns = counters->sink->now_ns;
		device->stuck += stuck;
		take_finding(device, &ledger_find_disk(ledger, disk->dev)->profile.stalls, disk);
	}
	for (uint32_t i = 0; i < diagnosis->count; i++)
		count_fault(counters, &diagnosis->faults[i]);
	review_devices(counters);
}

void counters_free(struct counters *counters)
{
	for (uint32_t i = 0; i < counters->device_count; i++)
		free_device(counters->devices[i]);
	map_free(&counters->index);
	free(counters->lost);
}
