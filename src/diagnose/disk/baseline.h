/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a request takes when nothing is in its way, as far as the trace has shown.
 *
 * A request is "unhindered" if no other completed during its life. The baseline of a class, which
 * is an operation and a range of sizes, is the median of its latest unhindered requests.
 */
#ifndef BLKSNOOP_DIAGNOSE_DISK_BASELINE_H
#define BLKSNOOP_DIAGNOSE_DISK_BASELINE_H

#include "base/macros.h"
#include "model/event.h"

#define BASELINE_SAMPLES 63
#define BASELINE_SIZES 5

struct baseline_class {
	uint64_t count;
	uint64_t median_ns;
	uint64_t fastest_ns; /* hindered or not; 0 before the first */
	uint64_t bytes;	     /* of the latest sample */
	uint64_t *latest_ns; /* a ring of BASELINE_SAMPLES, allocated for the first */
	uint32_t next;
};

/* A zeroed struct is ready. */
struct baseline {
	struct baseline_class classes[IO_OP_COUNT][BASELINE_SIZES];
	const struct baseline_class *best_known;
	bool out_of_memory;
};

/* Returns the baseline for a request that has completed. */
uint64_t baseline_for(struct baseline *baseline, enum io_op op, uint64_t bytes, uint64_t latency_ns,
		      bool hindered);
/* Takes an unhindered request as a sample. */
void baseline_learn(struct baseline *baseline, enum io_op op, uint64_t bytes, uint64_t latency_ns);
void baseline_free(struct baseline *baseline);

/* Whether there was no unhindered request at all, so that the baseline is a guess. */
static inline bool baseline_is_assumed(const struct baseline *baseline)
{
	return !baseline->best_known;
}

#endif
