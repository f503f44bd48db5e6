/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/summary.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "diagnose/members.h"
#include "report/report.h"
#include "report/verdict.h"
#include "track/selection.h"

/* What the disk was chosen as, such as a partition. NULL if nothing is known of it. */
static const struct device *shown_device(const struct device_table *table, struct io_dev disk)
{
	return device_table_find(table, device_table_shown_as(table, disk));
}

/* The disk's own counters cover more than was traced if only parts of it were chosen. */
static bool is_traced_in_part(const struct device_table *table, struct io_dev disk)
{
	struct chosen_extents walk = { .table = table };
	const struct io_extent *extent;
	bool in_part = false;

	while ((extent = chosen_extents_next(&walk))) {
		if (!io_dev_equal(extent->disk, disk))
			continue;
		if (extent->end == UINT64_MAX)
			return false;
		in_part = true;
	}
	return in_part;
}

static enum agreement counters_agreement(const struct device_table *table,
					 const struct profile *profile,
					 const struct io_audit *audit)
{
	const struct device *device = shown_device(table, profile->dev);
	bool shown_as_other = device && !io_dev_equal(device->dev, profile->dev);
	enum agreement agreement = profile_agreement(profile, device);

	if (!shown_as_other && is_traced_in_part(table, profile->dev))
		return COUNTERS_UNKNOWN;
	/* A partition's counters miss what reached its sectors through the whole disk. */
	if (agreement != COUNTERS_AGREE && shown_as_other && !audit->lost_events)
		return COUNTERS_UNKNOWN;
	return agreement;
}

/* A disk that hung before the trace or a loss of events has no request to show, and must not pass
 * for idle. */
static void add_hung_disks(struct report *report)
{
	const struct sink *sink = &report->sink;
	const struct device_table *table = &sink->info->devices;
	struct selection chosen = { 0 };

	chosen.extents = device_table_chosen_extents(table, &chosen.extent_count, sink->err);
	for (uint32_t i = 0; i < table->count; i++) {
		const struct device *disk = table->devices[i];
		struct report_device *device;

		if (sink_hung_ns(sink, disk) < STUCK_NS || !device_is_own_disk(disk) ||
		    (chosen.extent_count &&
		     !selection_has_place(&chosen, disk->dev, 0, true, IO_FLUSH)))
			continue;
		device = device_states_get(&report->states, disk->dev, sink->err);
		if (!device)
			continue;
		if (disk->hung_since_ns > sink->start_ns ?
			    !device->profile.stuck_count :
			    !device->profile.requests && !device->profile.strays)
			device->profile.stuck_before = disk->hung;
	}
	selection_free(&chosen);
}

static int by_urgency(const void *first, const void *second)
{
	const struct device_summary *a = first, *b = second;
	/* Too little data is less of a finding than good health. */
	uint32_t rank_a = a->finding == FINDING_TOO_LITTLE ? FINDING_HEALTHY + 1 : a->finding;
	uint32_t rank_b = b->finding == FINDING_TOO_LITTLE ? FINDING_HEALTHY + 1 : b->finding;

	if (rank_a != rank_b)
		return rank_a < rank_b ? -1 : 1;
	if (a->requests != b->requests)
		return a->requests > b->requests ? -1 : 1;
	return io_dev_key(a->dev) < io_dev_key(b->dev) ? -1 : 1;
}

static struct device_charts *copy_charts(const struct report_device *device, uint64_t duration_ns,
					 struct error *err)
{
	struct device_charts *charts = alloc_zeroed(1, sizeof(*charts), err);

	if (!charts)
		return NULL;
	charts->timeline = device->profile.timeline;
	timeline_cover(&charts->timeline, duration_ns);
	if (!heat_grid_copy(&charts->heat, &device->heat, err))
		heat_grid_extend(&charts->heat, (int64_t)(duration_ns / NS_PER_US), err);
	return charts;
}

static char *describe_setup(const struct device_table *table, struct io_dev dev, struct error *err)
{
	const struct device *disk = device_table_find(table, dev);
	struct prose prose = { "" };
	char *copy;

	if (disk && *disk->scheduler)
		prose_add(&prose, "Scheduler %s", name_words(disk->scheduler).text);
	for (uint32_t i = 0; i < table->count; i++) {
		const struct device *device = table->devices[i];

		if (*device->mount_point && device_lies_on(device, dev))
			prose_add(&prose, "%s%s (%s on %s)", *prose.text ? "; " : "",
				  name_words(device->mount_point).text,
				  name_words(device->fs_type).text, device->name);
	}
	if (!*prose.text)
		return NULL;
	copy = strdup(prose.text);
	if (!copy)
		error_no_memory(err);
	return copy;
}

static void add_device(struct report_summary *summary, const struct report_device *from,
		       const struct device_table *table, struct error *err)
{
	struct device_summary *device = &summary->devices[summary->device_count++];
	struct io_dev dev = from->profile.dev;

	profile_summarize(&from->profile, &summary->limits, summary->start_ns, summary->duration_ns,
			  device, err);
	device_table_shown_name(table, dev, device->name);
	device_table_number(table, dev, device->number);
	device->named_as_other = !io_dev_equal(device_table_shown_as(table, dev), dev);
	device->agreement = counters_agreement(table, &from->profile, &summary->audit);
	file_totals_summarize(&from->files, summary->duration_ns, &device->files, err);
	if (!from->has_heat)
		return;
	device->charts = copy_charts(from, summary->duration_ns, err);
	device->setup = describe_setup(table, dev, err);
}

/* Another tool's trace claims creations before it is known whether it has any. */
static uint32_t measured_features(const struct report_summary *summary)
{
	uint32_t features = summary->info.features;

	for (uint32_t i = 0; i < summary->device_count; i++) {
		if (summary->devices[i].creations_seen)
			return features | TRACE_CREATIONS;
	}
	return summary->info.replays_live ? features : features & ~(uint32_t)TRACE_CREATIONS;
}

static void find_suspect_limit(const struct report *report, struct suspect_limit *suspect)
{
	const struct cgroup_limit *limit = cgroup_limits_nearest(&report->cgroup_limits);

	if (!limit || (report->sink.info->features & TRACE_HOLDS))
		return;
	snprintf(suspect->cgroup, sizeof(suspect->cgroup), "%s", limit->path);
	suspect->dev = limit->dev;
	suspect->share = limit->peak_share;
}

void report_take_summary(struct report *report, const struct io_audit *audit,
			 struct report_summary *summary)
{
	const struct sink *sink = &report->sink;

	*summary = (struct report_summary){
		.info = *sink->info,
		.start_ns = sink->start_ns,
		.duration_ns = sink->now_ns - sink->start_ns,
		.joins = sink->joins,
		.tick_ns = sink->tick_ns,
		.audit = *audit,
		.limits = report->limits,
		.wear = report->wear,
	};
	summary->info.devices = (struct device_table){ 0 };
	stacks_summarize(&report->stacks, &sink->info->devices, &summary->stacks, sink->err);
	syncers_summarize(&report->syncers, &summary->syncers, sink->err);
	find_suspect_limit(report, &summary->suspect_limit);
	add_hung_disks(report);
	summary->devices = alloc_zeroed(report->states.count, sizeof(*summary->devices), sink->err);
	if (!summary->devices)
		return;
	for (uint32_t i = 0; i < report->states.count; i++) {
		struct report_device *device = report->states.blocks[i];

		add_device(summary, device, &sink->info->devices, sink->err);
		device->profile.stuck_count = device->profile.stuck_before = 0;
	}
	members_compare(&sink->info->devices, &report->states.index, summary->devices);
	qsort(summary->devices, summary->device_count, sizeof(*summary->devices), by_urgency);
	summary->measured = measured_features(summary);
	diagnosis_make(&(struct evidence){ .waits = &report->waits,
					   .limits = &report->cgroup_limits,
					   .table = &sink->info->devices,
					   .disks = summary->devices,
					   .disk_count = summary->device_count,
					   .duration_ns = summary->duration_ns },
		       &summary->diagnosis, sink->err);
}

void report_summary_free(struct report_summary *summary)
{
	for (uint32_t i = 0; i < summary->device_count; i++) {
		struct device_summary *device = &summary->devices[i];

		if (device->charts)
			heat_grid_free(&device->charts->heat);
		free(device->charts);
		device_summary_free(device);
	}
	diagnosis_free(&summary->diagnosis);
	free(summary->devices);
	free(summary->forecast.devices);
	free(summary->stacks.list);
	free(summary->syncers.list);
	*summary = (struct report_summary){ 0 };
}
