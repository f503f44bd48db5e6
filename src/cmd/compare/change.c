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
/* With fewer latencies than this in each run, under ten lie beyond the p99. */
#define THIN_TAIL_COUNT 1000
/* The middle is the geometric mean of the percentiles from p10 to p90. */
#define MIDDLE_FROM_PERMILLE 100
#define MIDDLE_STEP_PERMILLE 5
/* Below this, a median is mostly the CPU's time. It must then move by this part of the mean. */
#define QUICK_MEDIAN_NS (100 * NS_PER_US)
#define FELT_PART_OF_MEAN 0.1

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

/* As a logarithm. Unlike the median, it does not jump where latencies come in steps. */
static double middle_of(const struct histogram *histogram, uint64_t floor_ns)
{
	double sum = 0, count = 0;

	for (uint32_t permille = MIDDLE_FROM_PERMILLE; permille <= 1000 - MIDDLE_FROM_PERMILLE;
	     permille += MIDDLE_STEP_PERMILLE, count++)
		sum += log((double)max_u64(histogram_permille(histogram, permille), floor_ns));
	return sum / count;
}

/* The square of its standard error, from its spread over the full batches. */
static double middle_variance(const struct batches *run, uint64_t floor_ns)
{
	double count = run->current, sum = 0, squares = 0;

	for (uint32_t i = 0; i < run->current; i++) {
		double middle = middle_of(&run->batch[i], floor_ns);

		sum += middle;
		squares += middle * middle;
	}
	return fmax(squares - sum * sum / count, 0) / (count - 1) / count;
}

static struct growth growth_of_middle(const struct runs *runs, double errors)
{
	uint64_t floor_ns = max_u64(runs->resolution_ns, 1);
	double before = middle_of(&runs->before->all, floor_ns);
	double after = middle_of(&runs->after->all, floor_ns);
	double margin = errors * sqrt(middle_variance(runs->before, floor_ns) +
				      middle_variance(runs->after, floor_ns)) +
			log1p((double)floor_ns / exp(fmin(before, after)));

	return (struct growth){ after - before - margin, after - before, after - before + margin };
}

static bool has_moved(struct growth growth, const struct rule *rule)
{
	return fabs(growth.value) >= log(rule->noticed) && (growth.least > 0 || growth.most < 0);
}

static bool has_stayed(struct growth growth, const struct rule *rule)
{
	return fabs(growth.value) < log(rule->noticed) && growth.least > -log(rule->ruled_out) &&
	       growth.most < log(rule->ruled_out);
}

static bool is_same(const struct runs *runs, const struct rule *rule, uint32_t permille)
{
	return has_stayed(growth_of(runs, permille, ERRORS_FOR_SAME), rule);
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

/* It leaves out the slowest few. */
static double mean_ns(const struct histogram *histogram)
{
	double sum = 0, count = 0;

	for (uint32_t permille = MIDDLE_STEP_PERMILLE; permille < 1000;
	     permille += MIDDLE_STEP_PERMILLE, count++)
		sum += (double)histogram_permille(histogram, permille);
	return sum / count;
}

static bool is_lost_in_mean(const struct runs *runs)
{
	uint64_t before_ns = histogram_permille(&runs->before->all, 500);
	uint64_t after_ns = histogram_permille(&runs->after->all, 500);
	uint64_t moved_ns = max_u64(before_ns, after_ns) - min_u64(before_ns, after_ns);

	return min_u64(before_ns, after_ns) < QUICK_MEDIAN_NS &&
	       (double)(moved_ns + runs->resolution_ns) <
		       FELT_PART_OF_MEAN *
			       fmin(mean_ns(&runs->before->all), mean_ns(&runs->after->all));
}

static enum change judge(const struct runs *runs, const struct rule *rule)
{
	uint64_t count = min_u64(runs->before->all.count, runs->after->all.count);
	bool is_median = rule == &rules[PERCENTILE_MEDIAN];
	struct growth growth, middle;

	if (count < rule->least_count)
		return CHANGE_TOO_LITTLE_DATA;
	if (is_within_jitter(runs, rule) || (is_median && is_lost_in_mean(runs)))
		return CHANGE_SAME;
	growth = growth_of(runs, rule->permille, ERRORS_FOR_CHANGE);
	if (has_moved(growth, rule) &&
	    (fabs(growth.value) >= log(GROSS_FACTOR) || is_widespread(runs, rule->permille)))
		return growth.value > 0 ? CHANGE_WORSE : CHANGE_BETTER;
	/* On the edge between quick and slow requests a percentile jumps; its neighbours do not. */
	if (is_same(runs, rule, rule->permille) ||
	    (is_same(runs, rule, rule->neighbours[0]) && is_same(runs, rule, rule->neighbours[1])))
		return CHANGE_SAME;
	if (!is_median)
		return CHANGE_TOO_LITTLE_DATA;
	middle = growth_of_middle(runs, ERRORS_FOR_CHANGE);
	if (has_moved(middle, rule) && fabs(growth.value) >= log(rule->noticed) &&
	    (middle.value > 0) == (growth.value > 0))
		return growth.value > 0 ? CHANGE_WORSE : CHANGE_BETTER;
	return has_stayed(growth_of_middle(runs, ERRORS_FOR_SAME), rule) &&
			       !has_moved(growth_of(runs, rule->permille, ERRORS_FOR_SAME), rule) ?
		       CHANGE_SAME :
		       CHANGE_TOO_LITTLE_DATA;
}

/* A run of half a minute seldom pins its p99 down. Waiting for that would leave most in doubt. */
static bool tail_shows_no_change(const struct runs *runs)
{
	static const uint32_t permilles[] = { 900, 950, 970, 980, 990 };
	const struct rule *rule = &rules[PERCENTILE_TAIL];
	struct growth p98, p99;
	double least;

	if (min_u64(runs->before->all.count, runs->after->all.count) < rule->least_count)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(permilles); i++) {
		if (has_moved(growth_of(runs, permilles[i], ERRORS_FOR_CHANGE), rule))
			return false;
	}
	p98 = growth_of(runs, rule->neighbours[0], ERRORS_FOR_SAME);
	p99 = growth_of(runs, rule->permille, ERRORS_FOR_SAME);
	/* Where both seem to have moved, weaker evidence is enough for doubt. */
	least = fmin(fabs(p98.value), fabs(p99.value));
	return least < log(rule->noticed) ||
	       (least < log(GROSS_FACTOR) && !has_moved(p98, rule) && !has_moved(p99, rule));
}

struct percentile_change change_judge(const struct batches *before, const struct batches *after,
				      enum percentile percentile, uint64_t resolution_ns)
{
	const struct rule *rule = &rules[percentile];
	const struct runs runs = { before, after, resolution_ns };
	enum change change = judge(&runs, rule);
	bool is_tail = percentile == PERCENTILE_TAIL;

	return (struct percentile_change){
		.change = change,
		.leaves_doubt = change == CHANGE_TOO_LITTLE_DATA &&
				!(is_tail && tail_shows_no_change(&runs)),
		.is_thin =
			is_tail && min_u64(before->all.count, after->all.count) < THIN_TAIL_COUNT,
		.permille = rule->permille,
		.before_ns = histogram_permille(&before->all, rule->permille),
		.after_ns = histogram_permille(&after->all, rule->permille),
	};
}

static void add_movement(struct movement *into, struct movement found)
{
	if (found.change > into->change ||
	    (found.change == into->change && found.moved_ns > into->moved_ns))
		*into = found;
}

void findings_add(struct findings *findings, const struct percentile_change *found)
{
	uint64_t moved_ns = max_u64(found->before_ns, found->after_ns) -
			    min_u64(found->before_ns, found->after_ns);

	if (found->change != CHANGE_TOO_LITTLE_DATA || found->leaves_doubt)
		add_movement(found->is_thin ? &findings->thin : &findings->firm,
			     (struct movement){ found->change, moved_ns });
}

void findings_merge(struct findings *into, const struct findings *from)
{
	add_movement(&into->firm, from->firm);
	add_movement(&into->thin, from->thin);
}

/* A few latencies that rose do not outweigh many that fell by more. */
enum change findings_verdict(const struct findings *findings)
{
	if (findings->firm.change == CHANGE_BETTER &&
	    findings->firm.moved_ns >= findings->thin.moved_ns)
		return CHANGE_BETTER;
	return change_of_both(findings->firm.change, findings->thin.change);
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
