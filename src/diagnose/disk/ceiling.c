/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/disk/ceiling.h"

#include <math.h>

#include "diagnose/thresholds.h"

/* Shares of the backlog's time: at a ceiling, at a second one of the other kind, and above. */
#define LEAST_SHARE (1.0 / 3)
#define LEAST_SECOND_SHARE 0.2
#define MOST_ABOVE 0.2
/* A rate this close to one that the device kept without a backlog is the load's own. */
#define SAME_RATE 0.03
/* The least that a ceiling rests on. */
#define LEAST_INTERVALS 2
#define LEAST_REQUESTS 50
/* In a step down, both rates fall by this factor from the median of the five seconds before. */
#define STEP_FACTOR 1.5

/* Of the intervals from "first" on, those that were held within FLAT_BAND of "centre". */
struct band {
	uint32_t first;
	enum measure measure;
	double centre;
	struct interval sum;
	uint32_t count;
	double share, share_above; /* of the time of all intervals from "first" on */
};

const char *ceiling_kind_name(enum ceiling_kind kind)
{
	static const char *const names[] = { "none", "iops", "bandwidth", "either" };

	return names[kind];
}

void prose_add_rate(struct prose *prose, const struct ceiling *ceiling)
{
	struct words iops = rate_words(ceiling->iops), bytes = size_words(ceiling->bytes_per_s);

	if (ceiling->kind == CEILING_IOPS)
		prose_add(prose, "%s IOPS", iops.text);
	else if (ceiling->kind == CEILING_BANDWIDTH)
		prose_add(prose, "%s/s", bytes.text);
	else
		prose_add(prose, "%s IOPS or %s/s", iops.text, bytes.text);
}

void prose_add_step_down(struct prose *prose, const struct ceiling *ceiling)
{
	if (ceiling->before_iops > 0)
		prose_add(
			prose,
			" That was a step down from %s IOPS and %s/s, as when burst credits run out.",
			rate_words(ceiling->before_iops).text,
			size_words(ceiling->before_bytes_per_s).text);
}

static bool is_near(double rate, double centre, double tolerance)
{
	return fabs(rate - centre) <= tolerance * centre;
}

static bool is_in_band(const struct band *band, const struct backlog_interval *kept)
{
	return kept->held[band->measure] &&
	       is_near(interval_rate(&kept->interval, band->measure), band->centre, FLAT_BAND);
}

static struct band band_around(const struct backlog *backlog, uint32_t first, enum measure measure,
			       double centre)
{
	struct band band = { .first = first, .measure = measure, .centre = centre };
	uint64_t all_ns = 0, above_ns = 0;

	for (uint32_t i = first; i < backlog->count; i++) {
		const struct interval *interval = &backlog->kept[i].interval;

		all_ns += interval->length_ns;
		if (is_in_band(&band, &backlog->kept[i])) {
			interval_add(&band.sum, interval);
			band.count++;
		} else if (interval_rate(interval, measure) > centre) {
			above_ns += interval->length_ns;
		}
	}
	band.share = (double)band.sum.length_ns / (double)all_ns;
	band.share_above = (double)above_ns / (double)all_ns;
	return band;
}

/* The band that covers the most time, among those that are rarely exceeded. */
static struct band best_band(const struct backlog *backlog, uint32_t first, enum measure measure)
{
	struct band best = { 0 };

	for (uint32_t i = first; i < backlog->count; i++) {
		struct band band = band_around(backlog, first, measure,
					       interval_rate(&backlog->kept[i].interval, measure));

		if (band.count)
			band = band_around(backlog, first, measure,
					   interval_rate(&band.sum, measure));
		if (band.share_above <= MOST_ABOVE && band.share > best.share)
			best = band;
	}
	return best;
}

/*
 * How far the band's intervals lie from their common rate, on average, as a fraction of it.
 * One that was not held in this measure is as far off as if it had done nothing.
 */
static double scatter_of(const struct backlog *backlog, const struct band *band,
			 enum measure measure)
{
	double rate = interval_rate(&band->sum, measure), distance = 0;

	for (uint32_t i = band->first; i < backlog->count; i++) {
		const struct backlog_interval *kept = &backlog->kept[i];

		if (is_in_band(band, kept))
			distance +=
				kept->held[measure] ?
					fabs(interval_rate(&kept->interval, measure) / rate - 1) :
					1;
	}
	return distance / band->count;
}

static bool is_as_steady(const struct backlog *backlog, const struct band *band,
			 enum measure measure)
{
	enum measure other = measure == BY_BYTES ? BY_REQUESTS : BY_BYTES;

	return scatter_of(backlog, band, measure) <= 2 * scatter_of(backlog, band, other) + 0.01;
}

static bool could_be_limit(const struct backlog *backlog, const struct band *band,
			   enum measure measure)
{
	return is_as_steady(backlog, band, measure) &&
	       throughput_fits(&backlog->throughput, measure,
			       (1 + FLAT_BAND) * interval_rate(&band->sum, measure));
}

/* Whether the band held at a mean number of waiting requests, and also at twice that. */
static bool depth_changed(const struct backlog *backlog, const struct band *band)
{
	double least = INFINITY, most = 0;

	for (uint32_t i = band->first; i < backlog->count; i++) {
		const struct backlog_interval *kept = &backlog->kept[i];
		double depth = (double)kept->total_ns / (double)kept->interval.length_ns;

		least = is_in_band(band, kept) ? fmin(least, depth) : least;
		most = is_in_band(band, kept) ? fmax(most, depth) : most;
	}
	return most >= 2 * least;
}

/* If the rate was the same with nothing waiting, the device only became slower. */
static bool is_offered_rate(const struct interval *quiet, const struct interval *held)
{
	return quiet->length_ns >= LASTING_NS &&
	       is_near(interval_rate(quiet, BY_REQUESTS), interval_rate(held, BY_REQUESTS),
		       SAME_RATE) &&
	       is_near(interval_rate(quiet, BY_BYTES), interval_rate(held, BY_BYTES), SAME_RATE);
}

static struct ceiling ceiling_of(const struct backlog *backlog, const struct band *band,
				 double least_share)
{
	struct ceiling ceiling = { .kind = CEILING_NONE };
	bool by_requests, by_bytes;

	if (band->count < LEAST_INTERVALS || band->sum.work.amount[BY_REQUESTS] < LEAST_REQUESTS ||
	    band->share < least_share || is_offered_rate(&backlog->quiet, &band->sum))
		return ceiling;
	ceiling.iops = interval_rate(&band->sum, BY_REQUESTS);
	ceiling.bytes_per_s = interval_rate(&band->sum, BY_BYTES);
	ceiling.held_ns = band->sum.length_ns << backlog->thinning;
	ceiling.depth_changed = depth_changed(backlog, band);
	by_requests = could_be_limit(backlog, band, BY_REQUESTS);
	by_bytes = could_be_limit(backlog, band, BY_BYTES);
	if (by_requests != by_bytes) {
		ceiling.kind = by_requests ? CEILING_IOPS : CEILING_BANDWIDTH;
		return ceiling;
	}
	ceiling.kind = CEILING_EITHER;
	if (!by_requests)
		ceiling.doubt = CEILING_EXCEEDED;
	else if (2 * backlog->most_bytes <= 3 * backlog->least_bytes)
		ceiling.doubt = CEILING_ONE_SIZE;
	else
		ceiling.doubt = CEILING_ONE_MIX;
	return ceiling;
}

/* The best band in each measure, the one that covers more time first. */
static void find_bands(const struct backlog *backlog, uint32_t first, struct band bands[2])
{
	struct band requests = best_band(backlog, first, BY_REQUESTS);
	struct band bytes = best_band(backlog, first, BY_BYTES);

	bands[0] = bytes.share > requests.share ? bytes : requests;
	bands[1] = bytes.share > requests.share ? requests : bytes;
}

/* If only one of the two rates fell, it was the size of the requests that changed. */
static bool is_step_down(const struct work *before, const struct interval *after)
{
	return (double)before->amount[BY_REQUESTS] >=
		       STEP_FACTOR * interval_rate(after, BY_REQUESTS) &&
	       (double)before->amount[BY_BYTES] >= STEP_FACTOR * interval_rate(after, BY_BYTES);
}

/* The earliest ceiling that began with a step down, judged by what came after the step alone. */
static bool find_step_down(const struct backlog *backlog, struct ceiling *ceiling)
{
	for (uint32_t i = 0; i < backlog->count; i++) {
		const struct backlog_interval *start = &backlog->kept[i];
		struct band bands[2];

		if (!is_step_down(&start->before, &start->interval))
			continue;
		find_bands(backlog, i, bands);
		*ceiling = ceiling_of(backlog, &bands[0], LEAST_SHARE);
		if (ceiling->held_ns < LASTING_NS || !is_in_band(&bands[0], start) ||
		    !is_step_down(&start->before, &bands[0].sum))
			continue;
		ceiling->before_iops = (double)start->before.amount[BY_REQUESTS];
		ceiling->before_bytes_per_s = (double)start->before.amount[BY_BYTES];
		return true;
	}
	return false;
}

void ceiling_find(const struct backlog *backlog, struct ceiling found[2])
{
	struct ceiling second;
	struct band bands[2];

	found[1] = (struct ceiling){ .kind = CEILING_NONE };
	if (find_step_down(backlog, &found[0]))
		return;
	find_bands(backlog, 0, bands);
	found[0] = ceiling_of(backlog, &bands[0], LEAST_SHARE);
	second = ceiling_of(backlog, &bands[1], LEAST_SECOND_SHARE);
	if ((found[0].kind == CEILING_IOPS && second.kind == CEILING_BANDWIDTH) ||
	    (found[0].kind == CEILING_BANDWIDTH && second.kind == CEILING_IOPS))
		found[1] = second;
}
