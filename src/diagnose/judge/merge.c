/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes one fault of the episodes that are one to their victim. */
#include <string.h>

#include "diagnose/judge/candidates.h"
#include "diagnose/thresholds.h"

/* A volume's limit is the same whether or not another process stood out in the load. */
static bool has_same_culprit(const struct fault *a, const struct fault *b)
{
	return (a->culprit.key == b->culprit.key && !strcmp(a->cgroup, b->cgroup)) ||
	       (a->action == ACTION_PROVISION_MORE && b->action == ACTION_PROVISION_MORE &&
		(!a->culprit.key || !b->culprit.key));
}

static bool is_same_fault(const struct fault *a, const struct fault *b)
{
	return a->victim.key == b->victim.key && a->why == b->why && has_same_culprit(a, b) &&
	       (io_dev_equal(a->dev, b->dev) || io_dev_equal(a->disk, b->disk) ||
		(a->action == ACTION_RESCHEDULE && io_dev_equal(a->via, b->via))) &&
	       (a->why != WHY_UNKNOWN || a->where == b->where ||
		(where_is_at_disk(a->where) && where_is_at_disk(b->where)));
}

static bool is_load(enum why why)
{
	return why == WHY_NEIGHBOUR || why == WHY_OWN_LOAD;
}

static bool names_no_cause(const struct fault *fault)
{
	return fault->why == WHY_UNKNOWN || (fault->why == WHY_NEIGHBOUR && !fault->culprit.key);
}

/* At the edges of a fault the evidence is mixed, so a few of its waits get another explanation or
 * none.
 */
static bool is_edge_of(const struct fault *edge, const struct fault *fault)
{
	bool is_near = edge->extent.start_ns + STUCK_NS >= fault->extent.start_ns &&
		       edge->extent.end_ns <= fault->extent.end_ns + STUCK_NS;
	bool is_vague = names_no_cause(edge) || (edge->why == WHY_SLOWED && !is_load(fault->why));

	return edge->victim.key == fault->victim.key && is_near && fault->why != WHY_UNKNOWN &&
	       (!io_dev_key(edge->disk) || io_dev_equal(edge->disk, fault->disk)) &&
	       edge->lost_ns <= fault->lost_ns / (is_vague ? 1 : SLOW_FACTOR) &&
	       (is_vague || is_load(edge->why) ||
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

/* The words stay those of "into", which has lost more. */
static void merge(struct candidate *into, const struct candidate *from)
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

static void merge_all(struct candidates *all,
		      bool (*belongs)(const struct fault *, const struct fault *))
{
	candidates_sort(all);
	for (uint32_t i = 0; i < all->count; i++) {
		for (uint32_t j = all->count; --j > i;) {
			if (!belongs(&all->list[j].fault, &all->list[i].fault))
				continue;
			merge(&all->list[i], &all->list[j]);
			candidates_remove(all, j);
		}
	}
}

/* Whatever its share, a start that the trace did not show is no fault of its own. */
static bool is_shed_start_of(const struct candidate *start, const struct candidate *rest)
{
	const struct fault *a = &start->fault, *b = &rest->fault;

	return start->episode.lacks_detail && names_no_cause(a) && rest->is_notable &&
	       !names_no_cause(b) && a->victim.key == b->victim.key &&
	       (!io_dev_key(a->disk) || io_dev_equal(a->disk, b->disk)) &&
	       a->extent.start_ns <= b->extent.end_ns &&
	       b->extent.start_ns <= a->extent.end_ns + WINDOW_NS;
}

static void merge_shed_starts(struct candidates *all)
{
	for (uint32_t i = all->count; i--;) {
		for (uint32_t j = 0; j < all->count; j++) {
			if (!is_shed_start_of(&all->list[i], &all->list[j]))
				continue;
			merge(&all->list[j], &all->list[i]);
			candidates_remove(all, i);
			break;
		}
	}
}

void candidates_merge(struct candidates *all)
{
	merge_all(all, is_same_fault);
	merge_all(all, is_same_shortage);
	merge_all(all, is_edge_of);
	merge_shed_starts(all);
}
