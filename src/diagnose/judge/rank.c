/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses the faults that are told, and their order. */
#include <stdlib.h>
#include <string.h>

#include "diagnose/judge/candidates.h"
#include "diagnose/thresholds.h"

void candidates_remove(struct candidates *all, uint32_t index)
{
	memmove(&all->list[index], &all->list[index + 1],
		(--all->count - index) * sizeof(*all->list));
}

enum rank {
	RANK_BROKEN_DEVICE,
	RANK_VICTIM,
	RANK_LOAD,
	RANK_KERNEL_THREAD,
};

/* A broken device is best shown by whoever it held longest, not by the crowd that queued behind. */
static uint64_t weight_ns(const struct candidate *candidate)
{
	return candidate->fault.lost_ns +
	       (candidate->rank == RANK_BROKEN_DEVICE ?
			0 :
			candidate->others_lost_ns + candidate->repeats_lost_ns);
}

static int by_rank(const void *first, const void *second)
{
	const struct candidate *a = first, *b = second;
	uint64_t a_lost_ns = weight_ns(a), b_lost_ns = weight_ns(b);

	if (a->rank != b->rank)
		return a->rank < b->rank ? -1 : 1;
	if (!a->fault.same_as_pid != !b->fault.same_as_pid)
		return a->fault.same_as_pid ? 1 : -1;
	if (a_lost_ns != b_lost_ns)
		return a_lost_ns > b_lost_ns ? -1 : 1;
	if (a->episode.is_unfelt != b->episode.is_unfelt)
		return a->episode.is_unfelt ? 1 : -1;
	return (a->episode.key > b->episode.key) - (a->episode.key < b->episode.key);
}

void candidates_sort(struct candidates *all)
{
	if (all->count)
		qsort(all->list, all->count, sizeof(*all->list), by_rank);
}

/* Whether another candidate, that will be told, says the same of that device. */
static bool is_told_by_other(const struct candidates *all, const struct candidate *candidate)
{
	for (const struct candidate *other = all->list; other < all->list + all->count; other++) {
		if (other != candidate && (other->is_notable || other < candidate) &&
		    other->fault.why == candidate->fault.why &&
		    io_dev_equal(other->fault.disk, candidate->fault.disk))
			return true;
	}
	return false;
}

/* Where an application waits, it is not the kernel's threads that the user needs to know of. */
static bool is_felt_by_application(const struct candidates *all, const struct fault *fault)
{
	for (uint32_t i = 0; i < all->count; i++) {
		const struct candidate *other = &all->list[i];

		if ((other->is_notable || other->is_always_told) &&
		    party_is_application(&other->fault.victim) &&
		    (!io_dev_key(fault->disk) ||
		     ledger_devices_meet(all->ledger, other->fault.disk, fault->disk) ||
		     ledger_devices_meet(all->ledger, other->fault.via, fault->via)) &&
		    (other->fault.why == fault->why || !why_is_hardware(fault->why)))
			return true;
	}
	return false;
}

static bool is_worth_telling(const struct candidates *all, const struct candidate *candidate)
{
	const struct fault *fault = &candidate->fault;

	if (!candidate->is_notable &&
	    (!candidate->is_always_told || is_told_by_other(all, candidate)))
		return false;
	if (party_is_application(&fault->victim))
		return true;
	/* The queues are meant to hold the kernel's background work, and its threads sleep for much
	 * else. */
	if (!why_is_hardware(fault->why) && fault->count && !candidate->episode.is_open &&
	    fault->where != WHERE_DEVICE && fault->where != WHERE_STACK)
		return false;
	return !is_felt_by_application(all, fault);
}

/* Of two that hold each other up, the one that lost more is the victim. */
static bool is_a_culprit(const struct candidates *all, const struct fault *own)
{
	for (uint32_t i = 0; i < all->count; i++) {
		const struct fault *fault = &all->list[i].fault;

		if (!party_is_application(&fault->victim) || !fault->culprit.pid ||
		    fault->victim.pid == own->victim.pid ||
		    (fault->victim.pid == own->culprit.pid && fault->lost_ns < own->lost_ns))
			continue;
		if (fault->culprit.pid == own->victim.pid ||
		    (all->list[i].episode.load.top.is_several &&
		     !strcmp(fault->culprit.comm, own->victim.comm)))
			return true;
	}
	return false;
}

static enum rank rank_of(const struct candidates *all, const struct candidate *candidate)
{
	const struct fault *fault = &candidate->fault;
	/* Whoever calls sync asks for everybody's writes, and so for the load. */
	bool made_load = fault->why == WHY_OWN_LOAD || candidate->episode.reason == SLEEP_SYNC_ALL;
	bool is_broken = fault->why == WHY_ERRORS ||
			 (fault->action == ACTION_CHECK_HARDWARE && fault->why != WHY_SLOWED);
	bool is_beyond_block_layer =
		fault->why == WHY_UNKNOWN && candidate->episode.main.reason == SLEEP_NETWORK;

	if (is_broken)
		return RANK_BROKEN_DEVICE;
	if (!party_is_application(&fault->victim) && fault->count)
		return why_is_hardware(fault->why) ? RANK_LOAD : RANK_KERNEL_THREAD;
	return made_load || is_beyond_block_layer || is_a_culprit(all, fault) ? RANK_LOAD :
										RANK_VICTIM;
}

static bool are_namesakes(const struct party *a, const struct party *b)
{
	return a->pid != b->pid && !strcmp(a->comm, b->comm) && !strcmp(a->title, b->title) &&
	       !strcmp(a->cgroup, b->cgroup);
}

static bool is_same_trouble(const struct fault *a, const struct fault *b)
{
	return party_is_application(&a->victim) && a->count && b->count && a->why == b->why &&
	       a->why != WHY_OWN_LOAD && a->action == b->action && a->is_open == b->is_open &&
	       !strcmp(a->cgroup, b->cgroup) &&
	       (a->where == b->where ||
		(where_is_at_disk(a->where) && where_is_at_disk(b->where))) &&
	       (a->where == WHERE_MEMORY || io_dev_equal(a->dev, b->dev));
}

static bool is_fellow_worker(const struct fault *a, const struct fault *b)
{
	return is_same_trouble(a, b) && are_namesakes(&a->victim, &b->victim) &&
	       a->culprit.key == b->culprit.key;
}

static bool is_by_same_job(const struct fault *a, const struct fault *b)
{
	return is_same_trouble(a, b) && a->victim.key == b->victim.key && !b->same_as_pid &&
	       are_namesakes(&a->culprit, &b->culprit);
}

/* Of its rank and the like of it, the one that waited longest. */
static struct candidate *find_first(const struct candidates *all, struct candidate *candidate,
				    bool (*is_like)(const struct fault *, const struct fault *))
{
	struct candidate *first = candidate;

	for (struct candidate *other = all->list; other < all->list + all->count; other++) {
		if (other->rank == candidate->rank && is_like(&candidate->fault, &other->fault) &&
		    span_length_ns(other->fault.longest) + (other < first) >
			    span_length_ns(first->fault.longest))
			first = other;
	}
	return first;
}

/* The one that waited longest stands for all, and is ranked by what they lost together. */
static void group_workers(struct candidates *all)
{
	for (uint32_t i = 0; i < all->count; i++) {
		struct candidate *candidate = &all->list[i];
		struct candidate *first = find_first(all, candidate, is_fellow_worker);

		if (first == candidate)
			continue;
		candidate->fault.same_as_pid = first->fault.victim.pid;
		first->others++;
		first->others_lost_ns += candidate->fault.lost_ns;
	}
}

/* So is the fault of a job that runs again and again, as a new process each time. */
static void group_repeats(struct candidates *all)
{
	for (uint32_t i = 0; i < all->count; i++) {
		struct candidate *candidate = &all->list[i];
		struct candidate *first = find_first(all, candidate, is_by_same_job);

		if (first == candidate || candidate->fault.same_as_pid)
			continue;
		candidate->fault.is_repeat = true;
		first->repeats++;
		first->repeats_lost_ns += candidate->fault.lost_ns + candidate->others_lost_ns;
	}
}

/* It would be told to speed up what it is elsewhere told to hold back, or the reverse. */
static void drop_contrary_advice(struct candidates *all)
{
	for (uint32_t i = 0; i < all->count; i++) {
		struct candidate *later = &all->list[i];

		for (uint32_t j = 0; j < i; j++) {
			const struct fault *a = &all->list[j].fault, *b = &later->fault;
			bool same_disk = io_dev_equal(a->disk, b->disk);

			if ((a->action == ACTION_LIMIT_CULPRIT && b->action == ACTION_RAISE_LIMIT &&
			     a->culprit.pid == b->victim.pid) ||
			    (a->action == ACTION_RAISE_LIMIT && b->action == ACTION_LIMIT_CULPRIT &&
			     (a->culprit.pid == b->culprit.pid ||
			      a->victim.pid == b->culprit.pid)) ||
			    (same_disk && a->action == ACTION_PROVISION_MORE &&
			     b->why == WHY_SLOWED) ||
			    (same_disk && a->action == ACTION_CHECK_HARDWARE &&
			     b->action == ACTION_PROVISION_MORE)) {
				later->fault.action = ACTION_NONE;
				later->advice.text[0] = '\0';
			}
		}
	}
}

void candidates_rank(struct candidates *all)
{
	if (!all->count)
		return;
	for (uint32_t i = all->count; i--;) {
		if (!is_worth_telling(all, &all->list[i]))
			candidates_remove(all, i);
	}
	for (uint32_t i = 0; i < all->count; i++)
		all->list[i].rank = rank_of(all, &all->list[i]);
	group_workers(all);
	group_repeats(all);
	candidates_sort(all);
	drop_contrary_advice(all);
}
