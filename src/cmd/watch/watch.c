/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/watch/watch.h"

#include <signal.h>
#include <stdlib.h>

#include "base/clock.h"
#include "cmd/watch/incident_writer.h"
#include "cmd/watch/shortage.h"
#include "cmd/watch/unfinished.h"
#include "diagnose/disk/profile.h"
#include "diagnose/party.h"
#include "diagnose/thresholds.h"
#include "kernel/facts/processes.h"
#include "kernel/machine/sysfs.h"
#include "model/condition.h"
#include "model/failure.h"
#include "render/units.h"
#include "track/request/stuck.h"

/* How often it is woken while there is an incident or an unfinished wait, and otherwise. */
#define ALERT_STEP_NS (100 * NS_PER_MS)
#define CALM_STEP_NS NS_PER_S
/* A wait may be this old when it is first noticed. */
#define NOTICE_LAG_NS (2 * STUCK_NS)
/* Less may be only the time between reading two clocks. */
#define CLOCK_STEP_LEAST_NS (100 * NS_PER_MS)

struct watch {
	struct sink sink;
	struct run *run;
	struct watch_options options;
	struct loop_handler request; /* for SIGUSR1 */
	struct incident_writer *writer;
	uint64_t wall_lead_ns;	/* over CLOCK_MONOTONIC, when the trace was last given it */
	uint64_t shed_until_ns; /* 0 if detail has never been shed; UINT64_MAX while it is */
	struct incidents incidents;
	struct unfinished_table unfinished;
	struct shortages shortages;
	struct recorder recorder;
	bool is_tracer[PROCESS_SLOTS]; /* in a capture */
};

static struct watch *watch_of(struct sink *sink)
{
	return container_of(sink, struct watch, sink);
}

static void wake_soon(struct watch *watch)
{
	watch->sink.wake_ns = min_u64(watch->sink.wake_ns, watch->sink.now_ns + ALERT_STEP_NS);
}

static void close_incident(struct watch *watch)
{
	struct incident incident = incidents_close(&watch->incidents, watch->sink.now_ns);
	uint64_t told_since_ns =
		sub_or_zero(incident.span.start_ns,
			    incident.waits || incident.errors ? 0 : watch->options.keep_ns);

	incident.detail_shed = watch->shed_until_ns > told_since_ns;
	incident.longest_wait.unfinished = unfinished_goes_on(
		&watch->unfinished, &watch->sink.info->devices, &incident.longest_wait);
	if (incident.longest_wait.kind == SYMPTOM_STALL)
		incident.longest_wait.unfinished =
			incident.longest_wait.span.end_ns + STUCK_NS > watch->sink.now_ns;
	unfinished_close_incident(&watch->unfinished);
	/* A device may have come since the last checkpoint. */
	if (watch->sink.info->live)
		sysfs_list_devices(&this_machine, &watch->run->source->info.devices,
				   watch->sink.err);
	incident_writer_write(watch->writer, &incident);
}

/* A light run tells of no processes, so a live one asks for itself. */
static bool is_own_symptom(const struct watch *watch, const struct symptom *symptom)
{
	const struct trace_info *info = watch->sink.info;

	if (!info->live)
		return watch->is_tracer[symptom->task.pid % PROCESS_SLOTS];
	return process_is_tracer(&symptom->task, symptom->span.start_ns + info->wall_offset_ns -
							 watch->wall_lead_ns);
}

/* One save must not set off the next. But a save only slows a disk: it neither stops nor fails it.
 */
static bool is_due_to_save(const struct watch *watch, const struct symptom *symptom)
{
	if (symptom->stuck || symptom->kind == SYMPTOM_ERROR)
		return false;
	return is_own_symptom(watch, symptom) ||
	       (span_length_ns(symptom->span) < STUCK_WAITING_NS &&
		incident_writer_may_have_caused(watch->writer, symptom));
}

/* A hang keeps its incident open, which must not swallow what begins later on another disk. */
static bool is_apart_from_hang(const struct watch *watch, const struct symptom *symptom)
{
	return symptom->span.start_ns > watch->incidents.opened_ns &&
	       unfinished_are_in_incident(&watch->unfinished) &&
	       !incident_may_involve(&watch->incidents.open, &watch->sink.info->devices,
				     symptom->dev);
}

/* Returns false if it is only more of what has been told. */
static bool add_symptom(struct watch *watch, struct symptom symptom)
{
	if (is_own_symptom(watch, &symptom))
		symptom.task = (struct io_task){ 0 };
	if (is_apart_from_hang(watch, &symptom))
		close_incident(watch);
	wake_soon(watch);
	return incidents_add(&watch->incidents, &symptom, watch->sink.now_ns);
}

static void notice(struct watch *watch, struct symptom symptom)
{
	if (!is_due_to_save(watch, &symptom))
		add_symptom(watch, symptom);
}

static bool is_slow(const struct watch *watch, const struct symptom *symptom)
{
	uint64_t least_ns = symptom->kind == SYMPTOM_HUNG ? STUCK_NS : 0;

	return span_length_ns(symptom->span) >= max_u64(watch->options.slow_ns, least_ns);
}

/* A shorter wait is like no incident's longest. */
static uint64_t nearly_slow_ns(const struct watch *watch)
{
	return watch->options.slow_ns / LIKE_WAIT_FACTOR;
}

static void notice_wait(struct watch *watch, struct symptom wait)
{
	if (is_slow(watch, &wait))
		notice(watch, wait);
	else if (!is_due_to_save(watch, &wait))
		incidents_prolong(&watch->incidents, &wait, watch->sink.now_ns);
}

static void review_unfinished(struct watch *watch, struct unfinished *each)
{
	const struct symptom *symptom = &each->symptom;

	if (each->is_told || !is_slow(watch, symptom) || is_due_to_save(watch, symptom))
		return;
	each->in_incident = add_symptom(watch, *symptom);
	/* Whoever starts a watch on a disk that already hangs should not wait a minute to hear so.
	 */
	each->is_told = !each->in_incident || (symptom->kind == SYMPTOM_HUNG &&
					       symptom->span.start_ns <= watch->sink.start_ns);
}

static void follow_unfinished(struct watch *watch, struct symptom symptom)
{
	struct unfinished added = { .symptom = symptom };

	review_unfinished(watch, &added);
	if (!added.is_told)
		unfinished_add(&watch->unfinished, &added);
	wake_soon(watch);
}

static void age_unfinished(struct watch *watch)
{
	for (uint32_t i = 0; i < watch->unfinished.count;) {
		struct unfinished *each = &watch->unfinished.list[i];

		each->symptom.span.end_ns = watch->sink.now_ns;
		review_unfinished(watch, each);
		if (each->is_told)
			unfinished_drop(&watch->unfinished, i);
		else
			i++;
	}
}

static uint64_t earliest_concern_ns(const struct watch *watch)
{
	uint64_t time_ns = sub_or_zero(watch->sink.now_ns, NOTICE_LAG_NS);

	if (watch->incidents.is_open)
		time_ns = min_u64(time_ns, watch->incidents.open.span.start_ns);
	return min_u64(time_ns, unfinished_earliest_ns(&watch->unfinished));
}

static uint64_t wall_lead_ns(void)
{
	return clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
}

/* It steps when it is set, and after a suspension. The arithmetic is modulo 2^64. */
static void follow_wall_clock(struct watch *watch)
{
	uint64_t step_ns = wall_lead_ns() - watch->wall_lead_ns;

	if (min_u64(step_ns, -step_ns) < CLOCK_STEP_LEAST_NS)
		return;
	watch->wall_lead_ns += step_ns;
	watch->run->source->info.wall_offset_ns += step_ns;
}

static void watch_advance(struct sink *sink, uint64_t now_ns)
{
	struct watch *watch = watch_of(sink);
	const struct incidents *incidents = &watch->incidents;
	bool is_alert;

	if (sink->info->live)
		follow_wall_clock(watch);
	age_unfinished(watch);
	if (incidents->is_open && !incident_writer_is_busy(watch->writer) &&
	    (incidents_is_due(incidents, now_ns) ||
	     recorder_will_lose(&watch->recorder, incidents->open.span.start_ns)))
		close_incident(watch);
	recorder_forget(&watch->recorder,
			sub_or_zero(earliest_concern_ns(watch), watch->options.keep_ns));
	is_alert = incidents->is_open || watch->unfinished.count;
	/* Shedding would hide the end of a bio that hangs, and what an incident's report needs. */
	if (is_alert && sink->info->live)
		watch->run->source->alert_ns = now_ns;
	sink->wake_ns = now_ns + (is_alert ? ALERT_STEP_NS : CALM_STEP_NS);
}

static void watch_start(struct sink *sink)
{
	struct watch *watch = watch_of(sink);
	const struct watch_options *options = &watch->options;

	if (sink->info->rows && options->dir)
		error_set(sink->err, "%s is %s, which lacks the events that --dir would save",
			  watch->run->input, sink->info->kind);
	watch->wall_lead_ns = wall_lead_ns();
	/* The folder must have room for more than one. */
	recorder_start(&watch->recorder, sink, options->dir ? options->max_bytes / 2 : UINT64_MAX);
	if (!sink->info->live)
		return;
	note("tracing block I/O, for waits of %s or more%s%s",
	     duration_words(options->slow_ns).text, options->dir ? "; incidents are saved in " : "",
	     options->dir ? options->dir : "");
}

/* The device table still says what held before this event. */
static void follow_hung_disk(struct watch *watch, const struct io_event *event)
{
	const struct device *disk = device_table_find(&watch->sink.info->devices, event->dev);

	if (!event->hang.in_flight)
		unfinished_forget(&watch->unfinished, SYMPTOM_HUNG, event->dev,
				  (struct span){ 0, UINT64_MAX });
	else if (disk && !disk->hung)
		follow_unfinished(watch, symptom_of_hung_disk(event));
}

/* It is told again and again while it lasts, and so need not be followed. */
static void notice_stall(struct watch *watch, const struct io_event *condition)
{
	struct symptom symptom = symptom_of_stall(condition);

	if (condition->condition.kind == CONDITION_STALLED && is_slow(watch, &symptom))
		notice(watch, symptom);
}

static NOINLINE void note_event(struct watch *watch, const struct io_event *event)
{
	if (event->kind == IO_EVENT_PROCESS && !watch->sink.info->live)
		watch->is_tracer[event->task.pid % PROCESS_SLOTS] = event->process.is_tracer;
	else if (event->kind == IO_EVENT_LOST)
		unfinished_forget_traced(&watch->unfinished);
	else if (event->kind == IO_EVENT_DISK_HUNG)
		follow_hung_disk(watch, event);
	else if (event->kind == IO_EVENT_SHEDDING)
		watch->shed_until_ns = event->shedding.is_on ?
					       UINT64_MAX :
					       event->time_ns + event->shedding.lag_ns;
	else if (event->kind == IO_EVENT_CONDITION)
		notice_stall(watch, event);
}

static FLATTEN void watch_event(struct sink *sink, const struct io_event *event)
{
	struct watch *watch = watch_of(sink);

	recorder_add(&watch->recorder, event);
	if (!io_event_is(event->kind, EVENT_OF_REQUEST | EVENT_OF_BIO))
		note_event(watch, event);
}

static void watch_request(struct sink *sink, const struct io_request *request)
{
	struct watch *watch = watch_of(sink);
	struct symptom symptom;

	if (io_request_total_ns(request) < min_u64(nearly_slow_ns(watch), STUCK_NS) &&
	    !request->error)
		return;
	if (io_dev_is_diskless(request->dev) && io_request_total_ns(request) < STUCK_NS)
		return;
	symptom = symptom_of_request(request, request->done_ns);
	symptom.stuck = request->latency_ns > STUCK_NS;
	unfinished_forget(&watch->unfinished, SYMPTOM_IO, request->dev,
			  (struct span){ symptom.span.start_ns, request->issued_ns });
	notice_wait(watch, symptom);
	if (io_request_failed(request))
		notice(watch, symptom_of_failed_request(request));
}

static void watch_stacked_bio(struct sink *sink, const struct io_stacked_bio *stacked)
{
	struct watch *watch = watch_of(sink);
	const struct io_bio *bio = stacked->bio;

	unfinished_forget(&watch->unfinished, SYMPTOM_IO, bio->dev,
			  (struct span){ bio->submitted_ns, bio->submitted_ns });
	if (!bio->from_above && io_stacked_bio_failed(stacked))
		notice(watch, symptom_of_failed_bio(stacked));
}

static void watch_stray(struct sink *sink, const struct io_event *event)
{
	if (io_completion_failed(event))
		notice(watch_of(sink), symptom_of_failed_stray(event));
}

static void watch_stuck(struct sink *sink, const struct io_request *request, uint64_t age_ns,
			bool final)
{
	struct watch *watch = watch_of(sink);
	struct symptom symptom = symptom_of_request(request, sink->now_ns);

	(void)age_ns;
	symptom.unfinished = symptom.stuck = true;
	/* A live run has heard of it before. */
	if (!final || !sink->info->live)
		follow_unfinished(watch, symptom);
}

/* One whose end was not seen is never told as a wait. */
static void watch_sync(struct sink *sink, const struct io_sync *sync)
{
	if (sync->state == SYNC_UNTIMED)
		unfinished_forget_thread(&watch_of(sink)->unfinished, sync->task.tid,
					 sync->start_ns);
}

/* The kernel's threads sleep for much that is nobody's loss. Their requests are watched anyway. */
static bool is_somebodys_loss(const struct io_wait *wait)
{
	struct party party;

	party_set(&party, wait->process, wait->task, false);
	/* A throttle's events may name no task. */
	if (party.kind == CAUSE_UNKNOWN)
		return wait->kind == WAIT_IO && io_wait_main_segment(wait).root == WHERE_CGROUP;
	return party_is_application(&party) && !party.is_tracer;
}

static void check_shortage(struct watch *watch, const struct io_wait *wait)
{
	struct symptom symptom;
	struct span span;

	if (!shortages_add(&watch->shortages, wait,
			   2 * max_u64(watch->options.slow_ns, NOTABLE_LOST_NS), &span) ||
	    !is_somebodys_loss(wait))
		return;
	symptom = symptom_of_wait(wait, &watch->sink.info->devices);
	symptom.span = span;
	symptom.call = WAIT_SLEEP;
	notice(watch, symptom);
}

static void watch_wait(struct sink *sink, const struct io_wait *wait)
{
	struct watch *watch = watch_of(sink);
	struct symptom symptom;

	if (wait->state == WAIT_ENDED) {
		unfinished_forget_thread(&watch->unfinished, wait->task->tid, wait->span.end_ns);
		check_shortage(watch, wait);
	}
	if (span_length_ns(wait->span) < min_u64(nearly_slow_ns(watch), STUCK_NS))
		return;
	if (!is_somebodys_loss(wait))
		return;
	symptom = symptom_of_wait(wait, &sink->info->devices);
	if (wait->state == WAIT_LONG)
		follow_unfinished(watch, symptom);
	else
		notice_wait(watch, symptom);
}

static void watch_finish(struct sink *sink, const struct io_audit *audit)
{
	struct watch *watch = watch_of(sink);

	(void)audit;
	age_unfinished(watch);
	incident_writer_wait(watch->writer);
	if (watch->incidents.is_open)
		close_incident(watch);
}

static void on_request_signal(struct loop_handler *handler)
{
	struct watch *watch = container_of(handler, struct watch, request);

	incidents_request(&watch->incidents, watch->sink.now_ns);
	wake_soon(watch);
}

struct watch *watch_new(struct run *run, const struct watch_options *options)
{
	static const struct sink_ops ops = {
		.flags = SINK_STEADY_TIME | SINK_STUCK | SINK_OWN_IO | SINK_WAITS,
		.start = watch_start,
		.advance = watch_advance,
		.event = watch_event,
		.request = watch_request,
		.stacked_bio = watch_stacked_bio,
		.stray = watch_stray,
		.stuck = watch_stuck,
		.sync = watch_sync,
		.wait = watch_wait,
		.finish = watch_finish,
	};
	struct watch *watch = alloc_zeroed(1, sizeof(*watch), &run->err);

	if (!watch)
		return NULL;
	watch->run = run;
	watch->options = *options;
	watch->sink.ops = &ops;
	watch->sink.needs = TRACE_TIMES;
	watch->sink.wants = TRACE_INSERTS | TRACE_CREATIONS | TRACE_BEYOND_REQUESTS;
	watch->sink.hears = HEARS_ALL;
	watch->request =
		(struct loop_handler){ .wake = on_request_signal, .fd = -1, .signal = SIGUSR1 };
	if (!loop_add(&run->loop, &watch->request, &run->err))
		watch->writer = incident_writer_new(run, options, &watch->sink, &watch->recorder);
	if (!run->err.failed)
		return watch;
	watch_end(watch);
	return NULL;
}

struct sink *watch_sinks(struct watch *watch)
{
	return &watch->sink;
}

const uint64_t *watch_incident_count(const struct watch *watch)
{
	return &watch->incidents.count;
}

void watch_end(struct watch *watch)
{
	if (!watch)
		return;
	incident_writer_end(watch->writer);
	loop_remove(&watch->run->loop, &watch->request);
	recorder_free(&watch->recorder);
	free(watch);
}
