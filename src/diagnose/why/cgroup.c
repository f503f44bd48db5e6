/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A cgroup's limit on I/O or on the CPU. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "diagnose/thresholds.h"
#include "diagnose/why/explanation.h"
#include "model/cgroup.h"
#include "render/units.h"

bool explain_cpu_limit(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct party *throttled =
		episode->main.where == WHERE_LOCK ? &episode->holder : &episode->victim;
	const struct condition *limit =
		episode->main.root == WHERE_CPU ?
			inquiry_cgroup_condition(inquiry, CONDITION_CPU_LIMIT, throttled) :
			NULL;

	if (!limit)
		return false;
	inquiry_add_holder(inquiry);
	if (episode->main.where == WHERE_LOCK)
		inquiry->fault->culprit = *throttled;
	memcpy(inquiry->fault->cgroup, limit->text, sizeof(limit->text));
	prose_add(&inquiry->evidence,
		  " The cgroup %s had used up its quota, %" PRIu64
		  "%% of a CPU, and was throttled.",
		  name_words(limit->text).text, limit->amount);
	prose_add(&inquiry->advice, " Raise its cpu.max, or run less under it.");
	return true;
}

/* Of those on the device, and over that cgroup if one is given, the one that was used most. */
static const struct cgroup_limit *find_limit(const struct inquiry *inquiry, const char *cgroup)
{
	const struct cgroup_limits *limits = &inquiry->ledger->cgroup_limits;
	const struct episode *episode = inquiry->episode;
	const struct cgroup_limit *best = NULL;

	for (uint32_t i = 0; i < limits->count; i++) {
		const struct cgroup_limit *limit = &limits->limits[i];
		bool is_write = limit_kind_op(limit->kind) == IO_WRITE;

		if (!ledger_devices_meet(inquiry->ledger, limit->dev, episode->main.dev) ||
		    (cgroup && !cgroup_is_within(cgroup, limit->path)) ||
		    (episode->kind == WAIT_IO && is_write != (episode->op != IO_READ)) ||
		    (episode->kind == WAIT_DIRTY_PAUSE && !is_write))
			continue;
		if (!best || cgroup_limit_use(limit) > cgroup_limit_use(best))
			best = limit;
	}
	return best;
}

static void add_limit(struct inquiry *inquiry, const struct cgroup_limit *limit)
{
	const char *op = io_op_name(limit_kind_op(limit->kind));
	struct prose *prose = &inquiry->evidence;

	snprintf(inquiry->fault->cgroup, sizeof(inquiry->fault->cgroup), "%s", limit->path);
	inquiry->fault->dev = limit->dev;
	prose_add(prose, " The %s of cgroup %s allows ",
		  limit->version_1 ? "blkio.throttle" : "io.max", name_words(limit->path).text);
	if (limit_kind_is_bytes(limit->kind))
		prose_add(prose, "%s/s of %ss", size_words((double)limit->per_second).text, op);
	else
		prose_add(prose, "%s %s IOPS", count_words(limit->per_second).text, op);
	prose_add(prose, " on %s", inquiry_device_words(inquiry, limit->dev).text);
	if (limit->held_ns)
		prose_add(prose, ", and it sat at that limit for %s",
			  duration_words(limit->held_ns).text);
	prose_add(prose, ".");
}

/* Who waited at that limit for most of the same time; or NULL. */
static const struct party *find_throttled(const struct inquiry *inquiry,
					  const struct cgroup_limit *limit)
{
	const struct episodes *lists[] = { &inquiry->ledger->episodes,
					   &inquiry->ledger->open_episodes };
	struct span span = inquiry->episode->span;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (uint32_t j = 0; j < lists[i]->count; j++) {
			const struct episode *other = &lists[i]->list[j];

			if (other->main.root == WHERE_CGROUP &&
			    party_is_application(&other->victim) && *other->victim.cgroup &&
			    cgroup_is_within(other->victim.cgroup, limit->path) &&
			    2 * span_overlap_ns(other->extent, span) > span_length_ns(span))
				return &other->victim;
		}
	}
	return NULL;
}

/* A throttled process holds up those who wait for its pages, its locks or its commit. */
static bool explain_inversion(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	bool has_holder = episode->holder.kind == CAUSE_PROCESS;
	const struct cgroup_limit *limit =
		find_limit(inquiry, has_holder ? episode->holder.cgroup : NULL);
	struct party *culprit = &inquiry->fault->culprit;
	const struct party *throttled;
	/* A throttle's events may name no task. Without sleeps, only its counters say who waited.
	 */
	bool is_nameless = episode->victim.kind == CAUSE_UNKNOWN &&
			   !(inquiry->ledger->sink.info->features & TRACE_SLEEPS);

	if (!limit)
		return false;
	throttled = find_throttled(inquiry, limit);
	/* Many a worker submits I/O, so a limit that held nobody is no reason. */
	if (!has_holder && !throttled && SLOW_FACTOR * cgroup_limit_use(limit) < 1 &&
	    episode->kind != WAIT_IO)
		return false;
	if (has_holder)
		*culprit = episode->holder;
	else if (throttled && *episode->victim.cgroup)
		*culprit = *throttled;
	else if (is_nameless && limit->victim.comm[0])
		party_set(&inquiry->fault->victim, NULL, &limit->victim, false);
	else if (limit->victim.comm[0] && limit->victim.pid != episode->victim.pid)
		party_set(culprit, NULL, &limit->victim, false);
	/* Where its own cgroup is not known, the limit is as likely its own. */
	if (has_holder || *episode->victim.cgroup) {
		inquiry->fault->where = WHERE_LOCK;
		prose_add(&inquiry->evidence, " It needed I/O of %s, which was being throttled.",
			  culprit->pid ? party_words(culprit).text : "another process");
	}
	add_limit(inquiry, limit);
	if (inquiry->fault->where != WHERE_LOCK)
		prose_add(&inquiry->advice,
			  " Raise the limit if it is not meant to be this tight.");
	else
		prose_add(&inquiry->advice, " Raise that limit, or give that cgroup %s of its own.",
			  episode->reason == SLEEP_PAGE_READ ? "files" : "a file system");
	return true;
}

bool explain_io_limit(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	enum where root = episode->main.root;
	const struct cgroup_limit *own =
		*episode->victim.cgroup && episode->main.where != WHERE_LOCK ?
			find_limit(inquiry, episode->victim.cgroup) :
			NULL;
	/* Where no event shows the throttle, a limit that was reached then explains time without
	 * I/O. */
	bool was_reached =
		own && cgroup_limit_was_reached(own) &&
		own->last_held_ns + LASTING_NS >= episode->span.start_ns &&
		own->first_held_ns <= episode->span.end_ns + LASTING_NS &&
		(root == WHERE_DIRTY_PAGES || root == WHERE_FILESYSTEM || root == WHERE_UNKNOWN);

	if (root == WHERE_CGROUP && !own)
		return explain_inversion(inquiry);
	if (root != WHERE_CGROUP && !was_reached)
		return false;
	inquiry->fault->where = WHERE_CGROUP;
	add_limit(inquiry, own);
	prose_add(&inquiry->advice, " Raise the limit if it is not meant to be this tight.");
	return true;
}
