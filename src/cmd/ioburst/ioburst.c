/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/ioburst/ioburst.h"

#include <stdio.h>

const char *ioburst_label(const struct ioburst_view *view, struct io_dev dev,
			  char label[DEVICE_LABEL_SIZE])
{
	const struct device_table *table = &view->sink.info->devices;
	const struct device *device = device_table_find(table, device_table_shown_as(table, dev));

	if (!device || !device->name[0])
		return device_table_name(table, dev, label);
	snprintf(label, DEVICE_LABEL_SIZE, "/dev/%s", device->name);
	return label;
}

static struct burst_device *device_of(struct sink *sink, const struct io_request *request)
{
	struct ioburst_view *view = container_of(sink, struct ioburst_view, sink);

	view->has_news = true;
	return device_states_get(&view->devices, request->dev, sink->err);
}

/* Devices that were asked for have their rows even while idle. Others join when first seen. */
static void ioburst_start(struct sink *sink)
{
	struct ioburst_view *view = container_of(sink, struct ioburst_view, sink);
	struct chosen_extents walk = { .table = &sink->info->devices };
	const struct io_extent *extent;

	while ((extent = chosen_extents_next(&walk)))
		device_states_get(&view->devices, extent->disk, sink->err);
	view->format->start(view);
}

static void count_depths(struct ioburst_view *view, uint64_t intervals)
{
	for (uint32_t i = 0; i < view->devices.count; i++) {
		struct burst_device *device = view->devices.blocks[i];

		view->depths[device->max_depth ? log2_floor(device->max_depth) + 1 : 0] +=
			intervals;
		burst_begin_interval(device);
	}
	view->has_news = false;
}

static void ioburst_advance(struct sink *sink, uint64_t now_ns)
{
	struct ioburst_view *view = container_of(sink, struct ioburst_view, sink);
	struct intervals *intervals = &view->intervals;

	while (intervals_step(intervals, now_ns) && !view->out->error) {
		view->format->interval(view, intervals_start_ns(intervals), intervals->length_ns);
		count_depths(view, 1);
		count_depths(view, intervals_skip_gap(intervals, now_ns, sink->info->replays_live));
	}
	sink->wake_ns = intervals->end_ns;
	sink->done = intervals_are_over(intervals);
}

static void ioburst_issue(struct sink *sink, const struct io_request *request, bool again)
{
	struct burst_device *device = device_of(sink, request);

	if (device)
		burst_issue(device, &container_of(sink, struct ioburst_view, sink)->limits, request,
			    again);
}

static void ioburst_withdraw(struct sink *sink, const struct io_request *request)
{
	struct burst_device *device = device_of(sink, request);

	if (device)
		burst_withdraw(device);
}

static void ioburst_request(struct sink *sink, const struct io_request *request)
{
	const struct ioburst_view *view = container_of(sink, struct ioburst_view, sink);
	struct burst_device *device = device_of(sink, request);
	bool is_burst = device && burst_complete(device, &view->limits, request);

	if (view->verbosity >= (is_burst ? VERBOSE_BURSTS : VERBOSE_ALL))
		view->format->request(view, request, is_burst);
}

static void ioburst_finish(struct sink *sink, const struct io_audit *audit)
{
	struct ioburst_view *view = container_of(sink, struct ioburst_view, sink);
	uint64_t length_ns = view->intervals.length_ns;

	if (view->has_news) {
		/* A file that does not say when tracing ran may have been idle for the rest. */
		if (sink->info->has_start || sink->is_cut)
			length_ns = max_u64(sink->now_ns - intervals_start_ns(&view->intervals), 1);
		view->format->interval(view, intervals_start_ns(&view->intervals) + length_ns,
				       length_ns);
		count_depths(view, 1);
	}
	view->format->finish(view, audit);
}

void ioburst_view_init(struct ioburst_view *view, struct outbuf *out, bool needs_owners)
{
	static const struct sink_ops ops = {
		.flags = SINK_STEADY_TIME | SINK_IN_FLIGHT,
		.start = ioburst_start,
		.advance = ioburst_advance,
		.issue = ioburst_issue,
		.withdraw = ioburst_withdraw,
		.request = ioburst_request,
		.finish = ioburst_finish,
	};

	view->out = out;
	view->devices.size = sizeof(struct burst_device);
	view->sink.ops = &ops;
	view->sink.needs = TRACE_TIMES;
	view->sink.wants = needs_owners || view->verbosity ? TRACE_CREATIONS : 0;
}

void ioburst_view_free(struct ioburst_view *view)
{
	device_states_free(&view->devices);
}
