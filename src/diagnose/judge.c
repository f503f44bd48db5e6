/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/judge.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "diagnose/thresholds.h"
#include "diagnose/why/explanation.h"
#include "render/units.h"

/* An episode with its explanation. Several may become one fault. */
struct finding_of_episode {
	struct fault fault;
	struct episode episode;
	struct prose evidence, advice;
	bool is_notable, is_always_told;
	uint32_t rank;
	/* Workers of one name that met the same fault are told at length only once. */
	uint32_t same_as_pid;
	uint32_t others;
	uint64_t others_lost_ns;
};

struct hearing {
	struct ledger *ledger;
	const struct io_audit *audit;
	struct diagnosis *diagnosis;
	struct finding_of_episode *findings;
	uint32_t count;
};

const struct device_summary *diagnosis_find_disk(const struct diagnosis *diagnosis,
						 struct io_dev dev)
{
	for (uint32_t i = 0; i < diagnosis->disk_count; i++) {
		if (io_dev_equal(diagnosis->disks[i].dev, dev))
			return &diagnosis->disks[i];
	}
	return NULL;
}

/* A wait that goes on is held by whichever disk beneath it is stuck, busy or not. */
static const struct device_summary *find_disk(const struct hearing *hearing,
					      const struct episode *episode)
{
	const struct diagnosis *diagnosis = hearing->diagnosis;
	const struct condition *loop = ledger_find_condition(hearing->ledger, CONDITION_LOOP,
							     episode->main.dev, episode->span);
	const struct io_dev devs[] = { loop && loop->amount ? io_dev_from_kernel(loop->amount) :
							      episode->main.dev,
				       episode->main.dev };

	for (size_t d = 0; episode->is_open && d < ARRAY_SIZE(devs); d++) {
		for (uint32_t i = 0; i < diagnosis->disk_count; i++) {
			const struct device_summary *disk = &diagnosis->disks[i];

			if (disk->finding == FINDING_STUCK &&
			    (disk->stuck_before || disk->stuck->issued) &&
			    ledger_devices_meet(hearing->ledger, disk->dev, devs[d]))
				return disk;
		}
	}
	return io_dev_key(episode->disk) ? diagnosis_find_disk(diagnosis, episode->disk) : NULL;
}

static void explain(const struct hearing *hearing, struct finding_of_episode *finding)
{
	const struct episode *episode = &finding->episode;
	const struct trace_info *info = hearing->ledger->sink.info;
	const struct explanation *explanation = explanations;
	struct inquiry inquiry = {
		.ledger = hearing->ledger,
		.episode = episode,
		.disk = find_disk(hearing, episode),
		.fault = &finding->fault,
		.sees_all_io = !device_table_is_chosen_in_part(&info->devices, episode->disk) &&
			       !(hearing->audit->lacks & ~(uint32_t)IO_LACKS_FLUSHES) &&
			       !(info->features & TRACE_MAY_LACK_CPUS),
		.hides_flushes = hearing->audit->untimed_flushes ||
				 (hearing->audit->lacks & IO_LACKS_FLUSHES),
	};

	finding->fault = (struct fault){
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
		finding->fault.dev = device_table_disk_of(&info->devices, episode->main.dev);
	for (;; explanation++) {
		finding->fault.why = explanation->why;
		finding->fault.action = explanation->action;
		if (explanation->holds(&inquiry))
			break;
	}
	if (!episode->count)
		finding->fault.longest = (struct span){ 0 };
	finding->evidence = inquiry.evidence;
	finding->advice = inquiry.advice;
	finding->is_notable = episode->is_notable;
	finding->is_always_told = explanation->is_always_told;
}

static bool is_same_story(const struct fault *a, const struct fault *b)
{
	return a->victim.key == b->victim.key && a->why == b->why &&
	       a->culprit.key == b->culprit.key && !strcmp(a->cgroup, b->cgroup) &&
	       (io_dev_equal(a->dev, b->dev) || io_dev_equal(a->disk, b->disk) ||
		(a->action == ACTION_RESCHEDULE && io_dev_equal(a->via, b->via))) &&
	       (a->why != WHY_UNKNOWN || a->where == b->where ||
		(where_is_at_disk(a->where) && where_is_at_disk(b->where)));
}

/* The words stay those of "into", which has lost more. */
static void merge(struct finding_of_episode *into, const struct finding_of_episode *from)
{
	struct fault *fault = &into->fault;

	if (from->episode.is_unfelt && !into->episode.is_unfelt)
		return;
	if (span_length_ns(from->fault.longest) > span_length_ns(fault->longest)) {
		fault->longest = from->fault.longest;
		fault->is_open = from->fault.is_open;
		if (from->fault.where == fault->where && io_dev_equal(from->fault.dev, fault->dev))
			into->episode = from->episode;
	}
	if (from->episode.is_short || (!from->is_notable && from->fault.why != fault->why))
		return;
	fault->extent = span_join(fault->extent, from->fault.extent);
	fault->lost_ns += from->fault.lost_ns;
	fault->count += from->fault.count;
	into->is_notable |= from->is_notable;
}

/* "episode" has a count of 0 where it stands for a device's or a cgroup's own figures. */
static void hear(struct hearing *hearing, const struct episode *episode)
{
	struct finding_of_episode *findings = alloc_grow(
		hearing->findings, hearing->count, sizeof(*findings), hearing->ledger->sink.err);

	if (!findings)
		return;
	hearing->findings = findings;
	findings[hearing->count] = (struct finding_of_episode){ .episode = *episode };
	explain(hearing, &findings[hearing->count++]);
}

static void remove_finding(struct hearing *hearing, uint32_t index)
{
	memmove(&hearing->findings[index], &hearing->findings[index + 1],
		(--hearing->count - index) * sizeof(*hearing->findings));
}

static int by_rank(const void *first, const void *second)
{
	const struct finding_of_episode *a = first, *b = second;
	uint64_t a_lost_ns = a->fault.lost_ns + a->others_lost_ns;
	uint64_t b_lost_ns = b->fault.lost_ns + b->others_lost_ns;

	if (a->rank != b->rank)
		return a->rank < b->rank ? -1 : 1;
	if (!a->same_as_pid != !b->same_as_pid)
		return a->same_as_pid ? 1 : -1;
	if (a_lost_ns != b_lost_ns)
		return a_lost_ns > b_lost_ns ? -1 : 1;
	if (a->episode.is_unfelt != b->episode.is_unfelt)
		return a->episode.is_unfelt ? 1 : -1;
	return (a->episode.key > b->episode.key) - (a->episode.key < b->episode.key);
}

static void sort(struct hearing *hearing)
{
	if (hearing->count)
		qsort(hearing->findings, hearing->count, sizeof(*hearing->findings), by_rank);
}

/* At the edges of a fault the evidence is mixed, so a few of its waits get another story or none.
 */
static bool is_edge_of(const struct fault *edge, const struct fault *fault)
{
	bool is_near = edge->extent.start_ns + STUCK_NS >= fault->extent.start_ns &&
		       edge->extent.end_ns <= fault->extent.end_ns + STUCK_NS;
	bool is_vague = edge->why == WHY_UNKNOWN ||
			(edge->why == WHY_NEIGHBOUR && !edge->culprit.key) ||
			(edge->why == WHY_SLOWED && fault->why > WHY_OWN_LOAD);

	return edge->victim.key == fault->victim.key && is_near && fault->why != WHY_UNKNOWN &&
	       (!io_dev_key(edge->disk) || io_dev_equal(edge->disk, fault->disk)) &&
	       edge->lost_ns <= fault->lost_ns / (is_vague ? 1 : SLOW_FACTOR) &&
	       (is_vague || edge->why <= WHY_OWN_LOAD ||
		(edge->lost_ns < NOTABLE_WAIT_NS && !why_is_hardware(edge->why)));
}

static bool is_memory_shortage(const struct fault *fault)
{
	return fault->why == WHY_SWAP || fault->why == WHY_REFAULT ||
	       (fault->why == WHY_LIMIT && fault->root == WHERE_MEMORY);
}

/*
 * One shortage shows in several ways: as reclaim, as pages that come back, and as locks whose
 * holders wait for those. What a limit has evicted still comes back once it is lifted.
 */
static bool is_same_shortage(const struct fault *part, const struct fault *fault)
{
	bool is_near = part->extent.end_ns + STUCK_NS >= fault->extent.start_ns &&
		       part->extent.start_ns <= fault->extent.end_ns + STUCK_NS;

	return part->victim.key == fault->victim.key && is_near && fault->where == WHERE_MEMORY &&
	       is_memory_shortage(fault) && is_memory_shortage(part) &&
	       (!*part->cgroup || !strcmp(part->cgroup, fault->cgroup));
}

static void merge_all(struct hearing *hearing,
		      bool (*belongs)(const struct fault *, const struct fault *))
{
	sort(hearing);
	for (uint32_t i = 0; i < hearing->count; i++) {
		for (uint32_t j = hearing->count; --j > i;) {
			if (!belongs(&hearing->findings[j].fault, &hearing->findings[i].fault))
				continue;
			merge(&hearing->findings[i], &hearing->findings[j]);
			remove_finding(hearing, j);
		}
	}
}

/* Whether another finding, that will be told, says the same of that device. */
static bool is_told_by_other(const struct hearing *hearing,
			     const struct finding_of_episode *finding)
{
	for (const struct finding_of_episode *other = hearing->findings;
	     other < hearing->findings + hearing->count; other++) {
		if (other != finding && (other->is_notable || other < finding) &&
		    other->fault.why == finding->fault.why &&
		    io_dev_equal(other->fault.disk, finding->fault.disk))
			return true;
	}
	return false;
}

/* Where an application waits, it is not the kernel's threads that the user needs to hear of. */
static bool is_felt_by_application(const struct hearing *hearing, const struct fault *fault)
{
	for (uint32_t i = 0; i < hearing->count; i++) {
		const struct finding_of_episode *other = &hearing->findings[i];

		if ((other->is_notable || other->is_always_told) &&
		    party_is_application(&other->fault.victim) &&
		    (!io_dev_key(fault->disk) ||
		     ledger_devices_meet(hearing->ledger, other->fault.disk, fault->disk) ||
		     ledger_devices_meet(hearing->ledger, other->fault.via, fault->via)) &&
		    (other->fault.why == fault->why || !why_is_hardware(fault->why)))
			return true;
	}
	return false;
}

static bool is_worth_telling(const struct hearing *hearing,
			     const struct finding_of_episode *finding)
{
	const struct fault *fault = &finding->fault;

	if (!finding->is_notable &&
	    (!finding->is_always_told || is_told_by_other(hearing, finding)))
		return false;
	if (party_is_application(&fault->victim))
		return true;
	/* The queues are meant to hold the kernel's background work, and its threads sleep for much
	 * else. */
	if (!why_is_hardware(fault->why) && fault->count && !finding->episode.is_open &&
	    fault->where != WHERE_DEVICE && fault->where != WHERE_STACK)
		return false;
	return !is_felt_by_application(hearing, fault);
}

static bool has_finding(const struct hearing *hearing, struct io_dev dev, enum why why,
			const char *cgroup)
{
	for (uint32_t i = 0; i < hearing->count; i++) {
		const struct finding_of_episode *finding = &hearing->findings[i];

		if ((finding->is_notable || finding->is_always_told) &&
		    (finding->fault.why == why ||
		     (why == WHY_ERRORS && finding->fault.why >= WHY_NO_SPACE &&
		      finding->episode.error)) &&
		    ledger_devices_meet(hearing->ledger, finding->fault.dev, dev) &&
		    (!cgroup || !strcmp(cgroup, finding->fault.cgroup)))
			return true;
	}
	return false;
}

static struct episode episode_of_device(const struct hearing *hearing, enum where where,
					struct io_dev dev)
{
	const struct sink *sink = &hearing->ledger->sink;
	struct span span = { max_u64(hearing->ledger->interval_ns, sink->start_ns), sink->now_ns };

	return (struct episode){ .span = span,
				 .extent = span,
				 .op = IO_OTHER,
				 .via = dev,
				 .disk = dev,
				 .main = wait_segment_in(where, dev, 0) };
}

/* What a disk's own figures show is told even where no wait does. */
static void hear_disks(struct hearing *hearing)
{
	for (uint32_t i = 0; i < hearing->diagnosis->disk_count; i++) {
		const struct device_summary *disk = &hearing->diagnosis->disks[i];
		struct episode episode = episode_of_device(hearing, WHERE_DEVICE, disk->dev);

		if (disk->errors && !has_finding(hearing, disk->dev, WHY_ERRORS, NULL))
			hear(hearing, &episode);
		else if (disk->finding == FINDING_SLOW_MEMBER &&
			 !has_finding(hearing, disk->dev, WHY_SLOWED, NULL))
			hear(hearing, &episode);
		episode.span.start_ns = episode.span.end_ns;
		episode.is_open = true;
		if (disk->stuck_before && !has_finding(hearing, disk->dev, WHY_HUNG, NULL))
			hear(hearing, &episode);
	}
}

/* A limit can hold I/O that no event shows until it is let go. Its counters still tell. */
static void hear_limits(struct hearing *hearing)
{
	const struct ledger *ledger = hearing->ledger;

	for (uint32_t i = 0; i < ledger->cgroup_limits.count; i++) {
		const struct cgroup_limit *limit = &ledger->cgroup_limits.limits[i];
		struct episode episode = episode_of_device(hearing, WHERE_CGROUP, limit->dev);

		if (!cgroup_limit_was_reached(limit) ||
		    limit->last_held_ns + LASTING_NS < ledger->interval_ns ||
		    has_finding(hearing, limit->dev, WHY_LIMIT, limit->path))
			continue;
		party_set(&episode.victim, NULL, &limit->victim, false);
		snprintf(episode.victim.cgroup, sizeof(episode.victim.cgroup), "%s", limit->path);
		episode.disk = device_table_disk_of(&ledger->sink.info->devices, limit->dev);
		episode.op = limit_kind_op(limit->kind);
		episode.is_notable = true;
		hear(hearing, &episode);
	}
}

static bool is_a_culprit(const struct hearing *hearing, const struct party *party)
{
	for (uint32_t i = 0; i < hearing->count; i++) {
		const struct fault *fault = &hearing->findings[i].fault;

		if (party_is_application(&fault->victim) && fault->culprit.pid &&
		    fault->victim.pid != party->pid &&
		    (fault->culprit.pid == party->pid ||
		     (hearing->findings[i].episode.load.top.is_several &&
		      !strcmp(fault->culprit.comm, party->comm))))
			return true;
	}
	return false;
}

static uint32_t rank_of(const struct hearing *hearing, const struct finding_of_episode *finding)
{
	const struct fault *fault = &finding->fault;
	/* Whoever calls sync asks for everybody's writes, and so for the load. */
	bool made_load = fault->why == WHY_OWN_LOAD || finding->episode.reason == SLEEP_SYNC_ALL;
	bool is_broken = fault->why == WHY_ERRORS ||
			 (fault->action == ACTION_CHECK_HARDWARE && fault->why != WHY_SLOWED);
	bool is_beyond_block_layer =
		fault->why == WHY_UNKNOWN && finding->episode.main.reason == SLEEP_NETWORK;

	if (is_broken)
		return 0;
	if (!party_is_application(&fault->victim) && fault->count)
		return why_is_hardware(fault->why) ? 2 : 3;
	return made_load || is_beyond_block_layer || is_a_culprit(hearing, &fault->victim) ? 2 : 1;
}

static bool is_fellow_worker(const struct fault *a, const struct fault *b)
{
	return party_is_application(&a->victim) && a->count && b->count &&
	       a->victim.pid != b->victim.pid && !strcmp(a->victim.comm, b->victim.comm) &&
	       !strcmp(a->victim.title, b->victim.title) &&
	       !strcmp(a->victim.cgroup, b->victim.cgroup) && a->why == b->why &&
	       a->why != WHY_OWN_LOAD && a->action == b->action && a->is_open == b->is_open &&
	       a->culprit.key == b->culprit.key && !strcmp(a->cgroup, b->cgroup) &&
	       (a->where == b->where ||
		(where_is_at_disk(a->where) && where_is_at_disk(b->where))) &&
	       (a->where == WHERE_MEMORY || io_dev_equal(a->dev, b->dev));
}

/* The one that waited longest stands for all, and is ranked by what they lost together. */
static void group_workers(struct hearing *hearing)
{
	struct finding_of_episode *end = hearing->findings + hearing->count;

	for (struct finding_of_episode *finding = hearing->findings; finding < end; finding++) {
		struct finding_of_episode *first = finding;

		for (struct finding_of_episode *other = hearing->findings; other < end; other++) {
			if (other->rank == finding->rank &&
			    is_fellow_worker(&finding->fault, &other->fault) &&
			    span_length_ns(other->fault.longest) + (other < first) >
				    span_length_ns(first->fault.longest))
				first = other;
		}
		if (first == finding)
			continue;
		finding->same_as_pid = first->fault.victim.pid;
		first->others++;
		first->others_lost_ns += finding->fault.lost_ns;
	}
}

/* It would be told to speed up what it is elsewhere told to hold back, or the reverse. */
static void drop_contrary_advice(struct hearing *hearing)
{
	for (uint32_t i = 0; i < hearing->count; i++) {
		struct finding_of_episode *later = &hearing->findings[i];

		for (uint32_t j = 0; j < i; j++) {
			const struct fault *a = &hearing->findings[j].fault, *b = &later->fault;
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

static void write_text(struct fault *fault, const struct finding_of_episode *finding,
		       const struct device_table *devices)
{
	struct prose end = { "" };

	if (finding->same_as_pid) {
		prose_add(&fault->text,
			  "%s (pid %" PRIu32 ") waited up to %s, as pid %" PRIu32 " did.",
			  name_words(party_name(&fault->victim)).text, fault->victim.pid,
			  duration_words(span_length_ns(fault->longest)).text,
			  finding->same_as_pid);
		return;
	}
	if (finding->others)
		prose_add(&end, " Beside pid %" PRIu32 ", %s more of that name lost %s.",
			  fault->victim.pid, count_words(finding->others).text,
			  duration_words(finding->others_lost_ns).text);
	prose_add(&end, "%s", finding->advice.text);
	fault_write_text(fault, &finding->episode, devices, finding->evidence.text, end.text);
}

static void pronounce(struct hearing *hearing)
{
	const struct sink *sink = &hearing->ledger->sink;
	struct diagnosis *diagnosis = hearing->diagnosis;
	uint32_t count = (uint32_t)min_u64(hearing->count, FAULTS_MAX);

	diagnosis->faults = alloc_zeroed(count + 1, sizeof(*diagnosis->faults), sink->err);
	for (; diagnosis->faults && diagnosis->count < count; diagnosis->count++) {
		const struct finding_of_episode *finding = &hearing->findings[diagnosis->count];
		struct fault *fault = &diagnosis->faults[diagnosis->count];

		*fault = finding->fault;
		if (io_dev_key(fault->dev) || fault->why == WHY_HUNG)
			device_table_shown_name(&sink->info->devices, fault->dev, fault->device);
		write_text(fault, finding, &sink->info->devices);
	}
}

static bool explains_flat_rate(const struct fault *fault)
{
	return why_is_hardware(fault->why) || fault->action == ACTION_RESCHEDULE;
}

static bool is_held(const struct diagnosis *diagnosis, struct io_dev disk)
{
	for (uint32_t i = 0; i < diagnosis->count; i++) {
		if (diagnosis->faults[i].action == ACTION_PROVISION_MORE &&
		    io_dev_equal(diagnosis->faults[i].disk, disk))
			return true;
	}
	return false;
}

static void drop_ceilings(struct device_summary *disk)
{
	memset(disk->ceilings, 0, sizeof(disk->ceilings));
	if (disk->finding == FINDING_CEILING)
		disk->finding = disk->stalls.count ? FINDING_STALLS : FINDING_SLOW;
}

/* A disk whose waits are told is not healthy, whatever its own figures are. */
static void correct_findings(struct diagnosis *diagnosis)
{
	for (struct device_summary *disk = diagnosis->disks;
	     disk < diagnosis->disks + diagnosis->disk_count; disk++) {
		for (uint32_t i = 0; i < diagnosis->count; i++) {
			const struct fault *fault = &diagnosis->faults[i];

			if (io_dev_equal(fault->disk, disk->dev) && explains_flat_rate(fault) &&
			    !is_held(diagnosis, disk->dev))
				drop_ceilings(disk);
			if (disk->finding == FINDING_HEALTHY && where_is_at_disk(fault->where) &&
			    io_dev_equal(fault->dev, disk->dev))
				disk->finding = FINDING_SLOW;
		}
	}
}

void judge(struct ledger *ledger, const struct io_audit *audit, struct diagnosis *diagnosis)
{
	struct hearing hearing = { .ledger = ledger, .audit = audit, .diagnosis = diagnosis };
	const struct episodes *lists[] = { &ledger->episodes, &ledger->open_episodes };

	*diagnosis = (struct diagnosis){
		.storm_ns =
			ledger->storm_ns +
			(ledger->storm_since_ns ? ledger->sink.now_ns - ledger->storm_since_ns : 0)
	};
	judge_disks(ledger, audit, diagnosis);
	time_lost_summarize(&ledger->time_lost, &ledger->open_time_lost, &diagnosis->time_lost,
			    ledger->sink.err);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (uint32_t j = 0; j < lists[i]->count; j++)
			hear(&hearing, &lists[i]->list[j]);
	}
	merge_all(&hearing, is_same_story);
	merge_all(&hearing, is_same_shortage);
	merge_all(&hearing, is_edge_of);
	hear_disks(&hearing);
	hear_limits(&hearing);
	for (uint32_t i = hearing.count; i--;) {
		if (!is_worth_telling(&hearing, &hearing.findings[i]))
			remove_finding(&hearing, i);
	}
	for (uint32_t i = 0; i < hearing.count; i++)
		hearing.findings[i].rank = rank_of(&hearing, &hearing.findings[i]);
	group_workers(&hearing);
	sort(&hearing);
	drop_contrary_advice(&hearing);
	pronounce(&hearing);
	correct_findings(diagnosis);
	free(hearing.findings);
	ledger_forget_open(ledger);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	for (uint32_t i = 0; i < diagnosis->disk_count; i++)
		device_summary_free(&diagnosis->disks[i]);
	free(diagnosis->disks);
	free(diagnosis->faults);
	free(diagnosis->time_lost.list);
	*diagnosis = (struct diagnosis){ 0 };
}
