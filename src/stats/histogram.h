/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A log-linear histogram of bounded size.
 *
 * Values below 128 have a bucket each. Above that, each power of two has 64 buckets, so one is at
 * most 1/64 of its value wide, and its middle is within 0.8% of anything in it.
 *
 * Most histograms of most devices hold next to nothing. So the first few buckets in use are kept in
 * a list, and the array of them all is allocated, once, when that list is full.
 */
#ifndef BLKSNOOP_STATS_HISTOGRAM_H
#define BLKSNOOP_STATS_HISTOGRAM_H

#include "base/error.h"

#define HISTOGRAM_BITS 6
/* Larger values, such as latencies of over three days, share the last bucket. */
#define HISTOGRAM_TOP_BIT 47
#define HISTOGRAM_BUCKETS ((HISTOGRAM_TOP_BIT - HISTOGRAM_BITS + 2) << HISTOGRAM_BITS)
#define HISTOGRAM_LISTED 16

/* A zeroed struct is empty. It owns memory, so it must be freed, and not copied. */
struct histogram {
	uint64_t count;
	uint64_t min, max;
	uint64_t *buckets;  /* NULL while the list is enough */
	bool out_of_memory; /* values are missing, so its user must fail */
	uint32_t listed;
	uint16_t listed_buckets[HISTOGRAM_LISTED]; /* ascending */
	uint64_t listed_counts[HISTOGRAM_LISTED];
};

/* For histogram_add(): a value that is a new extreme, or any while there is no array. */
void histogram_add_slowly(struct histogram *histogram, uint64_t value, uint64_t times);

static inline uint32_t histogram_bucket(uint64_t value)
{
	uint64_t capped = min_u64(value, (UINT64_C(2) << HISTOGRAM_TOP_BIT) - 1);
	uint32_t shift = log2_floor(capped | 1U << HISTOGRAM_BITS) - HISTOGRAM_BITS;

	return (shift << HISTOGRAM_BITS) + (uint32_t)(capped >> shift);
}

static inline void histogram_add(struct histogram *histogram, uint64_t value, uint64_t times)
{
	if (unlikely(!histogram->buckets || value < histogram->min || value > histogram->max)) {
		histogram_add_slowly(histogram, value, times);
		return;
	}
	histogram->count += times;
	histogram->buckets[histogram_bucket(value)] += times;
}

void histogram_merge(struct histogram *into, const struct histogram *from);
/* By nearest rank: 500 is the median, and 999 is p99.9. 0 if it is empty. */
uint64_t histogram_permille(const struct histogram *histogram, uint32_t permille);
/* The smallest value has rank 1. Beyond the count, this is the largest. */
uint64_t histogram_at_rank(const struct histogram *histogram, uint64_t rank);
/* With all that share the value's bucket. */
uint64_t histogram_count_up_to(const struct histogram *histogram, uint64_t value);
/* Leaves it empty. */
void histogram_free(struct histogram *histogram);

#endif
