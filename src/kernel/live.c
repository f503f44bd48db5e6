/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/live.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/priority.h"
#include "base/stop.h"
#include "kernel/facts/btrfs_bdi.h"
#include "kernel/facts/cgroup_limits.h"
#include "kernel/facts/drivers.h"
#include "kernel/facts/hung_disks.h"
#include "kernel/facts/processes.h"
#include "kernel/facts/shed_counters.h"
#include "kernel/facts/sleeps.h"
#include "kernel/facts/stack_states.h"
#include "kernel/facts/sync_calls.h"
#include "kernel/facts/write_watch.h"
#include "kernel/fs/file_finder.h"
#include "kernel/machine/diskstats.h"
#include "kernel/machine/old_block_layer.h"
#include "kernel/machine/survey.h"
#include "kernel/tracefs/tracer_events.h"

/* How long an event may take from its timestamp to being readable. */
#define HORIZON_LAG_NS (10 * NS_PER_MS)
/* Wake-ups are unreliable on many kernels, so every buffer is read at least this often. */
#define ROUND_NS (150 * NS_PER_MS)
/* For a second after a slow wait, so that the next can be looked at while it lasts. */
#define ALERT_ROUND_NS (40 * NS_PER_MS)
/* While sleeps are known only by their samples, which take a few rounds to count. */
#define SAMPLING_ROUND_NS (50 * NS_PER_MS)
#define DOZE_AFTER_NS NS_PER_S
/* Some kernels wake a reader for every event; a pause after each round batches them. */
#define PAUSE_NS (10 * NS_PER_MS)
/* After a round of fewer, that pause would only be one more wake-up. */
#define BUSY_RECORDS 100
/* Between checkpoints, new devices are looked for in one part of the time in so many, at most. */
#define SURVEY_SHARE 200

static const struct fact_finder *const fact_finders[] = {
	&process_finder,      &cgroup_limit_finder,
	&file_finder,	      &btrfs_bdi_finder,
	&write_watch_finder,  &sync_calls_finder,
	&hung_disk_finder,    &shed_counters_finder,
	&sleep_finder,	      &sleep_reason_finder,
	&driver_event_finder, &kernel_log_finder,
	&stack_state_finder,  NULL,
};

struct live {
	struct source source;
	struct tracer tracer;
	struct live_config config;
	struct survey survey;
	uint64_t survey_ns; /* none is made before then, except at a checkpoint */
	int *ring_fds;
	uint32_t ring_fd_count;
	struct diskstats counters[4]; /* before and after the start, and the same for the end */

	uint64_t clock_offset_ns; /* from CLOCK_MONOTONIC to the trace clock, modulo 2^64 */
	uint64_t deadline_ns;
	uint64_t check_ns;			    /* when to read the statistics next */
	uint64_t round_records;			    /* merge.records when the last round began */
	uint64_t checkpoint_ns, checkpoint_records; /* the horizon and merge.records at the last */
	bool in_round;
	bool budget_has_turned; /* in this round; the finders follow it in the next */
	bool stopped;		/* tracing is off */
	bool draining;		/* this round began after that, and is the last */
	bool collected_last_facts;
	uint64_t stop_ns;
};

static uint64_t trace_clock_ns(const struct live *live)
{
	return clock_ns(CLOCK_MONOTONIC) + live->clock_offset_ns;
}

/* The "global" clock has another origin and drifts, and a time namespace shifts even "mono". */
static void calibrate(struct live *live)
{
	for (uint32_t tries = 0; tries < 3; tries++) {
		uint64_t before_ns = trace_clock_ns(live);
		uint64_t read_ns, after_ns;

		if (!ring_clock(&live->tracer.merge.rings[0], &read_ns))
			return;
		after_ns = trace_clock_ns(live);
		if (read_ns + NS_PER_US >= before_ns && read_ns <= after_ns + NS_PER_US)
			return;
		live->clock_offset_ns += read_ns - after_ns;
		live->tracer.merge.facts.clock_offset_ns = live->clock_offset_ns;
	}
}

/* A CPU that comes online adds a ring. */
static int list_ring_fds(struct live *live, struct error *err)
{
	const struct merge *merge = &live->tracer.merge;

	if (live->ring_fd_count == merge->ring_count)
		return 0;
	free(live->ring_fds);
	live->ring_fds = alloc_zeroed(merge->ring_count, sizeof(*live->ring_fds), err);
	live->ring_fd_count = live->ring_fds ? merge->ring_count : 0;
	for (uint32_t i = 0; i < live->ring_fd_count; i++)
		live->ring_fds[i] = merge->rings[i].fd;
	return live->ring_fds ? 0 : -1;
}

static uint64_t round_ns(const struct live *live, uint64_t now_ns)
{
	uint64_t latest_ns =
		max_u64(live->tracer.merge.facts.latest_io_ns, live->source.info.start_ns);

	if (live->budget_has_turned)
		return PAUSE_NS;
	if (facts_had_slow_wait(&live->tracer.merge.facts))
		return ALERT_ROUND_NS;
	if (live->config.has_budget && live->tracer.merge.facts.samples_sleeps)
		return SAMPLING_ROUND_NS;
	if (live->config.dozes && now_ns > latest_ns + DOZE_AFTER_NS)
		return DOZING_ROUND_NS;
	return ROUND_NS;
}

static int live_plan_wait(struct source *source, struct source_wait *wait, struct error *err)
{
	struct live *live = container_of(source, struct live, source);
	const struct merge *merge = &live->tracer.merge;
	uint64_t now_ns = trace_clock_ns(live);
	uint64_t until_ns = min_u64(now_ns + round_ns(live, now_ns), live->deadline_ns);

	if (list_ring_fds(live, err))
		return -1;
	if (source->wake_ns < until_ns)
		until_ns = min_u64(until_ns, source->wake_ns + HORIZON_LAG_NS);
	/* A round that took long has left a backlog, and there is no time to lose. */
	if (now_ns > merge->horizon_ns + HORIZON_LAG_NS + ROUND_NS / 4)
		until_ns = now_ns;
	*wait = (struct source_wait){
		.fds = live->ring_fds,
		.fd_count = live->ring_fd_count,
		/* A buffer in error, or ready with nothing due, must not make the run spin. */
		.least_ns = min_u64(PAUSE_NS, sub_or_zero(until_ns, now_ns)),
		.most_ns = sub_or_zero(until_ns, now_ns),
		.busy = merge->records - live->round_records > BUSY_RECORDS,
	};
	return 0;
}

static void count_devices(struct live *live, uint32_t moment)
{
	if (live->config.describes_devices)
		diskstats_read(&live->counters[moment]);
}

static int survey_machine(struct live *live, struct error *err)
{
	if (!live->config.describes_devices)
		return 0;
	return survey_update(&live->survey, &this_machine, &live->source.info, err);
}

/* A device may be gone again by the next checkpoint, or have left its number to another. */
static int survey_if_changed(struct live *live, struct error *err)
{
	uint64_t began_ns = trace_clock_ns(live);

	if (!live->config.describes_devices || began_ns < live->survey_ns ||
	    survey_uevents(&this_machine) == live->survey.uevents)
		return 0;
	if (survey_machine(live, err))
		return -1;
	live->survey_ns = began_ns + (trace_clock_ns(live) - began_ns) * SURVEY_SHARE;
	return 0;
}

/* The process was suspended, say, and the kernel went on tracing past the deadline. */
static bool stopped_late(const struct live *live)
{
	return sub_or_zero(live->stop_ns, live->deadline_ns) > ROUND_NS;
}

static int stop(struct live *live, struct error *err)
{
	count_devices(live, 2);
	if (tracer_record(&live->tracer, false, err))
		return -1;
	live->stopped = true;
	priority_restore();
	live->stop_ns = trace_clock_ns(live);
	count_devices(live, 3);
	if (!stopped_late(live))
		diskstats_compare(live->counters, &live->source.info.devices);
	/* Let an event that was being written just then be committed. */
	nanosleep(&(struct timespec){ .tv_nsec = NS_PER_MS }, NULL);
	return survey_machine(live, err);
}

int live_stop_if_due(struct source *source, struct error *err)
{
	struct live *live = container_of(source, struct live, source);
	bool due = stop_requested || trace_clock_ns(live) >= live->deadline_ns;

	return due && !live->stopped ? stop(live, err) : 0;
}

static void drop_events_past_deadline(const struct live *live, struct batch *batch)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < batch->event_count; i++) {
		struct io_event event = batch->events[i];

		if (event.time_ns > live->deadline_ns && event.kind != IO_EVENT_LOST)
			continue;
		event.time_ns = min_u64(event.time_ns, live->deadline_ns);
		batch->events[kept++] = event;
	}
	batch->event_count = kept;
}

static int begin_round(struct live *live, struct error *err)
{
	uint64_t now_ns = trace_clock_ns(live);

	if (live_stop_if_due(&live->source, err))
		return -1;
	live->draining = live->stopped;
	live->in_round = true;
	live->budget_has_turned = false;
	live->round_records = live->tracer.merge.records;
	if (tracer_follow_cpus(&live->tracer, err))
		return -1;
	if (!live->stopped)
		facts_collect(&live->tracer.merge.facts, live->tracer.merge.horizon_ns, false);
	return merge_begin_round(&live->tracer.merge,
				 live->stopped ? UINT64_MAX : sub_or_zero(now_ns, HORIZON_LAG_NS),
				 err);
}

/* Loss that leaves no mark happened at some unknown time up to now. */
static void check_statistics(struct live *live, struct batch *batch, bool drained)
{
	struct io_loss loss = { .events = merge_unmarked_loss(&live->tracer.merge, drained) };

	if (drained || live->tracer.merge.horizon_ns >= live->check_ns)
		loss.uncounted = tracer_has_foreign_filter(&live->tracer);
	if (!loss.events && !loss.uncounted)
		return;
	loss.until_ns = trace_clock_ns(live);
	facts_note_loss(&live->tracer.merge.facts, &loss);
	io_event_lost(&batch->events[batch->event_count++], 0, loss);
}

static void tell_shedding(struct merge *merge)
{
	struct io_event *fact = facts_add(&merge->facts, IO_EVENT_SHEDDING, NULL);

	fact->shedding.is_on = merge->budget.is_shedding;
	if (!merge->budget.is_shedding)
		fact->shedding.lag_ns = sub_or_zero(merge->budget.detail_since_ns, fact->time_ns);
}

/* The events up to "read_ns" have been read. */
static void keep_to_budget(struct live *live, uint64_t read_ns)
{
	struct merge *merge = &live->tracer.merge;
	struct facts *facts = &merge->facts;

	if (live->source.alert_ns)
		budget_keep_detail(&merge->budget, live->source.alert_ns);
	if (!budget_review(&merge->budget, read_ns))
		return;
	tracer_follow_budget(&live->tracer);
	live->budget_has_turned = true;
	if (merge->budget.is_shedding)
		facts->sheddings++;
	else
		merge->budget.detail_since_ns = trace_clock_ns(live);
	facts->now_ns = max_u64(facts->now_ns, read_ns);
	tell_shedding(merge);
}

static void add_checkpoint_if_due(struct live *live, struct batch *batch, struct error *err)
{
	struct merge *merge = &live->tracer.merge;
	uint64_t records = merge->records - live->checkpoint_records;

	if (!records || (records < CHECKPOINT_EVENTS &&
			 merge->horizon_ns < live->checkpoint_ns + CHECKPOINT_NS))
		return;
	live->checkpoint_ns = merge->horizon_ns;
	live->checkpoint_records = merge->records;
	survey_machine(live, err);
	facts_restate(&merge->facts, merge->horizon_ns);
	if (merge->budget.is_shedding)
		tell_shedding(merge);
	io_event_init(&batch->events[batch->event_count++], IO_EVENT_CHECKPOINT, merge->horizon_ns);
}

static enum source_status live_read(struct source *source, struct batch *batch, struct error *err)
{
	struct live *live = container_of(source, struct live, source);
	struct merge *merge = &live->tracer.merge;
	int more;

	if (!live->in_round) {
		if (begin_round(live, err))
			return SOURCE_FAILED;
		if (!live->tracer.marks_loss || merge->horizon_ns >= live->check_ns)
			check_statistics(live, batch, false);
		if (merge->horizon_ns >= live->check_ns && !live->stopped) {
			live->check_ns = merge->horizon_ns + NS_PER_S;
			calibrate(live);
			if (survey_if_changed(live, err))
				return SOURCE_FAILED;
		}
	}
	more = merge_read(merge, batch, err);
	tracer_review_filters(&live->tracer, merge->horizon_ns);
	if (live->config.has_budget && !live->stopped)
		keep_to_budget(live,
			       more ? max_u64(merge->facts.now_ns, merge->facts.latest_io_ns) :
				      merge->horizon_ns);
	if (!more && live->tracer.kinds_to_switch && !live->budget_has_turned) {
		tracer_go_on_switching(&live->tracer);
		live->budget_has_turned = true;
	}
	if (stopped_late(live))
		drop_events_past_deadline(live, batch);
	if (more || batch->event_count + 2 > BATCH_SIZE)
		return more < 0 ? SOURCE_FAILED : SOURCE_MORE;
	if (live->draining && !live->collected_last_facts) {
		live->collected_last_facts = true;
		facts_collect(&merge->facts, min_u64(live->stop_ns, live->deadline_ns), true);
		return SOURCE_MORE;
	}
	live->in_round = false;
	if (live->draining)
		check_statistics(live, batch, true);
	else
		add_checkpoint_if_due(live, batch, err);
	/* The run lasts what was asked for, even though stopping takes a moment longer. */
	io_event_tick(&batch->events[batch->event_count++],
		      live->draining ? min_u64(live->stop_ns, live->deadline_ns) :
				       merge->horizon_ns);
	return live->draining ? SOURCE_END : SOURCE_WILL_WAIT;
}

static void live_close(struct source *source)
{
	struct live *live = container_of(source, struct live, source);

	priority_restore();
	tracer_close(&live->tracer);
	survey_close(&live->survey);
	for (size_t i = 0; i < ARRAY_SIZE(live->counters); i++)
		diskstats_free(&live->counters[i]);
	free(live->ring_fds);
	free(live);
}

static int start(struct live *live, struct error *err)
{
	struct trace_info *info = &live->source.info;

	/* These events are many, and say nothing where there is no limit. */
	if ((live->config.tracer.wants & TRACE_THROTTLE_WAITS) &&
	    !cgroup_limits_exist(&this_machine))
		live->config.tracer.wants &= ~(uint32_t)TRACE_THROTTLE_WAITS;
	if (survey_machine(live, err))
		return -1;
	live->config.tracer.only_ext4 =
		sync_calls_can_wait(&info->devices, live->config.tracer.wants);
	live->config.tracer.filter.devices = &info->devices;
	if (tracer_open(&live->tracer, &live->config.tracer, err))
		return -1;
	info->features = live->tracer.features | live->tracer.merge.decoder.hides;
	if ((info->features & TRACE_HIDES_DISCARDS) &&
	    !discards_may_show_as_writes(&this_machine, &info->devices))
		info->features &= ~(uint32_t)TRACE_HIDES_DISCARDS;
	if (live->config.has_budget) {
		live->tracer.merge.budget.events_per_s =
			BUDGET_EVENTS_PER_S *
			min_u64(live->tracer.merge.ring_count, BUDGET_CPUS_MAX);
		instance_wake_early(&live->tracer.instances[0], true);
	}
	live->tracer.merge.facts.tracer = &live->tracer;
	info->features &=
		~facts_open(&live->tracer.merge.facts, fact_finders, &this_machine, info, err);
	if (err->failed)
		return -1;
	priority_raise();
	calibrate(live);
	count_devices(live, 0);
	info->start_ns = trace_clock_ns(live);
	info->wall_offset_ns = clock_ns(CLOCK_REALTIME) - info->start_ns;
	if (tracer_record(&live->tracer, true, err))
		return -1;
	count_devices(live, 1);
	facts_restate(&live->tracer.merge.facts, info->start_ns);
	info->tasks_filtered = live->tracer.tasks_filtered;
	live->checkpoint_ns = live->tracer.merge.horizon_ns = info->start_ns;
	live->deadline_ns = UINT64_MAX;
	if (live->config.duration_ns)
		live->deadline_ns = info->start_ns + live->config.duration_ns;
	return 0;
}

struct source *live_open(const struct live_config *config, struct device_table *devices,
			 struct error *err)
{
	static const struct source_ops ops = { .read = live_read,
					       .close = live_close,
					       .plan_wait = live_plan_wait };
	struct live *live = alloc_zeroed(1, sizeof(*live), err);

	if (!live) {
		device_table_free(devices);
		return NULL;
	}
	live->config = *config;
	live->source.ops = &ops;
	live->source.wake_ns = UINT64_MAX;
	live->source.info = (struct trace_info){
		.kind = "a live trace",
		.devices = *devices,
		.live = true,
		.streaming = true,
		.replays_live = true,
		.has_checkpoints = true,
		.light = config->light,
		.has_start = true,
		.has_wall_clock = true,
	};
	*devices = (struct device_table){ 0 };
	if (start(live, err)) {
		source_close(&live->source);
		return NULL;
	}
	return &live->source;
}
