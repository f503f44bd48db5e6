/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sizing/replay.h"

#include <math.h>
#include <stdlib.h>

#include "base/containers/heap.h"
#include "model/event.h"

#define BURST_NS (100 * NS_PER_MS)
/* Absurd limits must not overflow the clock. This is over a century. */
#define LATEST_NS 0x1p62

struct progress {
	uint64_t lag_ns; /* of its submission */
	uint32_t prerequisites_met;
	uint32_t next_queued;
	bool is_queued;
};

struct queue {
	uint32_t first, last, length;
};

struct simulation {
	struct replay *replay;
	const struct stretch_request *requests;
	struct progress *progress;
	/* Requests that are due to be submitted or, if first in their queue, to pass the throttle.
	 */
	struct heap due;
	struct queue reads, writes;
	uint64_t traced_end_ns;
};

static void follow_links(struct simulation *sim, const uint32_t links[SEQUENCES], uint64_t lag_ns)
{
	for (enum sequence in = 0; in < SEQUENCES; in++) {
		uint32_t index = links[in];
		struct progress *progress;

		if (index == NO_REQUEST)
			continue;
		progress = &sim->progress[index];
		progress->lag_ns = max_u64(progress->lag_ns, lag_ns);
		if (++progress->prerequisites_met == sim->requests[index].prerequisites)
			heap_push(&sim->due, sim->requests[index].submitted_ns + progress->lag_ns,
				  index);
	}
}

static void serve(struct simulation *sim, uint32_t index, uint64_t now_ns)
{
	const struct stretch_request *request = &sim->requests[index];
	struct replay *replay = sim->replay;
	uint64_t lag_ns = now_ns - request->submitted_ns;
	uint64_t wait_ns =
		request->done_ns - request->submitted_ns + lag_ns - sim->progress[index].lag_ns;

	if (replay->waits)
		histogram_add(replay->waits, wait_ns, 1);
	replay->state.slow += wait_ns >= replay->target_ns;
	sim->traced_end_ns = max_u64(sim->traced_end_ns, request->done_ns);
	replay->state.end_ns = max_u64(replay->state.end_ns, request->done_ns + lag_ns);
	follow_links(sim, request->after_completion, lag_ns);
}

static void charge(double *paid_ns, uint64_t amount, uint64_t per_second, uint64_t now_ns)
{
	if (per_second)
		*paid_ns = fmax(*paid_ns, (double)now_ns) +
			   (double)amount * (double)NS_PER_S / (double)per_second;
}

static void schedule_first(struct simulation *sim, const struct queue *queue, uint64_t now_ns)
{
	const struct replay_state *state = &sim->replay->state;
	uint64_t paid_ns = (uint64_t)fmin(fmax(state->iops_ns, state->bandwidth_ns), LATEST_NS);

	heap_push(&sim->due, max_u64(now_ns, sub_or_zero(paid_ns, BURST_NS)), queue->first);
}

static struct queue *queue_of(struct simulation *sim, uint32_t index)
{
	if (sim->requests[index].op == IO_READ)
		return &sim->reads;
	return sim->requests[index].op == IO_WRITE ? &sim->writes : NULL;
}

static void submit(struct simulation *sim, uint32_t index, uint64_t now_ns)
{
	struct queue *queue = queue_of(sim, index);

	follow_links(sim, sim->requests[index].after_submission, sim->progress[index].lag_ns);
	if (!queue) {
		serve(sim, index, now_ns);
		return;
	}
	sim->progress[index].is_queued = true;
	if (queue->length++) {
		sim->progress[queue->last].next_queued = index;
	} else {
		queue->first = index;
		schedule_first(sim, queue, now_ns);
	}
	queue->last = index;
}

static void pass_throttle(struct simulation *sim, uint32_t index, uint64_t now_ns)
{
	const struct sizing_limits *limits = &sim->replay->limits;
	struct replay_state *state = &sim->replay->state;
	struct queue *queue = queue_of(sim, index);
	uint64_t bytes = sim->requests[index].bytes;

	charge(&state->iops_ns, sizing_operations(limits, bytes), limits->iops, now_ns);
	charge(&state->bandwidth_ns, bytes, limits->bytes_per_s, now_ns);
	serve(sim, index, now_ns);
	queue->first = sim->progress[index].next_queued;
	if (--queue->length)
		schedule_first(sim, queue, now_ns);
}

static void simulate(struct simulation *sim)
{
	struct replay_state *state = &sim->replay->state;
	uint64_t start_ns = sim->requests[0].submitted_ns + state->lag_ns;
	/* A long wait can reach back into the last stretch, and must not queue behind all of that.
	 */
	double overlap_ns = (double)sub_or_zero(state->end_ns, start_ns);

	state->iops_ns = fdim(state->iops_ns, overlap_ns);
	state->bandwidth_ns = fdim(state->bandwidth_ns, overlap_ns);
	state->end_ns = 0;
	/* All others follow the first request, and so inherit its lag. */
	sim->progress[0].lag_ns = state->lag_ns;
	heap_push(&sim->due, start_ns, 0);
	while (sim->due.count) {
		struct heap_item next = sim->due.items[0];

		heap_pop(&sim->due);
		if (sim->progress[next.id].is_queued)
			pass_throttle(sim, next.id, next.time_ns);
		else
			submit(sim, next.id, next.time_ns);
	}
	state->lag_ns = state->end_ns - sim->traced_end_ns;
}

void replay_run(struct replay *replay, const struct stretch *stretch, struct error *err)
{
	struct simulation sim = {
		.replay = replay,
		.requests = stretch->requests,
		.progress = alloc_zeroed(stretch->count, sizeof(*sim.progress), err),
		.due.items = alloc_zeroed(stretch->count, sizeof(*sim.due.items), err),
	};

	if (stretch->count && sim.progress && sim.due.items)
		simulate(&sim);
	free(sim.progress);
	free(sim.due.items);
}
