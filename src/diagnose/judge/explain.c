/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the explanation of each episode. */
#include <stdio.h>
#include <string.h>

#include "diagnose/judge/candidates.h"
#include "diagnose/thresholds.h"
#include "diagnose/why/explanation.h"

/* A wait that goes on is held by whichever disk beneath it is stuck, busy or not. */
static const struct device_summary *find_disk(const struct candidates *all,
					      const struct episode *episode)
{
	const struct diagnosis *diagnosis = all->diagnosis;
	const struct condition *loop = ledger_find_condition(all->ledger, CONDITION_LOOP,
							     episode->main.dev, episode->span);
	const struct io_dev devs[] = { loop && loop->amount ? io_dev_from_kernel(loop->amount) :
							      episode->main.dev,
				       episode->main.dev };

	for (size_t d = 0; episode->is_open && d < ARRAY_SIZE(devs); d++) {
		for (uint32_t i = 0; i < diagnosis->disk_count; i++) {
			const struct device_summary *disk = &diagnosis->disks[i];

			if (disk->finding == FINDING_STUCK &&
			    (disk->stuck_before || disk->stuck->issued) &&
			    ledger_devices_meet(all->ledger, disk->dev, devs[d]))
				return disk;
		}
	}
	return io_dev_key(episode->disk) ? diagnosis_find_disk(diagnosis, episode->disk) : NULL;
}

static void explain(const struct candidates *all, struct candidate *candidate)
{
	const struct episode *episode = &candidate->episode;
	const struct trace_info *info = all->ledger->sink.info;
	const struct explanation *explanation = explanations;
	struct inquiry inquiry = {
		.ledger = all->ledger,
		.episode = episode,
		.disk = find_disk(all, episode),
		.fault = &candidate->fault,
		.sees_all_io = !device_table_is_chosen_in_part(&info->devices, episode->disk) &&
			       !(all->audit->lacks & ~(uint32_t)IO_LACKS_FLUSHES) &&
			       !(info->features & TRACE_MAY_LACK_CPUS),
		.hides_flushes =
			all->audit->untimed_flushes || (all->audit->lacks & IO_LACKS_FLUSHES),
	};

	candidate->fault = (struct fault){
		.where = episode->main.where,
		.root = episode->main.where == WHERE_LOCK ? episode->main.root :
							    episode->main.where,
		.dev = episode->main.dev,
		.via = episode->via,
		.disk = io_dev_key(episode->disk) ? episode->disk : episode->main.dev,
		.victim = episode->victim,
		.longest = episode->span,
		.extent = episode->extent,
		.lost_ns = episode->lost_ns,
		.count = episode->count,
		.is_open = episode->is_open,
	};
	/* Above the block layer, a partition or a volume stands for its disk. */
	if (episode->main.where > WHERE_CGROUP && episode->main.root != WHERE_STACK)
		candidate->fault.dev = device_table_disk_of(&info->devices, episode->main.dev);
	for (;; explanation++) {
		candidate->fault.why = explanation->why;
		candidate->fault.action = explanation->action;
		if (explanation->holds(&inquiry))
			break;
	}
	if (!episode->count)
		candidate->fault.longest = (struct span){ 0 };
	candidate->evidence = inquiry.evidence;
	candidate->advice = inquiry.advice;
	candidate->is_notable = episode->is_notable;
	candidate->is_always_told = explanation->is_always_told;
}

/* "episode" has a count of 0 where it stands for a device's or a cgroup's own figures. */
static void add_candidate(struct candidates *all, const struct episode *episode)
{
	struct candidate *list =
		alloc_grow(all->list, all->count, sizeof(*list), all->ledger->sink.err);

	if (!list)
		return;
	all->list = list;
	list[all->count] = (struct candidate){ .episode = *episode };
	explain(all, &list[all->count++]);
}

void candidates_add_episodes(struct candidates *all)
{
	const struct episodes *lists[] = { &all->ledger->episodes, &all->ledger->open_episodes };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (uint32_t j = 0; j < lists[i]->count; j++)
			add_candidate(all, &lists[i]->list[j]);
	}
}

static bool has_candidate(const struct candidates *all, struct io_dev dev, enum why why,
			  const char *cgroup)
{
	for (uint32_t i = 0; i < all->count; i++) {
		const struct candidate *candidate = &all->list[i];

		if ((candidate->is_notable || candidate->is_always_told) &&
		    (candidate->fault.why == why ||
		     (why == WHY_ERRORS && candidate->episode.error &&
		      (candidate->fault.why == WHY_NO_SPACE ||
		       why_is_hardware(candidate->fault.why)))) &&
		    ledger_devices_meet(all->ledger, candidate->fault.dev, dev) &&
		    (!cgroup || !strcmp(cgroup, candidate->fault.cgroup)))
			return true;
	}
	return false;
}

static struct episode episode_of_device(const struct candidates *all, enum where where,
					struct io_dev dev)
{
	const struct sink *sink = &all->ledger->sink;
	struct span span = { max_u64(all->ledger->interval_ns, sink->start_ns), sink->now_ns };

	return (struct episode){ .span = span,
				 .extent = span,
				 .op = IO_OTHER,
				 .via = dev,
				 .disk = dev,
				 .main = wait_segment_in(where, dev, 0) };
}

/* The tracer's own requests make no wait, but a disk that keeps them is hung all the same. */
static bool is_stuck_unfelt(const struct candidates *all, const struct device_summary *disk)
{
	for (uint32_t i = 0; i < all->count; i++) {
		if (all->list[i].fault.is_open &&
		    ledger_devices_meet(all->ledger, all->list[i].fault.disk, disk->dev))
			return false;
	}
	return disk->finding == FINDING_STUCK && disk->stuck->issued &&
	       disk->stuck->op != IO_DISCARD;
}

/* What a disk's own figures show is told even where no wait does. */
static void add_disks(struct candidates *all)
{
	for (uint32_t i = 0; i < all->diagnosis->disk_count; i++) {
		const struct device_summary *disk = &all->diagnosis->disks[i];
		struct episode episode = episode_of_device(all, WHERE_DEVICE, disk->dev);

		if ((disk->errors && !has_candidate(all, disk->dev, WHY_ERRORS, NULL)) ||
		    (disk->finding == FINDING_SLOW_MEMBER &&
		     !has_candidate(all, disk->dev, WHY_SLOWED, NULL)))
			add_candidate(all, &episode);
		episode.span.start_ns = episode.span.end_ns;
		episode.is_open = true;
		if (disk->stuck_before ? !has_candidate(all, disk->dev, WHY_HUNG, NULL) :
					 is_stuck_unfelt(all, disk))
			add_candidate(all, &episode);
	}
}

/* A limit can hold I/O that no event shows until it is let go. Its counters still tell. */
static void add_limits(struct candidates *all)
{
	const struct ledger *ledger = all->ledger;

	for (uint32_t i = 0; i < ledger->cgroup_limits.count; i++) {
		const struct cgroup_limit *limit = &ledger->cgroup_limits.limits[i];
		struct episode episode = episode_of_device(all, WHERE_CGROUP, limit->dev);

		if (!cgroup_limit_was_reached(limit) ||
		    limit->last_held_ns + LASTING_NS < ledger->interval_ns ||
		    has_candidate(all, limit->dev, WHY_LIMIT, limit->path))
			continue;
		party_set(&episode.victim, NULL, &limit->victim, false);
		snprintf(episode.victim.cgroup, sizeof(episode.victim.cgroup), "%s", limit->path);
		episode.disk = device_table_disk_of(&ledger->sink.info->devices, limit->dev);
		episode.op = limit_kind_op(limit->kind);
		episode.is_notable = true;
		add_candidate(all, &episode);
	}
}

/* Whether a wait that will be told was on that device, or beneath it, during that time. */
static bool is_felt(const struct candidates *all, const struct condition *stall)
{
	for (uint32_t i = 0; i < all->count; i++) {
		const struct candidate *other = &all->list[i];

		if ((other->is_notable || other->is_always_told) &&
		    span_overlap_ns(other->fault.extent, stall->span) &&
		    (!other->fault.count || party_is_application(&other->fault.victim) ||
		     why_is_hardware(other->fault.why)) &&
		    ledger_devices_meet(all->ledger, other->fault.dev, stall->dev))
			return true;
	}
	return false;
}

/* Asynchronous I/O that was shed has neither an event nor a thread that sleeps for it. */
static void add_stalls(struct candidates *all)
{
	const struct ledger *ledger = all->ledger;

	for (uint32_t i = 0; i < ledger->conditions.count; i++) {
		const struct condition *stall = &ledger->conditions.list[i];
		struct episode episode = episode_of_device(all, WHERE_STACK, stall->dev);

		if (stall->kind != CONDITION_STALLED || stall->span.end_ns < ledger->interval_ns ||
		    span_length_ns(stall->span) < NOTABLE_LOST_NS || is_felt(all, stall))
			continue;
		episode.span = episode.extent = stall->span;
		episode.is_open = stall->span.end_ns + WINDOW_NS >= ledger->sink.now_ns;
		episode.is_notable = true;
		add_candidate(all, &episode);
	}
}

void candidates_add_counted(struct candidates *all)
{
	add_disks(all);
	add_limits(all);
	add_stalls(all);
}
