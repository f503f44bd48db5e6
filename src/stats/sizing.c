/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/sizing.h"

/* The length of each window, in steps. */
static const uint32_t sizing_window_steps[SIZING_WINDOWS] = { 1, 10, SIZING_SLOTS };

/* Turns what a window held into a rate for each second. */
static uint64_t sizing_rate(uint32_t window, uint64_t amount)
{
	return amount * (SIZING_SLOTS / sizing_window_steps[window]);
}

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

NOINLINE void sizing_advance(struct sizing *sizing, const struct sizing_limits *limits,
			     uint64_t time_ns)
{
	uint64_t steps = time_ns / SIZING_STEP_NS;

	for (uint32_t i = 0; sizing->steps < steps && i <= SIZING_SLOTS; i++)
		end_step(sizing, limits, 1);
	if (sizing->steps < steps)
		end_step(sizing, limits, steps - sizing->steps);
	sizing->step_end_ns = (sizing->steps + 1) * SIZING_STEP_NS;
}

static void copy_sizing(struct sizing *copy, const struct sizing *sizing)
{
	*copy = *sizing;
	for (uint32_t i = 0; i < SIZING_WINDOWS; i++) {
		struct sizing_window *window = &copy->windows[i];

		window->operations = window->bytes = (struct histogram){ 0 };
		histogram_merge(&window->operations, &sizing->windows[i].operations);
		histogram_merge(&window->bytes, &sizing->windows[i].bytes);
	}
}

void sizing_summarize(const struct sizing *sizing, const struct sizing_limits *limits,
		      uint64_t time_ns, struct sizing_summary *summary, struct error *err)
{
	struct sizing ended;

	copy_sizing(&ended, sizing);
	sizing_advance(&ended, limits, time_ns);
	if (ended.current.operations)
		end_step(&ended, limits, 1);
	*summary = (struct sizing_summary){ 0 };
	for (uint32_t i = 0; i < SIZING_WINDOWS && ended.windows[i].bytes.count; i++) {
		const struct sizing_window *window = &ended.windows[i];

		summary->windows[summary->count++] = (struct window_summary){
			.length_ns = sizing_window_steps[i] * SIZING_STEP_NS,
			.peak_iops = sizing_rate(i, window->operations.max),
			.p99_iops = sizing_rate(i, histogram_permille(&window->operations, 990)),
			.peak_bytes_per_s = sizing_rate(i, window->bytes.max),
			.p99_bytes_per_s = sizing_rate(i, histogram_permille(&window->bytes, 990)),
			.above_iops_ns = window->above_iops_ns,
			.above_bandwidth_ns = window->above_bandwidth_ns,
		};
		if (window->operations.out_of_memory || window->bytes.out_of_memory)
			error_no_memory(err);
	}
	sizing_free(&ended);
}

void sizing_free(struct sizing *sizing)
{
	for (uint32_t i = 0; i < SIZING_WINDOWS; i++) {
		histogram_free(&sizing->windows[i].operations);
		histogram_free(&sizing->windows[i].bytes);
	}
}
