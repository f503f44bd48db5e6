/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/ceiling.h"

#include <math.h>

/* blksnoop-report(8) states and explains all of these. */
#define WAIT_FACTOR 3
#define LONG_WAIT_FACTOR 10
#define PIECE_NS (250 * NS_PER_MS)
#define PIECE_REQUESTS 16
#define LONG_SPAN_NS NS_PER_S
#define BAND 0.10
#define LEAST_SHARE (1.0 / 3)
#define MOST_ABOVE 0.2
#define LEAST_SECOND_SHARE 0.2
#define SAME_RATE 0.03
#define LEAST_QUIET_NS (2 * NS_PER_S)
#define LEAST_PIECES 2
#define LEAST_REQUESTS 50

enum measure {
	BY_REQUESTS,
	BY_BYTES,
	BY_SIZE
};

/* The pieces that lie within BAND of some value. */
struct band {
	struct piece sum;
	uint32_t count;
	uint64_t above_ns;
	double scatter; /* their mean relative distance from that value */
};

const char *ceiling_kind_name(enum ceiling_kind kind)
{
	static const char *const names[] = { "none", "iops", "bandwidth", "either" };

	return names[kind];
}

static void keep(struct ceiling_finder *finder, const struct piece *piece)
{
	if (finder->pieces_seen++ % (UINT64_C(1) << finder->thinning))
		return;
	if (finder->piece_count == CEILING_PIECES) {
		finder->piece_count /= 2;
		finder->thinning++;
		for (size_t i = 0; i < finder->piece_count; i++)
			finder->pieces[i] = finder->pieces[2 * i];
	}
	finder->pieces[finder->piece_count++] = *piece;
}

void ceiling_break(struct ceiling_finder *finder)
{
	finder->in_span = false;
}

static void add_piece(struct piece *sum, const struct piece *piece)
{
	sum->length_ns += piece->length_ns;
	sum->requests += piece->requests;
	sum->bytes += piece->bytes;
}

/* A device with a long tail always has some slow request, without holding anything back. */
static bool was_held(const struct open_piece *open, bool span_is_long)
{
	if (2 * open->overtakers > open->piece.requests)
		return false;
	return open->total_ns >= LONG_WAIT_FACTOR * open->baseline_ns ||
	       (span_is_long && 4 * open->waiters >= 3 * open->piece.requests);
}

static void add_waiter(struct ceiling_finder *finder, uint64_t done_ns, uint64_t total_ns)
{
	struct open_piece *open = &finder->open, *trailing = &finder->trailing;

	trailing->piece.length_ns = sub_or_zero(done_ns, finder->last_wait_ns);
	/* A throttle that refills in lumps lets a rush through between two waits. */
	if (finder->in_span && trailing->piece.length_ns <= total_ns + total_ns / 4) {
		add_piece(&open->piece, &trailing->piece);
		open->waiters++;
		/* Those of a rush come before the wait, and overtakers all through it. */
		if (trailing->free_after_ns > (trailing->piece.requests - 1) * (total_ns / 3))
			open->overtakers += trailing->piece.requests - 1;
		open->total_ns += trailing->total_ns;
		open->baseline_ns += trailing->baseline_ns;
	} else {
		add_piece(&finder->quiet, &trailing->piece);
		finder->in_span = true;
		finder->span_start_ns = done_ns;
		*open = (struct open_piece){ 0 };
	}
	*trailing = (struct open_piece){ 0 };
	finder->last_wait_ns = done_ns;
	if (open->piece.length_ns < PIECE_NS || open->piece.requests < PIECE_REQUESTS)
		return;
	if (was_held(open, done_ns >= finder->span_start_ns + LONG_SPAN_NS))
		keep(finder, &open->piece);
	*open = (struct open_piece){ 0 };
}

void ceiling_add(struct ceiling_finder *finder, uint64_t done_ns, uint64_t total_ns, uint64_t bytes,
		 uint64_t baseline_ns, bool hindered)
{
	struct open_piece *trailing = &finder->trailing;

	if (unlikely(!finder->last_wait_ns))
		finder->last_wait_ns = done_ns;
	trailing->piece.requests++;
	trailing->piece.bytes += bytes;
	trailing->total_ns += total_ns;
	trailing->baseline_ns += baseline_ns;
	if (!hindered || total_ns < WAIT_FACTOR * baseline_ns) {
		trailing->free_after_ns += sub_or_zero(done_ns, finder->last_wait_ns);
		return;
	}
	if (bytes && finder->in_span)
		histogram_add(&finder->sizes, bytes, 1);
	add_waiter(finder, done_ns, total_ns);
}

static double value_of(const struct piece *piece, enum measure measure)
{
	double seconds = (double)piece->length_ns / (double)NS_PER_S;

	if (measure == BY_SIZE)
		return (double)piece->bytes / (double)piece->requests;
	return (double)(measure == BY_REQUESTS ? piece->requests : piece->bytes) / seconds;
}

static struct band band_around(const struct ceiling_finder *finder, enum measure measure,
			       double centre)
{
	struct band band = { 0 };

	for (uint32_t i = 0; centre > 0 && i < finder->piece_count; i++) {
		const struct piece *piece = &finder->pieces[i];
		double distance = value_of(piece, measure) / centre - 1;

		if (distance > BAND)
			band.above_ns += piece->length_ns;
		if (fabs(distance) > BAND)
			continue;
		add_piece(&band.sum, piece);
		band.scatter += (fabs(distance) - band.scatter) / ++band.count;
	}
	return band;
}

/* The band that covers the most time, among those that are rarely exceeded. */
static struct band best_band(const struct ceiling_finder *finder, enum measure measure,
			     uint64_t waiting_ns)
{
	struct band best = { 0 };

	for (uint32_t i = 0; i < finder->piece_count; i++) {
		struct band band =
			band_around(finder, measure, value_of(&finder->pieces[i], measure));

		if (band.count)
			band = band_around(finder, measure, value_of(&band.sum, measure));
		if ((double)band.above_ns <= MOST_ABOVE * (double)waiting_ns &&
		    band.sum.length_ns > best.sum.length_ns)
			best = band;
	}
	return best;
}

static bool has_one_size(const struct ceiling_finder *finder, uint64_t waiting_ns)
{
	/* A few large requests can still take up much of the time, so both views must agree. */
	return 2 * histogram_permille(&finder->sizes, 950) <=
		       3 * histogram_permille(&finder->sizes, 50) &&
	       best_band(finder, BY_SIZE, waiting_ns).sum.length_ns >= waiting_ns / 10 * 9;
}

static bool is_near(double a, double b, double tolerance)
{
	return fabs(a - b) <= tolerance * b;
}

/* If the rate was the same with nothing waiting, the device only became slower. */
static bool is_offered_rate(const struct ceiling_finder *finder, const struct piece *held)
{
	const struct piece *quiet = &finder->quiet;

	return quiet->length_ns >= LEAST_QUIET_NS &&
	       is_near(value_of(quiet, BY_REQUESTS), value_of(held, BY_REQUESTS), SAME_RATE) &&
	       is_near(value_of(quiet, BY_BYTES), value_of(held, BY_BYTES), SAME_RATE);
}

static struct ceiling ceiling_of(const struct ceiling_finder *finder, const struct band *band,
				 enum ceiling_kind kind, double least_ns)
{
	if (band->count < LEAST_PIECES || band->sum.requests < LEAST_REQUESTS ||
	    (double)band->sum.length_ns < least_ns || is_offered_rate(finder, &band->sum))
		return (struct ceiling){ .kind = CEILING_NONE };
	return (struct ceiling){
		.kind = kind,
		.iops = value_of(&band->sum, BY_REQUESTS),
		.bytes_per_s = value_of(&band->sum, BY_BYTES),
		.held_ns = band->sum.length_ns << finder->thinning,
	};
}

static uint64_t time_far_above_ns(const struct histogram *seconds, double rate)
{
	return histogram_count_above(seconds, (uint64_t)fmin(2 * rate, 1e18)) * SIZING_STEP_NS;
}

/* Both rates were flat over the same time, so other evidence must decide. */
static enum ceiling_kind break_tie(const struct band *requests, const struct band *bytes,
				   const struct sizing_window *seconds)
{
	uint64_t requests_above_ns =
		time_far_above_ns(&seconds->operations, value_of(&requests->sum, BY_REQUESTS));
	uint64_t bytes_above_ns =
		time_far_above_ns(&seconds->bytes, value_of(&bytes->sum, BY_BYTES));

	if (requests_above_ns > bytes_above_ns + NS_PER_S)
		return CEILING_BANDWIDTH;
	if (bytes_above_ns > requests_above_ns + NS_PER_S)
		return CEILING_IOPS;
	if (1.5 * requests->scatter < bytes->scatter)
		return CEILING_IOPS;
	return 1.5 * bytes->scatter < requests->scatter ? CEILING_BANDWIDTH : CEILING_EITHER;
}

void ceiling_find(const struct ceiling_finder *finder, const struct sizing_window *seconds,
		  struct ceiling found[2])
{
	static const enum ceiling_kind kinds[] = { CEILING_IOPS, CEILING_BANDWIDTH };
	enum measure first, second;
	enum ceiling_kind kind;
	uint64_t waiting_ns = 0;
	struct band bands[2];
	bool one_size, apart;

	for (uint32_t i = 0; i < finder->piece_count; i++)
		waiting_ns += finder->pieces[i].length_ns;
	bands[BY_REQUESTS] = best_band(finder, BY_REQUESTS, waiting_ns);
	bands[BY_BYTES] = best_band(finder, BY_BYTES, waiting_ns);
	first = bands[BY_BYTES].sum.length_ns > bands[BY_REQUESTS].sum.length_ns ? BY_BYTES :
										   BY_REQUESTS;
	second = first == BY_BYTES ? BY_REQUESTS : BY_BYTES;
	/* The second band is another limit if its pieces lie well below the first. */
	apart = bands[second].count &&
		value_of(&bands[second].sum, first) <
			(1 - BAND) * value_of(&bands[first].sum, first) &&
		value_of(&bands[first].sum, second) <
			(1 - BAND) * value_of(&bands[second].sum, second);
	one_size = has_one_size(finder, waiting_ns);
	kind = one_size ? CEILING_EITHER : kinds[first];
	if (!one_size && !apart && bands[second].count &&
	    is_near((double)bands[second].sum.length_ns, (double)bands[first].sum.length_ns,
		    BAND)) {
		kind = break_tie(&bands[BY_REQUESTS], &bands[BY_BYTES], seconds);
		first = kind == CEILING_BANDWIDTH ? BY_BYTES : BY_REQUESTS;
	}
	found[0] = ceiling_of(finder, &bands[first], kind, LEAST_SHARE * (double)waiting_ns);
	found[0].one_size = one_size;
	found[1] = (struct ceiling){ .kind = CEILING_NONE };
	if (apart && found[0].kind == kinds[first])
		found[1] = ceiling_of(finder, &bands[second], kinds[second],
				      LEAST_SECOND_SHARE * (double)waiting_ns);
}
