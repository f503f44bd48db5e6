/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/batches.h"

#include <math.h>

static void merge_neighbours(struct batches *batches)
{
	for (uint32_t i = 1; i < BATCHES; i++) {
		histogram_merge(&batches->batch[i / 2], &batches->batch[i]);
		histogram_free(&batches->batch[i]);
	}
	batches->current = BATCHES / 2;
	batches->doublings++;
}

void batches_add(struct batches *batches, uint64_t value)
{
	struct histogram *batch = &batches->batch[batches->current];

	histogram_add(&batches->all, value, 1);
	histogram_add(batch, value, 1);
	if (batch->count >> batches->doublings && ++batches->current == BATCHES)
		merge_neighbours(batches);
}

/* The standard error of the share of values up to this one, from its spread over full batches. */
static double error_among_batches(const struct batches *batches, uint64_t value)
{
	double count = batches->current, sum = 0, squares = 0;

	if (batches->current < 2)
		return 0;
	for (uint32_t i = 0; i < batches->current; i++) {
		const struct histogram *batch = &batches->batch[i];
		double share = (double)histogram_count_up_to(batch, value) / (double)batch->count;

		sum += share;
		squares += share * share;
	}
	return sqrt(fmax(squares - sum * sum / count, 0) / (count - 1) / count);
}

static uint64_t value_at_share(const struct histogram *histogram, double share)
{
	return histogram_at_rank(histogram,
				 (uint64_t)fmax(ceil(share * (double)histogram->count), 1));
}

/* This is Woodruff's interval: a range of ranks, turned back into values. */
struct estimate batches_estimate(const struct batches *batches, uint32_t permille, double errors)
{
	const struct histogram *all = &batches->all;
	uint64_t value = histogram_permille(all, permille);
	double share = permille / 1000.0;
	double if_independent = sqrt(share * (1 - share) / (double)all->count);
	double margin = errors * fmax(if_independent, error_among_batches(batches, value));

	return (struct estimate){ value_at_share(all, share - margin), value,
				  value_at_share(all, share + margin) };
}

struct share batches_share_up_to(const struct batches *batches, uint64_t value)
{
	return (struct share){ (double)histogram_count_up_to(&batches->all, value) /
				       (double)batches->all.count,
			       error_among_batches(batches, value) };
}

bool batches_lack_memory(const struct batches *batches)
{
	bool lacks = batches->all.out_of_memory;

	for (uint32_t i = 0; i < BATCHES; i++)
		lacks |= batches->batch[i].out_of_memory;
	return lacks;
}

void batches_free(struct batches *batches)
{
	histogram_free(&batches->all);
	for (uint32_t i = 0; i < BATCHES; i++)
		histogram_free(&batches->batch[i]);
}
