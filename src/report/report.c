/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/report.h"

#include <inttypes.h>

#include "model/failure.h"
#include "render/times.h"
#include "render/units.h"

static struct report *report_of(struct sink *sink)
{
	return container_of(sink, struct report, ledger.sink);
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

static FLATTEN void report_request(struct sink *sink, const struct io_request *request)
{
	struct report *report = report_of(sink);
	bool has_files = sink->info->features & TRACE_FILES;
	struct report_device *device;

	ledger_request(sink, request);
	if ((!has_files && !report->wants_heat) || io_dev_is_diskless(request->dev))
		return;
	device = device_states_get(&report->states, request->dev, sink->err);
	if (device && has_files)
		file_totals_add(&device->files, request, sink->now_ns - sink->start_ns, sink->err);
	if (device && report->wants_heat)
		add_heat(sink, device, request);
}

static void report_stacked_bio(struct sink *sink, const struct io_stacked_bio *stacked)
{
	stacks_add(&report_of(sink)->stacks, stacked, sink->err);
	ledger_stacked_bio(sink, stacked);
}

static void report_sync(struct sink *sink, const struct io_sync *sync)
{
	syncers_add(&report_of(sink)->syncers, sync, sink->err);
}

static void report_stuck(struct sink *sink, const struct io_request *request, uint64_t age_ns,
			 bool final)
{
	struct report_device *device =
		device_states_get(&report_of(sink)->states, request->dev, sink->err);
	const struct ledger_disk *disk = ledger_find_disk(ledger_of(sink), request->dev);
	char name[DEVICE_NAME_SIZE], time[TIME_TEXT_SIZE];

	ledger_stuck(sink, request, age_ns, final);
	if (!device || final || sink->now_ns < device->warn_ns)
		return;
	device->warn_ns = sink->now_ns + NS_PER_S;
	note("warning: %s: a %s of %s at sector %" PRIu64 " by %s (%" PRIu32
	     ") has been stuck for %s; %" PRIu64 " in flight (at %s)",
	     device_table_shown_name(&sink->info->devices, request->dev, name),
	     request->type.op == IO_OTHER ? "command" : io_op_name(request->type.op),
	     size_words((double)request->bytes).text, request->sector, request->owner->comm,
	     request->owner->pid, duration_words(age_ns).text, disk ? disk->profile.depth : 0,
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
		.flags = LEDGER_SINK_FLAGS | SINK_OWN_IO,
		.event = ledger_event,
		.issue = ledger_issue,
		.withdraw = ledger_withdraw,
		.request = report_request,
		.other_request = ledger_other_request,
		.stacked_bio = report_stacked_bio,
		.stray = ledger_stray,
		.stuck = report_stuck,
		.sync = report_sync,
		.wait = ledger_wait,
		.finish = report_finish,
	};

	report->states.size = sizeof(struct report_device);
	ledger_init(&report->ledger, &ops);
}

void report_free(struct report *report)
{
	for (uint32_t i = 0; i < report->states.count; i++) {
		struct report_device *device = report->states.blocks[i];

		file_totals_free(&device->files);
		heat_grid_free(&device->heat);
	}
	stacks_free(&report->stacks);
	syncers_free(&report->syncers);
	ledger_free(&report->ledger);
	device_states_free(&report->states);
	report_summary_free(&report->summary);
}
