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
	finder->last_wait_ns = 0;
}

void ceiling_add(struct ceiling_finder *finder, uint64_t done_ns, uint64_t total_ns, uint64_t bytes,
		 uint64_t baseline_ns)
{
	struct piece *open = &finder->open;

	finder->trailing.requests++;
	finder->trailing.bytes += bytes;
	if (total_ns < WAIT_FACTOR * baseline_ns)
		return;
	if (!finder->last_wait_ns || done_ns - total_ns >= finder->last_wait_ns) {
		finder->span_start_ns = done_ns;
		*open = (struct piece){ 0 };
		finder->long_waits = 0;
	} else {
		open->length_ns += sub_or_zero(done_ns, finder->last_wait_ns);
		open->requests += finder->trailing.requests;
		open->bytes += finder->trailing.bytes;
		finder->long_waits += total_ns >= LONG_WAIT_FACTOR * baseline_ns;
		if (bytes)
			histogram_add(&finder->sizes, bytes, 1);
	}
	finder->trailing = (struct piece){ 0 };
	finder->last_wait_ns = done_ns;
	if (open->length_ns < PIECE_NS || open->requests < PIECE_REQUESTS)
		return;
	if (2 * finder->long_waits >= open->requests ||
	    done_ns >= finder->span_start_ns + LONG_SPAN_NS)
		keep(finder, open);
	*open = (struct piece){ 0 };
	finder->long_waits = 0;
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
		band.sum.length_ns += piece->length_ns;
		band.sum.requests += piece->requests;
		band.sum.bytes += piece->bytes;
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

static bool explains_more(const struct band *a, const struct band *b)
{
	double ratio = (double)a->sum.length_ns / (double)max_u64(b->sum.length_ns, 1);

	return fabs(ratio - 1) > BAND ? ratio > 1 : a->scatter <= b->scatter;
}

struct ceiling ceiling_find(const struct ceiling_finder *finder)
{
	struct ceiling ceiling = { .kind = CEILING_IOPS };
	struct band band, bytes;
	uint64_t waiting_ns = 0;

	for (uint32_t i = 0; i < finder->piece_count; i++)
		waiting_ns += finder->pieces[i].length_ns;
	band = best_band(finder, BY_REQUESTS, waiting_ns);
	bytes = best_band(finder, BY_BYTES, waiting_ns);
	if (bytes.count && !explains_more(&band, &bytes)) {
		ceiling.kind = CEILING_BANDWIDTH;
		band = bytes;
	}
	if (band.count < LEAST_PIECES || band.sum.requests < LEAST_REQUESTS ||
	    (double)band.sum.length_ns < LEAST_SHARE * (double)waiting_ns)
		return (struct ceiling){ .kind = CEILING_NONE };
	if (has_one_size(finder, waiting_ns))
		ceiling.kind = CEILING_EITHER;
	ceiling.iops = value_of(&band.sum, BY_REQUESTS);
	ceiling.bytes_per_s = value_of(&band.sum, BY_BYTES);
	ceiling.held_ns = band.sum.length_ns << finder->thinning;
	return ceiling;
}
