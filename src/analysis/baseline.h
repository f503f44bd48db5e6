/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a request takes when nothing is in its way, as far as the trace has shown.
 *
 * A request is "unhindered" if no other completed during its life. The baseline of an operation is
 * the median of its latest unhindered requests.
 */
#ifndef BLKSNOOP_ANALYSIS_BASELINE_H
#define BLKSNOOP_ANALYSIS_BASELINE_H

#include "model/event.h"

#define BASELINE_SAMPLES 63

struct baseline_samples {
	uint64_t count;
	uint64_t median_ns;
	uint64_t fastest_ns; /* hindered or not; 0 before the first */
	uint64_t latest_ns[BASELINE_SAMPLES];
};

/* A zeroed struct is ready. */
struct baseline {
	struct baseline_samples ops[IO_OP_COUNT];
	const struct baseline_samples *best_known;
};

void baseline_add(struct baseline *baseline, enum io_op op, uint64_t latency_ns, bool hindered);
uint64_t baseline_ns(const struct baseline *baseline, enum io_op op);

/* Whether there was no unhindered request at all, so that the baseline is a guess. */
static inline bool baseline_is_assumed(const struct baseline *baseline)
{
	return !baseline->best_known;
}

#endif
