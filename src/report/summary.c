/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/summary.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "diagnose/why/explanation.h"
#include "report/report.h"
#include "report/verdict.h"
#include "track/selection.h"

/* What the disk was chosen as, such as a partition. NULL if nothing is known of it. */
static const struct device *shown_device(const struct device_table *table, struct io_dev disk)
{
	return device_table_find(table, device_table_shown_as(table, disk));
}

static enum agreement counters_agreement(const struct device_table *table,
					 const struct profile *profile,
					 const struct io_audit *audit)
{
	const struct device *device = shown_device(table, profile->dev);
	bool shown_as_other = device && !io_dev_equal(device->dev, profile->dev);
	enum agreement agreement = profile_agreement(profile, device);

	if (!shown_as_other && device_table_is_chosen_in_part(table, profile->dev))
		return COUNTERS_UNKNOWN;
	/* A partition's counters miss what reached its sectors through the whole disk. */
	if (agreement != COUNTERS_AGREE && shown_as_other && !audit->lost_events)
		return COUNTERS_UNKNOWN;
	return agreement;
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

static struct device_charts *copy_charts(const struct timeline *timeline,
					 const struct heat_grid *heat, uint64_t duration_ns,
					 struct error *err)
{
	struct device_charts *charts = alloc_zeroed(1, sizeof(*charts), err);

	if (!charts)
		return NULL;
	charts->timeline = *timeline;
	timeline_extend(&charts->timeline, duration_ns);
	if (!heat_grid_copy(&charts->heat, heat, err))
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

static void add_details(struct report *report, const struct report_summary *summary,
			struct ledger_disk *disk, struct device_summary *device)
{
	const struct device_table *table = &report->ledger.sink.info->devices;
	struct error *err = report->ledger.sink.err;
	const struct report_device *own = device_states_get(&report->states, device->dev, err);

	stalls_find_culprit(&disk->profile.stalls, &disk->load);
	profile_summarize_lists(&disk->profile, summary->start_ns, summary->duration_ns, device,
				err);
	device->named_as_other =
		!io_dev_equal(device_table_shown_as(table, device->dev), device->dev);
	device->agreement = counters_agreement(table, &disk->profile, &summary->audit);
	if (!own)
		return;
	file_totals_summarize(&own->files, summary->duration_ns, &device->files, err);
	if (!own->has_heat)
		return;
	device->charts =
		copy_charts(&disk->profile.timeline, &own->heat, summary->duration_ns, err);
	device->setup = describe_setup(table, device->dev, err);
}

static void find_named_stack(const struct device_table *table, struct report_summary *summary)
{
	const struct device *only = NULL;

	for (uint32_t i = 0; i < table->count; i++) {
		if (table->devices[i]->chosen && only)
			return;
		if (table->devices[i]->chosen)
			only = table->devices[i];
	}
	if (only && only->stacked)
		summary->named_stack = device_words(table, only->dev);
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

/* The sleeps of its threads may have shown what the kernel's events of bios do not. */
static bool has_timed_waits(const struct diagnosis *diagnosis, const struct cgroup_limit *limit)
{
	for (uint32_t i = 0; i < diagnosis->count; i++) {
		const struct fault *fault = &diagnosis->faults[i];

		if (fault->root == WHERE_CGROUP && fault->count &&
		    !strcmp(fault->cgroup, limit->path))
			return true;
	}
	return false;
}

static void find_suspect_limit(const struct report *report, const struct diagnosis *diagnosis,
			       struct suspect_limit *suspect)
{
	const struct cgroup_limit *limit = cgroup_limits_nearest(&report->ledger.cgroup_limits);

	if (!limit || (report->ledger.sink.info->features & TRACE_THROTTLE_WAITS) ||
	    has_timed_waits(diagnosis, limit))
		return;
	snprintf(suspect->cgroup, sizeof(suspect->cgroup), "%s", limit->path);
	suspect->dev = limit->dev;
	suspect->share = limit->peak_share;
}

void report_take_summary(struct report *report, const struct io_audit *audit,
			 struct report_summary *summary)
{
	const struct sink *sink = &report->ledger.sink;

	*summary = (struct report_summary){
		.info = *sink->info,
		.start_ns = sink->start_ns,
		.duration_ns = sink->now_ns - sink->start_ns,
		.joins = sink->joins,
		.tick_ns = sink->tick_ns,
		.audit = *audit,
		.limits = report->ledger.limits,
		.wear = report->wear,
	};
	summary->info.devices = (struct device_table){ 0 };
	stacks_summarize(&report->stacks, &sink->info->devices, &summary->stacks, sink->err);
	syncers_summarize(&report->syncers, &summary->syncers, sink->err);
	find_named_stack(&sink->info->devices, summary);
	judge(&report->ledger, audit, &summary->diagnosis);
	find_suspect_limit(report, &summary->diagnosis, &summary->suspect_limit);
	summary->devices = summary->diagnosis.disks;
	summary->device_count = summary->diagnosis.disk_count;
	for (uint32_t i = 0; i < summary->device_count; i++)
		add_details(report, summary, report->ledger.disks.blocks[i], &summary->devices[i]);
	if (summary->device_count)
		qsort(summary->devices, summary->device_count, sizeof(*summary->devices),
		      by_urgency);
	summary->measured = measured_features(summary);
}

void report_summary_free(struct report_summary *summary)
{
	for (uint32_t i = 0; i < summary->device_count; i++) {
		struct device_summary *device = &summary->devices[i];

		if (device->charts)
			heat_grid_free(&device->charts->heat);
		free(device->charts);
	}
	diagnosis_free(&summary->diagnosis);
	free(summary->forecast.devices);
	free(summary->stacks.list);
	free(summary->syncers.list);
	*summary = (struct report_summary){ 0 };
}
