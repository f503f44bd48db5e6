/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/baseline.h"

#include "base/macros.h"

/* With fewer samples than this, one slow first request could pass for normal. */
#define TRUSTED_SAMPLES 8
/* Where there is no evidence at all, a device is taken to be at least this fast. */
#define ASSUMED_NS NS_PER_MS
#define REFRESH_SAMPLES 256

static uint64_t median_of(const struct baseline_samples *samples)
{
	uint32_t count = (uint32_t)min_u64(samples->count, BASELINE_SAMPLES);
	uint64_t sorted[BASELINE_SAMPLES] = { 0 };

	for (uint32_t i = 0; i < count; i++) {
		uint32_t at = i;

		for (; at && sorted[at - 1] > samples->latest_ns[i]; at--)
			sorted[at] = sorted[at - 1];
		sorted[at] = samples->latest_ns[i];
	}
	return sorted[(count - 1) / 2];
}

void baseline_add(struct baseline *baseline, enum io_op op, uint64_t latency_ns, bool hindered)
{
	struct baseline_samples *samples = &baseline->ops[op];

	if (!samples->fastest_ns || latency_ns < samples->fastest_ns)
		samples->fastest_ns = max_u64(latency_ns, 1);
	if (hindered)
		return;
	samples->latest_ns[samples->count++ % BASELINE_SAMPLES] = latency_ns;
	if (!baseline->best_known || samples->count > baseline->best_known->count)
		baseline->best_known = samples;
	if (samples->count <= BASELINE_SAMPLES || samples->count % REFRESH_SAMPLES == 0)
		samples->median_ns = median_of(samples);
}

uint64_t baseline_ns(const struct baseline *baseline, enum io_op op)
{
	const struct baseline_samples *samples = &baseline->ops[op];

	if (samples->count >= TRUSTED_SAMPLES)
		return samples->median_ns;
	if (samples->count)
		return min_u64(samples->median_ns, 2 * samples->fastest_ns);
	return baseline->best_known ? baseline->best_known->median_ns : ASSUMED_NS;
}
