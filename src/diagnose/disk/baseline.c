/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/disk/baseline.h"

#include <stdlib.h>

#include "base/text/number.h"

/* With fewer samples than this, one slow first request could pass for normal. */
#define TRUSTED_SAMPLES 8
#define UNTRUSTED_SPREAD 8
/* Where there is no evidence at all, a device is taken to be at least this fast. */
#define ASSUMED_NS NS_PER_MS
#define REFRESH_SAMPLES 256
#define PAGE_BYTES (4 * KIB)

/* Below 16 KiB, 64 KiB, 256 KiB and 1 MiB, and the rest. */
static struct baseline_class *class_of(struct baseline *baseline, enum io_op op, uint64_t bytes)
{
	return &baseline->classes[op]
				 [min_u64(log2_floor(bytes / PAGE_BYTES) / 2, BASELINE_SIZES - 1)];
}

static NOINLINE uint64_t median_of(const struct baseline_class *class)
{
	uint32_t count = (uint32_t)min_u64(class->count, BASELINE_SAMPLES);
	uint64_t sorted[BASELINE_SAMPLES] = { 0 };

	for (uint32_t i = 0; i < count; i++) {
		uint32_t at = i;

		for (; at && sorted[at - 1] > class->latest_ns[i]; at--)
			sorted[at] = sorted[at - 1];
		sorted[at] = class->latest_ns[i];
	}
	return sorted[(count - 1) / 2];
}

void baseline_learn(struct baseline *baseline, enum io_op op, uint64_t bytes, uint64_t latency_ns)
{
	struct baseline_class *class = class_of(baseline, op, bytes);

	if (unlikely(!class->latest_ns)) {
		class->latest_ns = calloc(BASELINE_SAMPLES, sizeof(*class->latest_ns));
		if (!class->latest_ns) {
			baseline->out_of_memory = true;
			return;
		}
	}
	class->latest_ns[class->next] = latency_ns;
	class->next = class->next + 1 < BASELINE_SAMPLES ? class->next + 1 : 0;
	class->count++;
	class->bytes = bytes;
	if (!baseline->best_known || class->count > baseline->best_known->count)
		baseline->best_known = class;
	if (class->count <= BASELINE_SAMPLES || class->count % REFRESH_SAMPLES == 0)
		class->median_ns = median_of(class);
}

void baseline_free(struct baseline *baseline)
{
	for (uint32_t op = 0; op < IO_OP_COUNT; op++)
		for (uint32_t size = 0; size < BASELINE_SIZES; size++)
			free(baseline->classes[op][size].latest_ns);
}

/*
 * For a class without samples: the baseline of a known class, scaled up by size, but no further
 * than to the fastest request of this class.
 */
static uint64_t baseline_from_other_class(const struct baseline_class *known,
					  const struct baseline_class *class, uint64_t bytes)
{
	uint64_t scaled_ns = mul_div(known->median_ns, bytes, max_u64(known->bytes, PAGE_BYTES));

	return max_u64(known->median_ns, min_u64(scaled_ns, class->fastest_ns));
}

uint64_t baseline_for(struct baseline *baseline, enum io_op op, uint64_t bytes, uint64_t latency_ns,
		      bool hindered)
{
	struct baseline_class *class = class_of(baseline, op, bytes);
	bool comparable = baseline->best_known && (op == IO_READ || op == IO_WRITE);

	if (!class->fastest_ns || latency_ns < class->fastest_ns)
		class->fastest_ns = max_u64(latency_ns, 1);
	if (class->count >= TRUSTED_SAMPLES)
		return class->median_ns;
	if (class->count)
		return min_u64(class->median_ns, UNTRUSTED_SPREAD * class->fastest_ns);
	/* With nothing to compare it with, an unhindered request is its own baseline. */
	if (!hindered && !comparable)
		return latency_ns;
	return baseline->best_known ?
		       baseline_from_other_class(baseline->best_known, class, bytes) :
		       ASSUMED_NS;
}
