/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/sizing.h"

const uint32_t sizing_window_steps[SIZING_WINDOWS] = { 1, 10, SIZING_SLOTS };

/* Ends "times" steps at once. It may be more than 1 only when all windows are empty. */
static void end_step(struct sizing *sizing, const struct sizing_limits *limits, uint64_t times)
{
	for (uint32_t i = 0; i < SIZING_WINDOWS; i++) {
		struct sizing_window *window = &sizing->windows[i];
		uint32_t length = sizing_window_steps[i];
		struct load old =
			sizing->slots[(sizing->steps + SIZING_SLOTS - length) % SIZING_SLOTS];

		window->load.operations += sizing->current.operations - old.operations;
		window->load.bytes += sizing->current.bytes - old.bytes;
		if (sizing->steps + 1 < length)
			continue;
		histogram_add(&window->operations, window->load.operations, times);
		histogram_add(&window->bytes, window->load.bytes, times);
		if (limits->iops && sizing_rate(i, window->load.operations) > limits->iops)
			window->above_iops_ns += SIZING_STEP_NS;
		if (limits->bytes_per_s && sizing_rate(i, window->load.bytes) > limits->bytes_per_s)
			window->above_bandwidth_ns += SIZING_STEP_NS;
	}
	sizing->slots[sizing->steps % SIZING_SLOTS] = sizing->current;
	sizing->current = (struct load){ 0 };
	sizing->steps += times;
}

void sizing_advance(struct sizing *sizing, const struct sizing_limits *limits, uint64_t time_ns)
{
	uint64_t steps = time_ns / SIZING_STEP_NS;

	for (uint32_t i = 0; sizing->steps < steps && i <= SIZING_SLOTS; i++)
		end_step(sizing, limits, 1);
	if (sizing->steps < steps)
		end_step(sizing, limits, steps - sizing->steps);
	sizing->step_end_ns = (sizing->steps + 1) * SIZING_STEP_NS;
}

void sizing_finish(struct sizing *sizing, const struct sizing_limits *limits, uint64_t time_ns)
{
	sizing_advance(sizing, limits, time_ns);
	if (sizing->current.operations)
		end_step(sizing, limits, 1);
}
