/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/histogram.h"

#include "base/number.h"

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (!from->count)
		return;
	into->min = into->count ? min_u64(into->min, from->min) : from->min;
	into->max = max_u64(into->max, from->max);
	into->count += from->count;
	for (uint32_t i = 0; i < HISTOGRAM_BUCKETS; i++)
		into->buckets[i] += from->buckets[i];
}

static uint64_t bucket_middle(uint32_t bucket)
{
	uint32_t shift = (uint32_t)sub_or_zero(bucket >> HISTOGRAM_BITS, 1);

	return ((uint64_t)(bucket - (shift << HISTOGRAM_BITS)) << shift) +
	       (UINT64_C(1) << shift) / 2;
}

uint64_t histogram_count_above(const struct histogram *histogram, uint64_t value)
{
	uint64_t count = 0;

	for (uint32_t i = 0; i < HISTOGRAM_BUCKETS; i++)
		count += bucket_middle(i) > value ? histogram->buckets[i] : 0;
	return count;
}

uint64_t histogram_permille(const struct histogram *histogram, uint32_t permille)
{
	uint64_t rank = histogram->count - mul_div(histogram->count, 1000 - permille, 1000);
	uint64_t seen = 0;

	for (uint32_t i = 0; rank < histogram->count && i < HISTOGRAM_BUCKETS; i++) {
		seen += histogram->buckets[i];
		if (seen >= rank)
			return max_u64(min_u64(bucket_middle(i), histogram->max), histogram->min);
	}
	return histogram->max;
}
