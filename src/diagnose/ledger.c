/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ledger's disks and conditions. ledger_waits.c has its waits. */
#include "diagnose/ledger.h"

#include <stdlib.h>

#include "diagnose/thresholds.h"
#include "model/failure.h"

/* Where there are intervals, so many disks are kept even if they are idle. */
#define IDLE_DISKS_KEPT 256

void ledger_init(struct ledger *ledger, const struct sink_ops *ops)
{
	ledger->disks.size = sizeof(struct ledger_disk);
	ledger->notable_ns = NOTABLE_WAIT_NS;
	ledger->sink.ops = ops;
	ledger->sink.hears = TRACE_LIMITS | TRACE_CONDITIONS | TRACE_SLEEPS;
	ledger->sink.needs = TRACE_TIMES;
	ledger->sink.wants = TRACE_CREATIONS | TRACE_BEYOND_REQUESTS;
}

static void free_disk(struct ledger_disk *disk)
{
	profile_free(&disk->profile);
	disk_load_free(&disk->load);
}

void ledger_free(struct ledger *ledger)
{
	for (uint32_t i = 0; i < ledger->disks.count; i++)
		free_disk(ledger->disks.blocks[i]);
	device_states_free(&ledger->disks);
	conditions_free(&ledger->conditions);
	cgroup_limits_free(&ledger->cgroup_limits);
	episodes_free(&ledger->episodes);
	episodes_free(&ledger->open_episodes);
	time_lost_free(&ledger->time_lost);
	time_lost_free(&ledger->open_time_lost);
}

const struct ledger_disk *ledger_find_disk(const struct ledger *ledger, struct io_dev dev)
{
	uint32_t index = map_get(&ledger->disks.index, io_dev_key(dev));

	return index == MAP_MISSING ? NULL : ledger->disks.blocks[index];
}

struct ledger_disk *ledger_get_disk(struct ledger *ledger, struct io_dev dev)
{
	if (io_dev_is_diskless(dev) || (unlikely(ledger->disks.count == ACTIVE_DEVICES_MAX) &&
					ledger->interval_ns && !ledger_find_disk(ledger, dev)))
		return NULL;
	return device_states_get(&ledger->disks, dev, ledger->sink.err);
}

bool ledger_devices_meet(const struct ledger *ledger, struct io_dev a, struct io_dev b)
{
	return device_table_meet(&ledger->sink.info->devices, a, b);
}

const struct condition *ledger_find_condition(const struct ledger *ledger, enum condition_kind kind,
					      struct io_dev dev, struct span span)
{
	for (uint32_t i = ledger->conditions.count; i--;) {
		const struct condition *condition = &ledger->conditions.list[i];

		if (condition->kind == kind && condition_meets(condition, span) &&
		    ledger_devices_meet(ledger, condition->dev, dev))
			return condition;
	}
	return NULL;
}

void ledger_event(struct sink *sink, const struct io_event *event)
{
	struct ledger *ledger = ledger_of(sink);

	if (event->kind == IO_EVENT_CGROUP_LIMIT) {
		cgroup_limits_add(&ledger->cgroup_limits, event, sink->err);
	} else if (event->kind == IO_EVENT_CONDITION) {
		conditions_add_fact(&ledger->conditions, event, sink->err);
	} else if (event->kind == IO_EVENT_SWITCH_STORM) {
		if (ledger->storm_since_ns)
			ledger->storm_ns += sink->now_ns - ledger->storm_since_ns;
		ledger->storm_since_ns = event->storm.is_on ? max_u64(sink->now_ns, 1) : 0;
	} else if (event->kind == IO_EVENT_LOST && event->loss.cause != IO_GAP_JOIN) {
		ledger->has_gap = true;
	}
}

FLATTEN void ledger_issue(struct sink *sink, const struct io_request *request, bool again)
{
	struct ledger_disk *disk = ledger_get_disk(ledger_of(sink), request->dev);

	if (disk)
		profile_issue(&disk->profile, request, again, &ledger_of(sink)->limits,
			      sink->start_ns);
}

static COLD void add_condition(struct sink *sink, enum condition_kind kind, struct io_dev dev,
			       struct span span, uint64_t amount)
{
	conditions_add(
		&ledger_of(sink)->conditions,
		&(struct condition){
			.kind = kind, .dev = dev, .span = span, .count = 1, .amount = amount },
		sink->err);
}

void ledger_withdraw(struct sink *sink, const struct io_request *request)
{
	struct ledger_disk *disk = ledger_get_disk(ledger_of(sink), request->dev);
	struct span attempt = { request->issued_ns, request->requeued_ns };

	if (!disk)
		return;
	profile_withdraw(&disk->profile);
	if (request->requeued_ns >= max_u64(request->issued_ns, 1))
		add_condition(sink,
			      span_length_ns(attempt) >= STUCK_NS ? CONDITION_LATE_REQUEUE :
								    CONDITION_REFUSALS,
			      request->dev, attempt, span_length_ns(attempt));
}

/* A quick disk can take in bulk data faster than its cache empties, and yet be mostly idle. */
static bool may_fill_cache(const struct load_summary_of_span *load, uint64_t length_ns)
{
	bool is_bulk = load->bytes >= load->requests * STREAM_LEAST_BYTES;

	return 2 * load->write_ns >= (is_bulk ? load->busy_ns : length_ns);
}

static COLD void add_slowdown(struct sink *sink, const struct ledger_disk *disk,
			      const struct slowdown *found, enum io_op op)
{
	struct condition condition = { .kind = CONDITION_SLOWED,
				       .dev = disk->profile.dev,
				       .span = found->span,
				       .count = found->requests,
				       .amount = found->now_ns,
				       .before = found->before_ns,
				       .op = op };
	struct span earlier = { sub_or_zero(found->span.start_ns, 2 * WINDOW_NS),
				found->span.start_ns };
	struct load_summary_of_span load;

	disk_load_sum(&disk->load, earlier, NULL, &load);
	condition.follows_burst = op == IO_WRITE &&
				  may_fill_cache(&load, span_length_ns(earlier)) &&
				  load.requests * span_length_ns(found->span) >=
					  2 * found->requests * span_length_ns(earlier);
	conditions_add(&ledger_of(sink)->conditions, &condition, sink->err);
}

static inline void add_load(struct sink *sink, struct ledger_disk *disk,
			    const struct io_request *request, uint64_t usual_ns)
{
	uint64_t service_ns =
		disk_load_add(&disk->load, request, usual_ns, sink->start_ns, sink->err);
	struct slowdown found;

	if (unlikely(pace_add(&disk->pace, request, service_ns, &found)) && !sink->tick_ns)
		add_slowdown(sink, disk, &found, request->type.op);
	if (io_request_data_bytes(request) >= STREAM_LEAST_BYTES)
		stream_rate_add(&disk->stream, request, service_ns);
	if (unlikely(request->error) && io_request_failed(request))
		add_condition(sink, CONDITION_FAILURE, request->dev,
			      (struct span){ io_request_entered_ns(request), request->done_ns },
			      (uint64_t) - (int64_t)request->error);
}

FLATTEN void ledger_request(struct sink *sink, const struct io_request *request)
{
	struct ledger_disk *disk = ledger_get_disk(ledger_of(sink), request->dev);

	if (!disk)
		return;
	disk->profile.tick_ns = sink->tick_ns;
	if (unlikely(disk->profile.stalls.culprit_due_ns) &&
	    request->done_ns >= disk->profile.stalls.culprit_due_ns)
		stalls_find_culprit(&disk->profile.stalls, &disk->load);
	profile_complete(&disk->profile, request, sink->start_ns, sink->err);
	/* They take up to 4 MiB for each disk, and only a whole run's are shown. */
	if (request->cause && !ledger_of(sink)->interval_ns)
		loads_add(&disk->profile.causes, request, sink->start_ns, sink->err);
	add_load(sink, disk, request, disk->profile.last_usual_ns);
}

void ledger_other_request(struct sink *sink, const struct io_request *request)
{
	struct ledger_disk *disk = ledger_get_disk(ledger_of(sink), request->dev);

	if (disk)
		add_load(sink, disk, request,
			 baseline_for(&disk->profile.baseline, request->type.op,
				      io_request_data_bytes(request), io_request_total_ns(request),
				      true));
}

void ledger_stacked_bio(struct sink *sink, const struct io_stacked_bio *stacked)
{
	if (unlikely(stacked->error) && io_stacked_bio_failed(stacked))
		add_condition(sink, CONDITION_STACK_FAILURE, stacked->bio->dev,
			      (struct span){ stacked->bio->submitted_ns, stacked->done_ns },
			      (uint64_t) - (int64_t)stacked->error);
}

void ledger_stray(struct sink *sink, const struct io_event *event)
{
	struct ledger_disk *disk = ledger_get_disk(ledger_of(sink), event->dev);

	if (!disk)
		return;
	profile_stray(&disk->profile, event);
	disk->load.done_ns = max_u64(disk->load.done_ns, event->time_ns);
	if (io_completion_failed(event))
		add_condition(sink, CONDITION_FAILURE, event->dev,
			      (struct span){ event->time_ns, event->time_ns },
			      (uint64_t) - (int64_t)event->error);
}

/* Even a queue without a disk is worth telling of if it hangs. */
void ledger_stuck(struct sink *sink, const struct io_request *request, uint64_t age_ns, bool final)
{
	struct ledger *ledger = ledger_of(sink);
	struct ledger_disk *disk;

	if (!final)
		return;
	disk = io_dev_is_diskless(request->dev) ?
		       device_states_get(&ledger->disks, request->dev, sink->err) :
		       ledger_get_disk(ledger, request->dev);
	if (disk)
		profile_stuck(&disk->profile, request, age_ns, sink->now_ns, sink->err);
}

void ledger_forget_open(struct ledger *ledger)
{
	for (uint32_t i = 0; i < ledger->disks.count; i++) {
		struct ledger_disk *disk = ledger->disks.blocks[i];

		disk->profile.stuck_count = disk->profile.stuck_before = 0;
	}
	episodes_free(&ledger->open_episodes);
	time_lost_free(&ledger->open_time_lost);
}

/* Devices come and go, so a run without an end must let go of some. */
static void forget_idle_disks(struct ledger *ledger)
{
	struct device_states *disks = &ledger->disks;
	uint32_t kept = 0;

	map_clear(&disks->index);
	disks->last = NULL;
	for (uint32_t i = 0; i < disks->count; i++) {
		struct ledger_disk *disk = disks->blocks[i];

		if (disk->profile.depth || disk->profile.requests > disk->requests_before) {
			map_put(&disks->index, io_dev_key(disk->profile.dev), kept,
				ledger->sink.err);
			disks->blocks[kept++] = disk;
		} else {
			free_disk(disk);
			free(disk);
		}
	}
	disks->count = kept;
}

void ledger_begin_interval(struct ledger *ledger, uint64_t time_ns)
{
	if (ledger->disks.count > IDLE_DISKS_KEPT)
		forget_idle_disks(ledger);
	for (uint32_t i = 0; i < ledger->disks.count; i++) {
		struct ledger_disk *disk = ledger->disks.blocks[i];

		disk->errors_before = disk->profile.errors;
		disk->requests_before = disk->profile.requests;
		disk->longest_ns = 0;
	}
	for (uint32_t i = 0; i < ledger->conditions.count; i++)
		ledger->conditions.list[i].is_needed = false;
	for (uint32_t i = 0; i < ledger->cgroup_limits.count; i++)
		ledger->cgroup_limits.limits[i].held_before_ns =
			ledger->cgroup_limits.limits[i].held_ns;
	/* Most are then of cgroups that have gone. The others are told again. */
	if (ledger->cgroup_limits.count == CGROUP_LIMITS_MAX)
		cgroup_limits_free(&ledger->cgroup_limits);
	episodes_free(&ledger->episodes);
	time_lost_begin_interval(&ledger->time_lost);
	ledger->interval_ns = max_u64(time_ns, 1);
	ledger->has_gap = false;
}
