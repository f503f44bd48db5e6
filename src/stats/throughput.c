/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/throughput.h"

#include <stdlib.h>
#include <string.h>

#define RECENT_SECONDS 5

static int by_requests(const void *a, const void *b)
{
	uint64_t first = ((const struct work *)a)->amount[BY_REQUESTS];
	uint64_t second = ((const struct work *)b)->amount[BY_REQUESTS];

	return (first > second) - (first < second);
}

static void end_second(struct throughput *throughput)
{
	struct work *latest = throughput->latest, sum = { 0 };

	memmove(latest + 1, latest, (THROUGHPUT_SECONDS - 1) * sizeof(*latest));
	latest[0] = throughput->current;
	throughput->current = (struct work){ 0 };
	for (uint32_t i = 0; i < THROUGHPUT_SECONDS; i++) {
		uint64_t *most = throughput->most[i].amount;

		work_add(&sum, latest[i]);
		most[BY_REQUESTS] = max_u64(most[BY_REQUESTS], sum.amount[BY_REQUESTS]);
		most[BY_BYTES] = max_u64(most[BY_BYTES], sum.amount[BY_BYTES]);
	}
}

NOINLINE void throughput_advance(struct throughput *throughput, uint64_t time_ns)
{
	uint64_t ended = (time_ns - throughput->second_end_ns) / NS_PER_S + 1;
	struct work sorted[RECENT_SECONDS];

	/* Further idle seconds would change nothing. */
	for (uint64_t i = 0; i < ended && i <= THROUGHPUT_SECONDS; i++)
		end_second(throughput);
	throughput->second_end_ns += ended * NS_PER_S;
	memcpy(sorted, throughput->latest, sizeof(sorted));
	qsort(sorted, RECENT_SECONDS, sizeof(sorted[0]), by_requests);
	throughput->recent = sorted[RECENT_SECONDS / 2];
}

bool throughput_fits(const struct throughput *throughput, enum measure measure, double rate)
{
	for (uint32_t seconds = 1; seconds <= THROUGHPUT_SECONDS; seconds++)
		if ((double)throughput->most[seconds - 1].amount[measure] > (seconds + 1) * rate)
			return false;
	return true;
}
