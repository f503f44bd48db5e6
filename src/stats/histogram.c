/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/histogram.h"

#include <stdlib.h>

#include "base/text/number.h"

/* A slot is a place in the array or in the list, whichever is in use. Their buckets ascend. */
static uint32_t slot_count(const struct histogram *histogram)
{
	return histogram->buckets ? HISTOGRAM_BUCKETS : histogram->listed;
}

static uint32_t bucket_at(const struct histogram *histogram, uint32_t slot)
{
	return histogram->buckets ? slot : histogram->listed_buckets[slot];
}

static uint64_t count_at(const struct histogram *histogram, uint32_t slot)
{
	return histogram->buckets ? histogram->buckets[slot] : histogram->listed_counts[slot];
}

static void move_to_array(struct histogram *histogram, uint32_t bucket, uint64_t times)
{
	histogram->buckets = calloc(HISTOGRAM_BUCKETS, sizeof(*histogram->buckets));
	if (!histogram->buckets) {
		histogram->out_of_memory = true;
		return;
	}
	for (uint32_t i = 0; i < histogram->listed; i++)
		histogram->buckets[histogram->listed_buckets[i]] = histogram->listed_counts[i];
	histogram->buckets[bucket] = times;
}

static void add_to_list(struct histogram *histogram, uint32_t bucket, uint64_t times)
{
	uint32_t slot = 0;

	while (slot < histogram->listed && histogram->listed_buckets[slot] < bucket)
		slot++;
	if (slot < histogram->listed && histogram->listed_buckets[slot] == bucket) {
		histogram->listed_counts[slot] += times;
		return;
	}
	if (histogram->listed == HISTOGRAM_LISTED) {
		move_to_array(histogram, bucket, times);
		return;
	}
	for (uint32_t i = histogram->listed++; i > slot; i--) {
		histogram->listed_buckets[i] = histogram->listed_buckets[i - 1];
		histogram->listed_counts[i] = histogram->listed_counts[i - 1];
	}
	histogram->listed_buckets[slot] = (uint16_t)bucket;
	histogram->listed_counts[slot] = times;
}

static void add_to_bucket(struct histogram *histogram, uint32_t bucket, uint64_t times)
{
	if (histogram->buckets)
		histogram->buckets[bucket] += times;
	else
		add_to_list(histogram, bucket, times);
}

NOINLINE void histogram_add_slowly(struct histogram *histogram, uint64_t value, uint64_t times)
{
	histogram->min = histogram->count ? min_u64(histogram->min, value) : value;
	histogram->max = max_u64(histogram->max, value);
	histogram->count += times;
	add_to_bucket(histogram, histogram_bucket(value), times);
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (!from->count)
		return;
	into->min = into->count ? min_u64(into->min, from->min) : from->min;
	into->max = max_u64(into->max, from->max);
	into->count += from->count;
	into->out_of_memory |= from->out_of_memory;
	for (uint32_t i = 0; i < slot_count(from); i++) {
		if (count_at(from, i))
			add_to_bucket(into, bucket_at(from, i), count_at(from, i));
	}
}

static uint64_t bucket_middle(uint32_t bucket)
{
	uint32_t shift = (uint32_t)sub_or_zero(bucket >> HISTOGRAM_BITS, 1);

	return ((uint64_t)(bucket - (shift << HISTOGRAM_BITS)) << shift) +
	       (UINT64_C(1) << shift) / 2;
}

uint64_t histogram_at_rank(const struct histogram *histogram, uint64_t rank)
{
	uint64_t seen = 0;

	for (uint32_t i = 0; rank < histogram->count && i < slot_count(histogram); i++) {
		seen += count_at(histogram, i);
		if (seen >= rank)
			return max_u64(
				min_u64(bucket_middle(bucket_at(histogram, i)), histogram->max),
				histogram->min);
	}
	return histogram->max;
}

uint64_t histogram_permille(const struct histogram *histogram, uint32_t permille)
{
	return histogram_at_rank(
		histogram, histogram->count - mul_div(histogram->count, 1000 - permille, 1000));
}

uint64_t histogram_count_up_to(const struct histogram *histogram, uint64_t value)
{
	uint64_t count = 0;

	for (uint32_t i = 0;
	     i < slot_count(histogram) && bucket_at(histogram, i) <= histogram_bucket(value); i++)
		count += count_at(histogram, i);
	return count;
}

void histogram_free(struct histogram *histogram)
{
	free(histogram->buckets);
	*histogram = (struct histogram){ 0 };
}
