/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/pipeline.h"

static void choose_leader(struct pipeline *pipeline)
{
	for (uint32_t i = 0; i < pipeline->lane_count && lane_is_done(pipeline->leader); i++) {
		if (!lane_is_done(&pipeline->lanes[i]))
			pipeline->leader = &pipeline->lanes[i];
	}
}

void pipeline_start(struct pipeline *pipeline, const struct trace_info *info,
		    struct selection *selection, struct sink *sinks, struct error *err)
{
	uint32_t count = 0;

	for (; sinks && count < SINKS_MAX; sinks = sinks->next, count++)
		dispatch_add(&pipeline->lanes[info->replays_live ? 0 : count].dispatch, sinks);
	if (sinks)
		error_set(err, "a run can feed at most %d views", SINKS_MAX);
	pipeline->lane_count = info->replays_live ? 1 : count;
	for (uint32_t i = 0; i < pipeline->lane_count; i++) {
		pipeline->repairs[i].lane = &pipeline->lanes[i];
		pipeline->repairs[i].noted_shift = &pipeline->noted_shift;
		lane_init(&pipeline->lanes[i], info, selection, pipeline->duration_ns, err);
	}
	pipeline->leader = pipeline->lanes;
	choose_leader(pipeline);
}

void pipeline_feed(struct pipeline *pipeline, const struct batch *batch)
{
	for (uint32_t i = 0; i < pipeline->lane_count; i++) {
		struct lane *lane = &pipeline->lanes[i];

		if (lane_is_done(lane))
			continue;
		/* Another tool's file shows only by its events that its kernel is old. */
		lane->pairer.features |= lane->info->features & TRACE_OLD_BLOCK_LAYER;
		lane_begin_batch(lane, batch);
		if (lane->info->replays_live)
			lane_feed(lane, batch->events, batch->events + batch->event_count);
		else
			repair_feed(&pipeline->repairs[i], batch);
		lane_end_batch(lane);
	}
	choose_leader(pipeline);
	/* A lane that is done ends now if others go on, so that it learns no more of the input. */
	for (uint32_t i = 0; i < pipeline->lane_count && !pipeline_is_done(pipeline); i++) {
		if (lane_is_done(&pipeline->lanes[i]))
			lane_finish(&pipeline->lanes[i]);
	}
}

struct io_audit pipeline_finish(struct pipeline *pipeline)
{
	for (uint32_t i = 0; i < pipeline->lane_count; i++) {
		repair_finish(&pipeline->repairs[i]);
		lane_finish(&pipeline->lanes[i]);
	}
	return pairer_audit(&pipeline->leader->pairer);
}

void pipeline_free(struct pipeline *pipeline)
{
	for (uint32_t i = 0; i < pipeline->lane_count; i++) {
		repair_free(&pipeline->repairs[i]);
		lane_free(&pipeline->lanes[i]);
	}
}

uint64_t pipeline_wake_ns(const struct pipeline *pipeline)
{
	uint64_t wake_ns = UINT64_MAX;

	for (uint32_t i = 0; i < pipeline->lane_count; i++)
		wake_ns = min_u64(wake_ns, dispatch_wake_ns(&pipeline->lanes[i].dispatch));
	return wake_ns;
}

uint64_t pipeline_late_starts(const struct pipeline *pipeline)
{
	uint64_t most = 0;

	for (uint32_t i = 0; i < pipeline->lane_count; i++)
		most = max_u64(most, pipeline->repairs[i].late_starts);
	return most;
}
