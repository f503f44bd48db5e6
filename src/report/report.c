/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/report.h"

#include <inttypes.h>

#include "render/times.h"
#include "render/units.h"

static struct report *report_of(struct sink *sink)
{
	return container_of(sink, struct report, sink);
}

/* All queues without a disk share device 0,0, which is worth a report only if it hangs. */
static struct report_device *device_of(struct sink *sink, struct io_dev dev)
{
	return io_dev_key(dev) ? device_states_get(&report_of(sink)->states, dev, sink->err) : NULL;
}

static void report_event(struct sink *sink, const struct io_event *event)
{
	if (event->kind == IO_EVENT_CGROUP_LIMIT)
		cgroup_limits_add(&report_of(sink)->cgroup_limits, event, sink->err);
}

static FLATTEN void report_issue(struct sink *sink, const struct io_request *request, bool again)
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
		      (int64_t)(sub_or_zero(io_request_submitted_ns(request), sink->start_ns) /
				NS_PER_US),
		      io_request_total_ns(request), sink->err);
}

static void add_cgroup_hold(struct report *report, const struct io_bio *bio, uint64_t done_ns)
{
	const struct io_bio_origin *origin = &bio->origin;

	if (origin->held_ns && !bio->from_above)
		cgroup_limits_add_wait(&report->cgroup_limits, bio->dev, bio->type.op,
				       origin->submitter, origin->held_ns,
				       origin->held_ns +
					       sub_or_zero(done_ns, origin->submitted_ns));
}

static FLATTEN void report_request(struct sink *sink, const struct io_request *request)
{
	struct report_device *device = device_of(sink, request->dev);

	if (!device)
		return;
	device->profile.tick_ns = sink->tick_ns;
	profile_complete(&device->profile, request, sink->start_ns, sink->err);
	waits_add_request(&report_of(sink)->waits, &device->profile, request);
	for (const struct io_bio *bio = request->bios; bio; bio = bio->next)
		add_cgroup_hold(report_of(sink), bio, request->done_ns);
	if (sink->info->features & TRACE_FILES)
		file_totals_add(&device->files, request, sink->now_ns - sink->start_ns, sink->err);
	if (report_of(sink)->wants_heat)
		add_heat(sink, device, request);
}

static void report_stacked_bio(struct sink *sink, const struct io_stacked_bio *stacked)
{
	stacks_add(&report_of(sink)->stacks, stacked, sink->err);
	waits_add_stacked_bio(&report_of(sink)->waits, stacked);
	add_cgroup_hold(report_of(sink), stacked->bio, stacked->done_ns);
}

static void report_sync(struct sink *sink, const struct io_sync *sync)
{
	waits_add_sync(&report_of(sink)->waits, sync);
	syncers_add(&report_of(sink)->syncers, sync, sink->err);
}

static void report_dirty_pause(struct sink *sink, const struct io_dirty_pause *pause)
{
	waits_add_dirty_pause(&report_of(sink)->waits, pause);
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
	struct report_device *device =
		device_states_get(&report_of(sink)->states, request->dev, sink->err);
	char name[DEVICE_NAME_SIZE], time[TIME_TEXT_SIZE];

	if (device && final)
		profile_stuck(&device->profile, request, age_ns, sink->now_ns, sink->err);
	if (!device || final || sink->now_ns < device->warn_ns)
		return;
	device->warn_ns = sink->now_ns + NS_PER_S;
	note("warning: %s: a %s of %s at sector %" PRIu64 " by %s (%" PRIu32
	     ") has been stuck for %s; %" PRIu64 " in flight (at %s)",
	     device_table_shown_name(&sink->info->devices, request->dev, name),
	     request->type.op == IO_OTHER ? "command" : io_op_name(request->type.op),
	     size_words((double)request->bytes).text, request->sector, request->owner->comm,
	     request->owner->pid, duration_words(age_ns).text, device->profile.depth,
	     wall_time_text(time, sink->info, sink->now_ns, "%T", 0));
}

static void report_finish(struct sink *sink, const struct io_audit *audit)
{
	struct report *report = report_of(sink);

	report_take_summary(report, audit, &report->summary);
}

void report_init(struct report *report)
{
	static const struct sink_ops ops = {
		.flags = SINK_STEADY_TIME | SINK_IN_FLIGHT | SINK_STUCK | SINK_OWN_IO | SINK_SYNCS,
		.event = report_event,
		.issue = report_issue,
		.withdraw = report_withdraw,
		.request = report_request,
		.stacked_bio = report_stacked_bio,
		.stray = report_stray,
		.stuck = report_stuck,
		.sync = report_sync,
		.dirty_pause = report_dirty_pause,
		.finish = report_finish,
	};

	report->states.size = sizeof(struct report_device);
	waits_init(&report->waits, &report->sink);
	report->sink.ops = &ops;
	report->sink.hears = TRACE_LIMITS;
	report->sink.needs = TRACE_TIMES;
	report->sink.wants = TRACE_CREATIONS | TRACE_BEYOND_REQUESTS;
}

void report_free(struct report *report)
{
	for (uint32_t i = 0; i < report->states.count; i++) {
		struct report_device *device = report->states.blocks[i];

		profile_free(&device->profile);
		file_totals_free(&device->files);
		heat_grid_free(&device->heat);
	}
	stacks_free(&report->stacks);
	syncers_free(&report->syncers);
	waits_free(&report->waits);
	cgroup_limits_free(&report->cgroup_limits);
	device_states_free(&report->states);
	report_summary_free(&report->summary);
}
