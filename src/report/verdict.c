/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/verdict.h"

#include <stdio.h>
#include <string.h>

#include "diagnose/disk/members.h"
#include "diagnose/thresholds.h"
#include "render/times.h"

const char *finding_name(enum finding finding)
{
	static const char *const names[] = {
		[FINDING_STUCK] = "stuck",	[FINDING_ERRORS] = "errors",
		[FINDING_SLOW_MEMBER] = "slow", [FINDING_CEILING] = "ceiling",
		[FINDING_STALLS] = "stalls",	[FINDING_TOO_LITTLE] = "too_little_data",
		[FINDING_SLOW] = "slow",	[FINDING_HEALTHY] = "healthy",
	};

	return names[finding];
}

const char *owner_label(const struct owner_summary *owner)
{
	if (io_comm_is_unknown(owner->comm))
		return "unnamed tasks";
	return owner->is_writeback ? "kernel writeback" : owner->comm;
}

struct words iso_time_words(const struct report_summary *summary, uint64_t time_ns)
{
	char text[TIME_TEXT_SIZE];
	struct words words;

	snprintf(words.text, sizeof(words.text), "%.39s",
		 iso_time_text(text, &summary->info, time_ns, 3));
	return words;
}

struct words moment_words(const struct report_summary *summary, uint64_t time_ns)
{
	char text[TIME_TEXT_SIZE];
	struct words words;

	if (summary->info.has_wall_clock)
		snprintf(words.text, sizeof(words.text), "%.32s",
			 wall_time_text(text, &summary->info, time_ns, "%T", 2));
	else
		snprintf(words.text, sizeof(words.text), "+%.2f s",
			 (double)sub_or_zero(time_ns, summary->start_ns) / 1e9);
	return words;
}

struct prose errors_prose(const struct device_summary *device)
{
	struct prose prose = { "" };

	for (uint32_t i = 0; i < PROFILE_ERRNOS && device->errnos[i].count; i++)
		prose_add(&prose, "%s%s %s", i ? ", " : "",
			  count_words(device->errnos[i].count).text,
			  errno_words(device->errnos[i].code).text);
	return prose;
}

void prose_add_errors(struct prose *prose, const char *subject, const struct device_summary *device)
{
	/* The list by code includes the refused commands, so its total must too. */
	uint64_t errors = device->errors + device->refused_commands;

	prose_add(prose, "%s returned %s error%s (%s)", subject, count_words(errors).text,
		  plural(errors), errors_prose(device).text);
}

/* Advice is the diagnosis's to give, wherever it speaks of the disk. */
static bool is_in_diagnosis(const struct report_summary *summary,
			    const struct device_summary *device)
{
	for (uint32_t i = 0; i < summary->diagnosis.count; i++) {
		if (io_dev_equal(summary->diagnosis.faults[i].disk, device->dev))
			return true;
	}
	return false;
}

static void add_stuck(struct prose *prose, const struct report_summary *summary,
		      const struct device_summary *device)
{
	const struct stuck_request *oldest = device->stuck;
	const char *advice = is_in_diagnosis(summary, device) ?
				     "" :
				     "; check the path to the device, and the kernel's log";

	if (device->stuck_before) {
		prose_add(prose, " is hung: it has %s request%s in flight, and completes none%s.",
			  count_words(device->stuck_before).text, plural(device->stuck_before),
			  advice);
		return;
	}
	prose_add(prose, " has %s request%s stuck, the oldest for %s, from %s",
		  count_words(device->stuck_count).text, plural(device->stuck_count),
		  duration_words(oldest->age_ns).text, name_words(oldest->comm).text);
	if (!device->requests && !summary->info.replays_live)
		prose_add(prose, "; but nothing completed at all, so perhaps block_rq_complete was "
				 "not traced.");
	else
		prose_add(prose, "%s.", advice);
}

static void add_load_source(struct prose *prose, struct ratio requests, struct ratio bytes,
			    const char *name)
{
	bool most = 2 * requests.part > requests.whole || 2 * bytes.part > bytes.whole;

	prose_add(prose, ", and %s of the load came from %s", most ? "most" : "the largest part",
		  name_words(name).text);
}

static void add_stall_load(struct prose *prose, const struct device_summary *device,
			   const struct stall_summary *stall)
{
	const struct load_share *culprit = &stall->culprit;
	const struct owner_summary *top = &stall->top;

	if (top->requests.whole == 1) {
		prose_add(prose, ", with no other load on it");
	} else if (device->causes.count && culprit->party.kind != CAUSE_UNKNOWN) {
		add_load_source(prose, culprit->requests, culprit->bytes,
				party_name(&culprit->party));
		if (*stall->path)
			prose_add(prose, ", %s %s", culprit->op == IO_READ ? "reading" : "writing",
				  name_words(stall->path).text);
	} else if (device->creations_seen || strncmp(top->comm, "kworker", 7) != 0) {
		add_load_source(prose, top->requests, top->bytes, owner_label(top));
	}
	prose_add(prose, ".");
}

/* Where the time before issue went, in words that fit the diagnosis of the same disk. */
static const char *queue_words(const struct diagnosis *diagnosis,
			       const struct device_summary *device)
{
	for (uint32_t i = 0; i < diagnosis->count; i++) {
		const struct fault *fault = &diagnosis->faults[i];

		if (!io_dev_equal(fault->disk, device->dev))
			continue;
		if (fault->where == WHERE_ADMISSION)
			return "waiting for admission or in the kernel's queue";
		if (fault->where == WHERE_DEVICE &&
		    (why_is_hardware(fault->why) || fault->why == WHY_LIMIT))
			return "queued for the slow device";
	}
	return "in the kernel's queue";
}

static void add_stalls(struct prose *prose, const struct report_summary *summary,
		       const struct device_summary *device)
{
	const struct stall_summary *worst = &device->stalls.list[device->stalls.worst];
	uint64_t count = device->stalls.count;

	if (count == 1)
		prose_add(prose, " stalled once, for %s from %s. The slowest",
			  duration_words(device->stalls.total_ns).text,
			  moment_words(summary, worst->start_ns).text);
	else
		prose_add(prose, " stalled %s times, for %s in all. In the worst stall, from %s, a",
			  count_words(count).text, duration_words(device->stalls.total_ns).text,
			  moment_words(summary, worst->start_ns).text);
	prose_add(prose, " request took %s", duration_words(worst->worst_ns).text);
	if (worst->awaited_flush && 2 * worst->worst_queue_ns > worst->worst_ns)
		prose_add(prose, ", most of it for a flush of the disk's cache");
	else if (device->creations_seen && worst->worst_queue_ns < worst->worst_ns / 20)
		prose_add(prose, ", nearly all in the device");
	else if (device->creations_seen)
		prose_add(prose, ", %s of it %s",
			  share_words(worst->worst_queue_ns, worst->worst_ns).text,
			  queue_words(&summary->diagnosis, device));
	add_stall_load(prose, device, worst);
}

static const char *absent_faults(const struct report_summary *summary)
{
	return summary->info.features & TRACE_HIDES_ERRORS ?
		       "no stall or ceiling, though this kernel hides most errors" :
		       "no stall, ceiling or error";
}

static void add_quiet_finding(struct prose *prose, const struct report_summary *summary,
			      const struct device_summary *device)
{
	if (!device->requests && device->strays && !summary->info.replays_live)
		prose_add(prose,
			  " has completions but no issues, which is too little to judge; trace "
			  "block_rq_issue too.");
	else if (device->finding == FINDING_TOO_LITTLE && device->requests >= ENOUGH_REQUESTS)
		prose_add(prose, " cannot be judged, since the input lacks some of its events.");
	else if (device->finding == FINDING_TOO_LITTLE)
		prose_add(prose, " did too little I/O to judge: %s request%s in %s.%s",
			  count_words(device->requests).text, plural(device->requests),
			  duration_words(summary->duration_ns).text,
			  summary->diagnosis.count ? "" :
						     " Trace for longer, or while it is slow.");
	else if (device->finding == FINDING_SLOW && device->p50_ns < SLOW_MEDIAN_NS)
		prose_add(prose,
			  " had %s, but some waits for it were long. Of its %s "
			  "requests, the slowest spent %s in the device.",
			  absent_faults(summary), count_words(device->requests).text,
			  duration_words(device->max_ns).text);
	else if (device->finding == FINDING_SLOW)
		prose_add(prose,
			  " was slow throughout, even with nothing in the way: half of its "
			  "requests took %s or more.",
			  duration_words(device->p50_ns).text);
	else
		prose_add(prose,
			  " is healthy: %s. Of its %s requests, 99%% spent "
			  "%s or less in the device, and the slowest %s.",
			  absent_faults(summary), count_words(device->requests).text,
			  duration_words(device->p99_ns).text, duration_words(device->max_ns).text);
}

static void add_limits(struct prose *prose, const struct report_summary *summary,
		       const struct device_summary *device)
{
	const struct window_summary *second = &device->sizing.windows[SIZING_WINDOWS - 1];
	const struct suspect_limit *suspect = &summary->suspect_limit;

	if (suspect->cgroup[0] && io_dev_equal(suspect->dev, device->dev))
		prose_add(
			prose,
			" The cgroup %s used up to %.0f%% of its limit on it; this kernel does not "
			"show whether that held I/O back.",
			name_words(suspect->cgroup).text, 100 * suspect->share);
	if (second->above_iops_ns)
		prose_add(prose, " Its load was above %s IOPS for %s.",
			  count_words(summary->limits.iops).text,
			  duration_words(second->above_iops_ns).text);
	if (second->above_bandwidth_ns)
		prose_add(prose, " Its load was above %s/s for %s.",
			  size_words((double)summary->limits.bytes_per_s).text,
			  duration_words(second->above_bandwidth_ns).text);
}

/* What a reader of the verdict alone must know. Trust has the rest. */
static void add_caveats(struct prose *prose, const struct report_summary *summary)
{
	const struct trace_info *info = &summary->info;

	if (info->interrupted)
		prose_add(prose,
			  " Reading was interrupted, so this covers only the start of the input.");
	else if (info->cut_short)
		prose_add(prose, " The end of the trace is missing.");
	if (summary->audit.lost_events || summary->audit.loss_uncounted)
		prose_add(prose, " Events were lost, so this covers only a part of the I/O.");
	else if (info->unreadable_lines && !info->cut_short)
		prose_add(prose, " Not all lines could be read, so this may miss some I/O.");
	if (summary->tick_ns)
		prose_add(prose, " The clock is too coarse to time requests to better than %s.",
			  duration_words(summary->tick_ns).text);
}

/* A sound disk is not the whole answer if what the user named on top of it was slow. */
static void add_faults_above(struct prose *prose, const struct report_summary *summary,
			     const struct device_summary *device)
{
	const struct diagnosis *diagnosis = &summary->diagnosis;

	if (device->finding != FINDING_HEALTHY && device->finding != FINDING_TOO_LITTLE)
		return;
	if (!*summary->named_stack.text)
		return;
	prose_add(prose, "%s ", summary->named_stack.text);
	for (uint32_t i = 0; i < diagnosis->count; i++) {
		const struct fault *fault = &diagnosis->faults[i];

		if (fault->where != WHERE_STACK || !fault->count)
			continue;
		prose_add(prose, "was slow: waits of up to %s arose inside %s. Beneath it, ",
			  duration_words(span_length_ns(fault->longest)).text, fault->device);
		return;
	}
	if (!(summary->measured & TRACE_STACKS) || !summary->stacks.count)
		prose_add(prose, "itself was not measured. Beneath it, ");
	else
		prose_add(prose, "%s. Beneath it, ",
			  diagnosis->count ? "had long waits above it" : "had no long wait");
}

struct prose verdict_prose(const struct report_summary *summary,
			   const struct device_summary *device)
{
	struct prose prose = { "" };
	const char *subject = device->name;

	add_faults_above(&prose, summary, device);
	if (device->finding == FINDING_STUCK) {
		prose_add(&prose, "%s", subject);
		add_stuck(&prose, summary, device);
		subject = " It";
	}
	if (device->errors) {
		prose_add_errors(&prose, subject, device);
		prose_add(&prose, "; check the kernel's log.");
		subject = " It";
	}
	if (device->slow_member.factor > 0) {
		prose_add(&prose, "%s", *prose.text ? " " : "");
		prose_add_slow_member(&prose, device);
		subject = " It";
	}
	if (device->ceilings[0].kind != CEILING_NONE) {
		prose_add(&prose, "%s was held at a ceiling of ", subject);
		for (size_t i = 0; i < 2 && device->ceilings[i].kind != CEILING_NONE; i++) {
			prose_add(&prose, "%s", i ? ", and at one of " : "");
			prose_add_rate(&prose, &device->ceilings[i]);
			prose_add(&prose, " for %s",
				  duration_words(device->ceilings[i].held_ns).text);
		}
		prose_add(&prose, " while requests waited.");
		prose_add_step_down(&prose, &device->ceilings[0]);
		if (summary->audit.possible_discards && device->ceilings[0].kind != CEILING_IOPS)
			prose_add(&prose, " On this kernel, that rate includes any discards.");
		if (!device->stalls.count)
			prose_add(&prose,
				  " The waits were short: 99%% of requests took %s or less.",
				  duration_words(device->p99_ns).text);
		subject = " It";
	}
	if (device->stalls.count || device->finding >= FINDING_TOO_LITTLE)
		prose_add(&prose, "%s", subject);
	if (device->stalls.count)
		add_stalls(&prose, summary, device);
	else if (device->finding >= FINDING_TOO_LITTLE)
		add_quiet_finding(&prose, summary, device);
	if (device->refused_commands)
		prose_add(&prose, " It refused %s command%s, which lost no data.",
			  count_words(device->refused_commands).text,
			  plural(device->refused_commands));
	if (device->finding == FINDING_HEALTHY && !(summary->measured & TRACE_BIOS))
		prose_add(&prose, " Waits above the disk were not measured.");
	add_limits(&prose, summary, device);
	add_caveats(&prose, summary);
	return prose;
}
