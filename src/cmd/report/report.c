/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/report/report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "diagnose/members.h"
#include "render/units.h"
#include "track/selection.h"

static struct report *report_of(struct sink *sink)
{
	return container_of(sink, struct report, sink);
}

static struct report_device *device_of(struct sink *sink, struct io_dev dev)
{
	return device_states_get(&report_of(sink)->states, dev, sink->err);
}

static void report_issue(struct sink *sink, const struct io_request *request, bool again)
{
	struct report_device *device = device_of(sink, request->dev);

	if (device)
		profile_issue(&device->profile, request, again, &report_of(sink)->limits,
			      sink->start_ns);
}

static void report_withdraw(struct sink *sink, const struct io_request *request)
{
	struct report_device *device = device_of(sink, request->dev);

	if (device)
		profile_withdraw(&device->profile);
}

static void add_heat(struct sink *sink, struct report_device *device,
		     const struct io_request *request)
{
	if (!device->has_heat)
		heat_grid_init(&device->heat, &(struct heat_options){ .panel_count = 1 },
			       sink->err);
	device->has_heat = true;
	heat_grid_add(&device->heat, 1,
		      (int64_t)(sub_or_zero(request->created_ns, sink->start_ns) / NS_PER_US),
		      io_request_latency_ns(request, IO_FROM_CREATION), sink->err);
}

static void report_request(struct sink *sink, const struct io_request *request)
{
	struct report_device *device = device_of(sink, request->dev);

	if (!device)
		return;
	device->profile.tick_ns = sink->tick_ns;
	profile_complete(&device->profile, request, sink->start_ns, sink->err);
	if (report_of(sink)->wants_heat)
		add_heat(sink, device, request);
}

static void report_stray(struct sink *sink, const struct io_event *event)
{
	struct report_device *device = device_of(sink, event->dev);

	if (device)
		profile_stray(&device->profile, event);
}

static void report_stuck(struct sink *sink, const struct io_request *request, uint64_t age_ns,
			 bool final)
{
	struct report_device *device = device_of(sink, request->dev);
	char name[DEVICE_NAME_SIZE];

	if (device && final)
		profile_stuck(&device->profile, request, age_ns, sink->err);
	if (!device || final || sink->now_ns < device->warn_ns)
		return;
	device->warn_ns = sink->now_ns + NS_PER_S;
	note("warning: %s: a %s of %s at sector %" PRIu64 " by %s (%" PRIu32
	     ") has been stuck for %s; %" PRIu64 " in flight",
	     report_device_name(report_of(sink), &device->profile, name),
	     request->type.op == IO_OTHER ? "command" : io_op_name(request->type.op),
	     size_words((double)request->bytes).text, request->sector, request->owner->comm,
	     request->owner->pid, duration_words(age_ns).text, device->profile.depth);
}

static int by_urgency(const void *first, const void *second)
{
	const struct profile *a = &(*(struct report_device *const *)first)->profile;
	const struct profile *b = &(*(struct report_device *const *)second)->profile;
	/* Too little data is less of a finding than good health. */
	uint32_t rank_a = a->finding == FINDING_TOO_LITTLE ? FINDING_HEALTHY + 1 : a->finding;
	uint32_t rank_b = b->finding == FINDING_TOO_LITTLE ? FINDING_HEALTHY + 1 : b->finding;

	if (rank_a != rank_b)
		return rank_a < rank_b ? -1 : 1;
	if (a->requests != b->requests)
		return a->requests > b->requests ? -1 : 1;
	return io_dev_key(a->dev) < io_dev_key(b->dev) ? -1 : 1;
}

/* A disk that hung before the trace began gives no event, and must not pass for idle. */
static void add_hung_disks(struct sink *sink)
{
	const struct device_table *table = &sink->info->devices;
	struct selection chosen = { 0 };

	chosen.extents = device_table_chosen_extents(table, &chosen.extent_count, sink->err);
	for (uint32_t i = 0; i < table->count && sink->now_ns - sink->start_ns >= STUCK_NS; i++) {
		const struct device *disk = table->devices[i];
		struct report_device *device;

		if (!disk->hung || !disk->extent_count ||
		    !io_dev_equal(disk->extents[0].disk, disk->dev) ||
		    (chosen.extent_count &&
		     !selection_has_place(&chosen, disk->dev, 0, true, IO_FLUSH)))
			continue;
		device = device_of(sink, disk->dev);
		if (device && !device->profile.requests && !device->profile.strays)
			device->profile.stuck_before = disk->hung;
	}
	selection_free(&chosen);
}

static void report_finish(struct sink *sink, const struct io_audit *audit)
{
	struct report *report = report_of(sink);

	add_hung_disks(sink);
	report->audit = *audit;
	report->duration_ns = sink->now_ns - sink->start_ns;
	report->devices = alloc_zeroed(report->states.count, sizeof(void *), sink->err);
	if (!report->devices)
		return;
	for (uint32_t i = 0; i < report->states.count; i++) {
		struct report_device *device = report->states.blocks[i];

		profile_conclude(&device->profile, &report->limits, report->duration_ns, sink->err);
		/* The heat map spans the whole run, as the chart under it does. */
		if (device->has_heat)
			heat_grid_extend(&device->heat, (int64_t)(report->duration_ns / NS_PER_US),
					 sink->err);
		report->devices[report->device_count++] = device;
	}
	members_compare(&sink->info->devices, &report->states);
	qsort((void *)report->devices, report->device_count, sizeof(void *), by_urgency);
}

void report_init(struct report *report)
{
	static const struct sink_ops ops = {
		.flags = SINK_STEADY_TIME | SINK_IN_FLIGHT | SINK_STUCK,
		.issue = report_issue,
		.withdraw = report_withdraw,
		.request = report_request,
		.stray = report_stray,
		.stuck = report_stuck,
		.finish = report_finish,
	};

	report->states.size = sizeof(struct report_device);
	report->sink.ops = &ops;
	report->sink.needs = TRACE_TIMES;
	report->sink.wants = TRACE_CREATIONS;
}

void report_free(struct report *report)
{
	for (uint32_t i = 0; i < report->states.count; i++) {
		struct report_device *device = report->states.blocks[i];

		profile_free(&device->profile);
		heat_grid_free(&device->heat);
	}
	device_states_free(&report->states);
	free((void *)report->devices);
}

/* What the device was chosen as, such as a partition. NULL if nothing is known of it. */
static const struct device *shown_device(const struct report *report, const struct profile *profile)
{
	const struct device_table *table = &report->sink.info->devices;

	return device_table_find(table, device_table_shown_as(table, profile->dev));
}

const char *report_device_name(const struct report *report, const struct profile *profile,
			       char text[DEVICE_NAME_SIZE])
{
	const struct device *device = shown_device(report, profile);

	return device_table_name(&report->sink.info->devices, device ? device->dev : profile->dev,
				 text);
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

enum agreement report_agreement(const struct report *report, const struct profile *profile)
{
	const struct device *device = shown_device(report, profile);
	enum agreement agreement;

	if (is_traced_in_part(&report->sink.info->devices, profile->dev) &&
	    (!device || io_dev_equal(device->dev, profile->dev)))
		return COUNTERS_UNKNOWN;
	agreement = profile_agreement(profile, device);
	/* A partition's counters miss what reached its sectors through the whole disk. */
	if (agreement != COUNTERS_AGREE && device && !io_dev_equal(device->dev, profile->dev) &&
	    !report->audit.lost_events)
		return COUNTERS_UNKNOWN;
	return agreement;
}
