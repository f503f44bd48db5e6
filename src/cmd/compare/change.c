/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/compare/change.h"

#include <math.h>

/* In standard errors: how sure one must be of a change, and of there being none. */
#define ERRORS_FOR_CHANGE 3.0
#define ERRORS_FOR_SAME 2.0
#define ERRORS_FOR_WIDESPREAD 2.0
/* A factor this large is a change even if it comes from one stretch of a run. */
#define GROSS_FACTOR 3.0
/* Jitter is allowed for in latencies of up to this many times as much. */
#define QUICK_JITTERS 5

static const struct rule {
	uint32_t permille;
	uint32_t neighbours[2];
	uint64_t least_count; /* of requests in each run */
	double noticed;	      /* a smaller factor is never a change */
	double ruled_out;     /* "same" means that it is less than this */
	uint64_t jitter_ns;   /* the CPU on which a request ends can make this much difference */
} rules[PERCENTILES] = {
	[PERCENTILE_MEDIAN] = { 500, { 400, 600 }, 20, 1.14, 1.2, 4 * NS_PER_US },
	[PERCENTILE_TAIL] = { 990, { 980, 995 }, 100, 1.35, 1.5, 20 * NS_PER_US },
};

struct runs {
	const struct batches *before, *after;
	uint64_t resolution_ns;
};

/* Logarithms of the factor by which a percentile grew. */
struct growth {
	double least, value, most;
};

/* How far apart two latencies may be, as a logarithm, given that each was rounded. */
static double distance(const struct runs *runs, uint64_t low_ns, uint64_t high_ns)
{
	double step_ns = (double)max_u64(runs->resolution_ns, 1);

	return log1p(((double)sub_or_zero(high_ns, low_ns) + step_ns / 2) /
		     fmax((double)low_ns, step_ns / 2));
}

static struct growth growth_of(const struct runs *runs, uint32_t permille, double errors)
{
	struct estimate before = batches_estimate(runs->before, permille, errors);
	struct estimate after = batches_estimate(runs->after, permille, errors);
	double floor_ns = (double)max_u64(runs->resolution_ns, 1);
	double value =
		log(fmax((double)after.value, floor_ns) / fmax((double)before.value, floor_ns));

	return (struct growth){
		.least = value - hypot(distance(runs, after.low, after.value),
				       distance(runs, before.value, before.high)),
		.value = value,
		.most = value + hypot(distance(runs, after.value, after.high),
				      distance(runs, before.low, before.value)),
	};
}

static bool is_same(const struct runs *runs, const struct rule *rule, uint32_t permille)
{
	struct growth growth = growth_of(runs, permille, ERRORS_FOR_SAME);

	return fabs(growth.value) < log(rule->noticed) && growth.least > -log(rule->ruled_out) &&
	       growth.most < log(rule->ruled_out);
}

/* A tail that one bad stretch of a run has made may well be absent from the next run. */
static bool is_widespread(const struct runs *runs, uint32_t permille)
{
	uint64_t between_ns =
		(uint64_t)sqrt((double)histogram_permille(&runs->before->all, permille) *
			       (double)histogram_permille(&runs->after->all, permille));
	struct share before = batches_share_up_to(runs->before, between_ns);
	struct share after = batches_share_up_to(runs->after, between_ns);

	return fabs(after.value - before.value) >
	       ERRORS_FOR_WIDESPREAD * hypot(before.error, after.error);
}

static bool is_within_jitter(const struct runs *runs, const struct rule *rule)
{
	uint64_t before_ns = histogram_permille(&runs->before->all, rule->permille);
	uint64_t after_ns = histogram_permille(&runs->after->all, rule->permille);

	return max_u64(before_ns, after_ns) - min_u64(before_ns, after_ns) + runs->resolution_ns <
		       rule->jitter_ns &&
	       min_u64(before_ns, after_ns) < QUICK_JITTERS * rule->jitter_ns;
}

static enum change judge(const struct runs *runs, const struct rule *rule)
{
	uint64_t count = min_u64(runs->before->all.count, runs->after->all.count);
	struct growth growth;

	if (count < rule->least_count)
		return CHANGE_TOO_LITTLE_DATA;
	if (is_within_jitter(runs, rule))
		return CHANGE_SAME;
	growth = growth_of(runs, rule->permille, ERRORS_FOR_CHANGE);
	if (fabs(growth.value) >= log(rule->noticed) && (growth.least > 0 || growth.most < 0) &&
	    (fabs(growth.value) >= log(GROSS_FACTOR) || is_widespread(runs, rule->permille)))
		return growth.value > 0 ? CHANGE_WORSE : CHANGE_BETTER;
	/* On the edge between quick and slow requests a percentile jumps; its neighbours do not. */
	if (is_same(runs, rule, rule->permille) ||
	    (is_same(runs, rule, rule->neighbours[0]) && is_same(runs, rule, rule->neighbours[1])))
		return CHANGE_SAME;
	return CHANGE_TOO_LITTLE_DATA;
}

struct percentile_change change_judge(const struct batches *before, const struct batches *after,
				      enum percentile percentile, uint64_t resolution_ns)
{
	const struct rule *rule = &rules[percentile];

	return (struct percentile_change){
		.change = judge(&(struct runs){ before, after, resolution_ns }, rule),
		.permille = rule->permille,
		.before_ns = histogram_permille(&before->all, rule->permille),
		.after_ns = histogram_permille(&after->all, rule->permille),
	};
}

const char *change_name(enum change change)
{
	static const char *const names[] = {
		[CHANGE_SAME] = "same",
		[CHANGE_TOO_LITTLE_DATA] = "too_little_data",
		[CHANGE_BETTER] = "better",
		[CHANGE_WORSE] = "worse",
	};

	return names[change];
}
