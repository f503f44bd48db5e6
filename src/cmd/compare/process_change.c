/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/compare/process_change.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diagnose/thresholds.h"

#define MAIN_SHARE 0.1 /* of a process's waiting */
/* A process is not the same if a kind of wait moved by this much in its share, or in its mean. */
#define MIX_DIFFERENCE 0.25
#define MEAN_FACTOR 2

/* What decides which waits a run shows, and under which heading. */
#define WAIT_FEATURES (TRACE_SLEEPS | TRACE_SYNCS | TRACE_DIRTY_PAUSES)

static uint32_t wait_features(const struct side *side)
{
	const struct report_summary *summary = &side->report.summary;
	bool is_stormy = 2 * summary->diagnosis.storm_ns > summary->duration_ns;

	return summary->measured & WAIT_FEATURES & ~(is_stormy ? (uint32_t)TRACE_SLEEPS : 0);
}

static double share_of(const struct named_waits *named, enum waited_for what)
{
	return ratio_value((struct ratio){ named->total_ns[what], named_waits_total_ns(named) });
}

static double mean_ns(const struct named_waits *named, enum waited_for what)
{
	return ratio_value((struct ratio){ named->total_ns[what], named->of[what].all.count });
}

/* More waits of the same length, or a few very long ones, move no percentile. */
static bool differs_otherwise(const struct process_change *process, enum waited_for what)
{
	return fabs(share_of(process->before, what) - share_of(process->after, what)) >=
		       MIX_DIFFERENCE ||
	       fabs(log(mean_ns(process->after, what) / mean_ns(process->before, what))) >=
		       log(MEAN_FACTOR);
}

static enum change judge_percentiles(struct process_change *process, enum waited_for what,
				     uint64_t resolution_ns)
{
	struct percentile_change *found = process->of[what];
	struct findings findings = { 0 };

	process->is_judged[what] = true;
	for (enum percentile i = 0; i < PERCENTILES; i++) {
		found[i] = change_judge(&process->before->of[what], &process->after->of[what], i,
					resolution_ns);
		findings_add(&findings, &found[i]);
	}
	/* Where the two disagree, it feels their sum. */
	if (found[0].change >= CHANGE_BETTER && found[1].change >= CHANGE_BETTER &&
	    found[0].change != found[1].change)
		return mean_ns(process->after, what) > mean_ns(process->before, what) ?
			       CHANGE_WORSE :
			       CHANGE_BETTER;
	if (findings_verdict(&findings) == CHANGE_SAME && differs_otherwise(process, what))
		return CHANGE_TOO_LITTLE_DATA;
	return findings_verdict(&findings);
}

static bool only_one_has_other_waits(const struct named_waits *one, const struct named_waits *other)
{
	uint64_t ns = one->total_ns[WAITED_FOR_OTHER];

	return ns >= NOTABLE_LOST_NS && ns / SLOWED_FACTOR >= other->total_ns[WAITED_FOR_OTHER] &&
	       share_of(one, WAITED_FOR_OTHER) >=
		       MIX_DIFFERENCE + share_of(other, WAITED_FOR_OTHER);
}

static bool only_one_stalled(const struct named_waits *one, const struct named_waits *other)
{
	uint64_t ns = named_waits_max_ns(one);

	return ns >= STUCK_NS && ns / SLOWED_FACTOR >= named_waits_max_ns(other);
}

/* What only one run had says more than the percentiles, but hides no worsening. */
static void consider(struct process_change *process, enum process_ground ground,
		     bool (*has_only)(const struct named_waits *, const struct named_waits *))
{
	enum change change = CHANGE_SAME;

	if (has_only(process->after, process->before))
		change = CHANGE_WORSE;
	else if (has_only(process->before, process->after))
		change = CHANGE_BETTER;
	if (change != CHANGE_SAME && change >= process->change) {
		process->change = change;
		process->ground = ground;
	}
}

static void judge_process(struct process_change *process, uint64_t resolution_ns, bool is_alike)
{
	const struct named_waits *before = process->before, *after = process->after;
	double gained_ns = 0, lost_ns = 0;

	process->change = CHANGE_SAME;
	for (enum waited_for what = 0; what < WAITED_FOR_COUNT; what++) {
		uint64_t count = min_u64(before->of[what].all.count, after->of[what].all.count);
		double moved_ns =
			(double)count * fabs(mean_ns(after, what) - mean_ns(before, what));
		enum change change = CHANGE_TOO_LITTLE_DATA;

		if (fmax(share_of(before, what), share_of(after, what)) < MAIN_SHARE)
			continue;
		if (count && (is_alike || what == WAITED_FOR_READ))
			change = judge_percentiles(process, what, resolution_ns);
		gained_ns += change == CHANGE_BETTER ? moved_ns : 0;
		lost_ns += change == CHANGE_WORSE ? moved_ns : 0;
		process->change = change_of_both(process->change, change);
	}
	if (gained_ns > lost_ns)
		process->change = CHANGE_BETTER;
	if (!is_alike)
		return;
	consider(process, GROUND_LONGEST, only_one_stalled);
	consider(process, GROUND_OTHER_WAITS, only_one_has_other_waits);
}

static uint64_t total_ns(const struct process_change *process)
{
	return (process->before ? named_waits_total_ns(process->before) : 0) +
	       (process->after ? named_waits_total_ns(process->after) : 0);
}

static int by_interest(const void *first, const void *second)
{
	const struct process_change *a = first, *b = second;
	enum change news_a = a->change >= CHANGE_BETTER ? a->change : CHANGE_SAME;
	enum change news_b = b->change >= CHANGE_BETTER ? b->change : CHANGE_SAME;

	if (news_a != news_b)
		return news_a > news_b ? -1 : 1;
	if (total_ns(a) != total_ns(b))
		return total_ns(a) > total_ns(b) ? -1 : 1;
	return memcmp(a->name, b->name, sizeof(*a->name));
}

void process_changes_judge(struct process_changes *changes, const struct side *before,
			   const struct side *after)
{
	const struct side *sides[] = { before, after };
	bool is_alike = wait_features(before) == wait_features(after);
	/* A wait that is timed by its sleep also has the time until the thread runs again. */
	uint64_t resolution_ns = max_u64(
		max_u64(side_resolution_ns(before), side_resolution_ns(after)),
		(wait_features(before) ^ wait_features(after)) & TRACE_SLEEPS ? WAIT_LEAST_NS : 0);

	for (size_t s = 0; s < ARRAY_SIZE(sides); s++) {
		for (uint32_t i = 0; i < sides[s]->waits.names.count; i++) {
			const struct named_waits *named = hitters_at(&sides[s]->waits.names, i);
			struct process_change process = {
				.name = &named->name,
				.before = process_waits_find(&before->waits, &named->name),
				.after = process_waits_find(&after->waits, &named->name),
				.change = CHANGE_TOO_LITTLE_DATA,
			};

			if (s && process.before)
				continue;
			if (process.before && process.after)
				judge_process(&process, resolution_ns, is_alike);
			changes->list[changes->count++] = process;
		}
	}
	qsort(changes->list, changes->count, sizeof(*changes->list), by_interest);
}
