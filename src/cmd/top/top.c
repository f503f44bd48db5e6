/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/top/top.h"

#include <stdio.h>
#include <stdlib.h>

#include "cmd/top/meter.h"

static struct top *top_of(struct sink *sink)
{
	return container_of(sink, struct top, ledger.sink);
}

/* Device 0,0 stands for all queues without a disk, and gets no row. */
static struct meter *meter_of(struct sink *sink, struct io_dev dev)
{
	return io_dev_key(dev) ? device_states_get(&top_of(sink)->meters, dev, sink->err) : NULL;
}

static void top_start(struct sink *sink)
{
	struct chosen_extents walk = { .table = &sink->info->devices };
	const struct io_extent *extent;

	while (top_of(sink)->run->device_count && (extent = chosen_extents_next(&walk))) {
		struct meter *meter = meter_of(sink, extent->disk);

		if (meter)
			meter->is_chosen = true;
	}
}

static void top_event(struct sink *sink, const struct io_event *event)
{
	struct top *top = top_of(sink);

	ledger_event(sink, event);
	if (event->kind == IO_EVENT_LOST && event->loss.cause != IO_GAP_JOIN)
		top->gap_until_ns = max_u64(top->gap_until_ns, event->loss.until_ns);
}

static void top_issue(struct sink *sink, const struct io_request *request, bool again)
{
	struct meter *meter = meter_of(sink, request->dev);

	ledger_issue(sink, request, again);
	if (meter)
		meter_issue(meter, sink->now_ns);
}

static void top_withdraw(struct sink *sink, const struct io_request *request)
{
	struct meter *meter = meter_of(sink, request->dev);

	ledger_withdraw(sink, request);
	if (meter)
		meter_withdraw(meter, sink->now_ns);
}

/* Where causes are not traced, the task that created the request stands in. */
static void add_by_owner(struct top *top, const struct io_request *request)
{
	const struct io_task *owner = request->owner;
	struct io_cause cause = { .kind = CAUSE_PROCESS, .pid = owner->pid };
	struct io_request owned = *request;

	memcpy(cause.comm, owner->comm, sizeof(cause.comm));
	cause.key = hash_bytes(owner->pid, owner->comm, sizeof(owner->comm));
	owned.bios = NULL;
	owned.cause = request->type.op == IO_WRITE && is_writeback_thread(owner->comm) ?
			      io_cause_of_kind(CAUSE_WRITEBACK) :
			      &cause;
	loads_add(&top->loads[TOP_BY_PROCESS], &owned, top->frame_start_ns, top->ledger.sink.err);
}

static void top_request(struct sink *sink, const struct io_request *request)
{
	struct meter *meter = meter_of(sink, request->dev);
	struct top *top = top_of(sink);

	if (!meter)
		return;
	ledger_request(sink, request);
	meter_complete(meter, request, sink->now_ns);
	for (uint32_t by = 0; by < ARRAY_SIZE(top->loads); by++) {
		if (!top->groups_by[by])
			continue;
		if (by == TOP_BY_PROCESS && !(sink->info->features & TRACE_CAUSES))
			add_by_owner(top, request);
		else
			loads_add(&top->loads[by], request, top->frame_start_ns, sink->err);
	}
}

static void top_stray(struct sink *sink, const struct io_event *event)
{
	if (meter_of(sink, event->dev))
		ledger_stray(sink, event);
}

/* The event that ends an interval may come long after its end. */
static void top_stuck(struct sink *sink, const struct io_request *request, uint64_t age_ns,
		      bool final)
{
	uint64_t late_ns = sub_or_zero(sink->now_ns, top_of(sink)->frame_end_ns);

	if (final && age_ns > STUCK_NS + late_ns && meter_of(sink, request->dev))
		ledger_stuck(sink, request, age_ns - late_ns, final);
}

/* Likewise. What an open wait has had since then belongs to the next interval. */
static void top_wait(struct sink *sink, const struct io_wait *wait)
{
	uint64_t end_ns = top_of(sink)->frame_end_ns;
	struct wait_segments segments;
	struct io_wait cut;

	if (wait->state != WAIT_OPEN) {
		ledger_wait(sink, wait);
		return;
	}
	if (wait->span.start_ns + STUCK_NS >= end_ns)
		return;
	segments = *wait->segments;
	cut = *wait;
	cut.segments = &segments;
	cut.span.end_ns = min_u64(wait->span.end_ns, end_ns);
	cut.counted_ns = min_u64(wait->counted_ns, span_length_ns(cut.span));
	for (uint32_t i = segments.count; i--;) {
		uint64_t late_ns =
			min_u64(segments.list[i].ns,
				sub_or_zero(segments.total_ns, span_length_ns(cut.span)));

		segments.list[i].ns -= late_ns;
		segments.total_ns -= late_ns;
	}
	ledger_wait(sink, &cut);
}

static int by_number(const void *first, const void *second)
{
	const struct io_dev *a = &((const struct top_line *)first)->dev;
	const struct io_dev *b = &((const struct top_line *)second)->dev;

	if (a->major != b->major)
		return a->major < b->major ? -1 : 1;
	return (a->minor > b->minor) - (a->minor < b->minor);
}

static void note_hung_disks(struct top *top)
{
	const struct device_table *devices = &top->ledger.sink.info->devices;

	for (uint32_t i = 0; i < devices->count; i++) {
		const struct device *disk = devices->devices[i];
		struct meter *meter = disk->hung ? meter_of(&top->ledger.sink, disk->dev) : NULL;

		if (!meter)
			continue;
		meter->hung_before = disk->hung;
		meter->hung_ns = sink_hung_ns(&top->ledger.sink, disk);
	}
}

static void read_meters(struct top *top, struct top_frame *frame)
{
	const struct device_table *devices = &top->ledger.sink.info->devices;

	frame->lines =
		alloc_zeroed(top->meters.count + 1, sizeof(*frame->lines), top->ledger.sink.err);
	if (!frame->lines)
		return;
	for (uint32_t i = 0; i < top->meters.count; i++) {
		struct top_line *line = &frame->lines[frame->line_count];

		if (!meter_read(top->meters.blocks[i], frame, line, top->ledger.sink.err))
			continue;
		device_table_shown_name(devices, line->dev, line->name);
		device_table_number(devices, line->dev, line->number);
		top_load_add(&frame->total, &line->load);
		frame->line_count++;
	}
	top_load_finish(&frame->total, frame->length_ns);
	qsort(frame->lines, frame->line_count, sizeof(*frame->lines), by_number);
}

static void show_frame(struct top *top, uint64_t end_ns, const struct io_audit *audit)
{
	struct error *err = top->ledger.sink.err;
	struct top_frame frame = {
		.end_ns = end_ns,
		.elapsed_ns = end_ns - top->ledger.sink.start_ns,
		.length_ns = end_ns - top->frame_start_ns,
		.is_complete = !top->ledger.has_gap,
	};

	note_hung_disks(top);
	judge(&top->ledger, audit, &frame.diagnosis);
	read_meters(top, &frame);
	frame_take_devices(&frame, err);
	for (uint32_t by = 0; by < ARRAY_SIZE(top->loads); by++) {
		frame_take_loads(&frame, &top->loads[by], err);
		loads_clear(&top->loads[by]);
	}
	if (!err->failed)
		top->show(top, &frame);
	frame_free(&frame);
	ledger_begin_interval(&top->ledger, end_ns);
	top->ledger.has_gap = top->gap_until_ns > end_ns;
}

static void top_advance(struct sink *sink, uint64_t now_ns)
{
	struct top *top = top_of(sink);
	struct intervals *intervals = &top->intervals;

	if (!intervals->end_ns) {
		top->frame_start_ns = now_ns;
		ledger_begin_interval(&top->ledger, now_ns);
	}
	while (!sink->done && !sink->err->failed && intervals_step(intervals, now_ns)) {
		struct io_audit audit;

		top->frame_end_ns = intervals_start_ns(intervals);
		audit = run_take_stock(top->run, sink);
		show_frame(top, top->frame_end_ns, &audit);
		intervals_skip_gap(intervals, now_ns, sink->info->replays_live);
		top->frame_start_ns = intervals_start_ns(intervals);
	}
	top->frame_end_ns = intervals->end_ns;
	sink->wake_ns = intervals->end_ns;
	sink->done |= intervals_are_over(intervals);
}

static bool has_completions(const struct top *top)
{
	for (uint32_t i = 0; i < top->meters.count; i++) {
		if (((const struct meter *)top->meters.blocks[i])->load.count)
			return true;
	}
	return false;
}

static void top_finish(struct sink *sink, const struct io_audit *audit)
{
	struct top *top = top_of(sink);

	if (!sink->done && (sink->now_ns > top->frame_start_ns || has_completions(top)))
		show_frame(top, sink->now_ns, audit);
}

void top_init(struct top *top)
{
	static const struct sink_ops ops = {
		.flags = LEDGER_SINK_FLAGS,
		.start = top_start,
		.advance = top_advance,
		.event = top_event,
		.issue = top_issue,
		.withdraw = top_withdraw,
		.request = top_request,
		.other_request = ledger_other_request,
		.stacked_bio = ledger_stacked_bio,
		.stray = top_stray,
		.wait = top_wait,
		.stuck = top_stuck,
		.finish = top_finish,
	};

	top->meters.size = sizeof(struct meter);
	for (uint32_t by = 0; by < ARRAY_SIZE(top->loads); by++)
		top->loads[by].grouping = (enum load_grouping)by;
	ledger_init(&top->ledger, &ops);
}

void top_free(struct top *top)
{
	for (uint32_t i = 0; i < top->meters.count; i++)
		meter_free(top->meters.blocks[i]);
	device_states_free(&top->meters);
	ledger_free(&top->ledger);
	for (uint32_t by = 0; by < ARRAY_SIZE(top->loads); by++)
		loads_free(&top->loads[by]);
}
