/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/tracefs/budget.h"

#include <math.h>

#include "model/failure.h"

/* Rates are not judged over less. */
#define LEAST_WINDOW_NS (100 * NS_PER_MS)

static void time_request(struct budget *budget, const struct io_event *event)
{
	uint64_t key = (event->sector + io_dev_key(event->dev)) * UINT64_C(0x9e3779b97f4a7c15);
	struct timed_request *slot = &budget->timed[key >> (64 - log2_floor(TIMED_REQUESTS))];

	budget->requests += event->kind == IO_EVENT_COMPLETE;
	if (event->kind == IO_EVENT_ISSUE) {
		if (!slot->issued_ns)
			*slot = (struct timed_request){ key, event->time_ns };
	} else if (slot->issued_ns && slot->key == key) {
		if (unlikely(event->time_ns >= slot->issued_ns + RISEN_LATENCY_NS))
			budget_keep_detail(budget, event->time_ns);
		slot->issued_ns = 0;
	}
}

bool budget_admits(struct budget *budget, const struct io_event *event)
{
	if (event->kind == IO_EVENT_ISSUE || event->kind == IO_EVENT_COMPLETE) {
		/* A flush has no place, and older kernels do not show its end. */
		if (event->sectors)
			time_request(budget, event);
		return true;
	}
	if (!io_event_is_detail(event->kind)) {
		budget->scheduler_events += event_table[event->kind].feature == TRACE_SLEEPS;
		return true;
	}
	budget->events++;
	if (unlikely(event->error) && event->kind == IO_EVENT_BIO_COMPLETE) {
		if (io_completion_failed(event))
			budget_keep_detail(budget, event->time_ns);
		return true;
	}
	return event->time_ns >= budget->detail_since_ns;
}

/* Each counts once, since its completion may have been lost. */
static void find_slow_requests(struct budget *budget, uint64_t now_ns)
{
	for (struct timed_request *at = budget->timed; at < budget->timed + TIMED_REQUESTS; at++) {
		if (at->issued_ns && now_ns >= at->issued_ns + RISEN_LATENCY_NS) {
			budget_keep_detail(budget, now_ns);
			at->issued_ns = 0;
		}
	}
}

static double events_allowed(const struct budget *budget, uint64_t time_ns)
{
	return (double)budget->events_per_s * (double)time_ns / (double)NS_PER_S;
}

static void begin_window(struct budget *budget, uint64_t now_ns)
{
	budget->since_ns = now_ns;
	budget->requests = budget->events = budget->scheduler_events = 0;
}

/* A window lasts for as long as it is over the budget. */
static bool should_shed(struct budget *budget, uint64_t now_ns)
{
	double allowed = events_allowed(budget, now_ns - budget->since_ns);
	double events = (double)budget->events;
	/* The scheduler's cost half as much, and kernel/facts/sleeps.c holds them to half of it. */
	double excess = events + fmin((double)budget->scheduler_events, allowed) / 2 - allowed;
	uint64_t burst_ns =
		budget->requests < BUDGET_FAST_REQUESTS ? BUDGET_BURST_NS : BUDGET_FAST_BURST_NS;

	if (excess > 0 && excess < events_allowed(budget, burst_ns))
		return false;
	if (excess > 0 && now_ns >= budget->needed_until_ns)
		find_slow_requests(budget, now_ns);
	/* Without requests to go by, as under a load on zram, only the next try can tell. */
	budget->events_per_request = budget->requests ? events / (double)budget->requests : 0;
	/* Most switches follow a waking. */
	budget->switches_per_s =
		budget->scheduler_events / 2 * NS_PER_S / (now_ns - budget->since_ns);
	budget->retry_ns = now_ns + BUDGET_RETRY_NS;
	begin_window(budget, now_ns);
	return excess > 0 && now_ns >= budget->needed_until_ns;
}

static bool should_go_on_shedding(struct budget *budget, uint64_t now_ns)
{
	bool would_fit = false;

	if (now_ns >= budget->since_ns + LEAST_WINDOW_NS) {
		would_fit = budget->events_per_request > 0 &&
			    2 * budget->events_per_request * (double)budget->requests <
				    events_allowed(budget, now_ns - budget->since_ns);
		find_slow_requests(budget, now_ns);
		begin_window(budget, now_ns);
	}
	return !would_fit && now_ns >= budget->needed_until_ns && now_ns < budget->retry_ns;
}

bool budget_review(struct budget *budget, uint64_t now_ns)
{
	bool was_shedding = budget->is_shedding;

	if (!budget->events_per_s || now_ns <= budget->since_ns)
		return false;
	budget->is_shedding =
		was_shedding ? should_go_on_shedding(budget, now_ns) : should_shed(budget, now_ns);
	if (budget->is_shedding == was_shedding)
		return false;
	if (budget->is_shedding)
		budget->detail_since_ns = UINT64_MAX;
	begin_window(budget, now_ns);
	return true;
}
