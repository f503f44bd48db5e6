/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track/pipeline.h"

static void choose_leader(struct pipeline *pipeline)
{
	for (uint32_t i = 0; i < pipeline->set_count && trackers_are_done(pipeline->leader); i++) {
		if (!trackers_are_done(&pipeline->sets[i]))
			pipeline->leader = &pipeline->sets[i];
	}
}

void pipeline_start(struct pipeline *pipeline, const struct trace_info *info,
		    struct selection *selection, struct sink *sinks, struct error *err)
{
	uint32_t count = 0;

	for (; sinks && count < SINKS_MAX; sinks = sinks->next, count++)
		dispatch_add(&pipeline->sets[info->replays_live ? 0 : count].dispatch, sinks);
	if (sinks)
		error_set(err, "a run can feed at most %d views", SINKS_MAX);
	pipeline->set_count = info->replays_live ? 1 : count;
	for (uint32_t i = 0; i < pipeline->set_count; i++) {
		pipeline->repairs[i].trackers = &pipeline->sets[i];
		pipeline->repairs[i].noted_shift = &pipeline->noted_shift;
		trackers_init(&pipeline->sets[i], info, selection, pipeline->duration_ns, err);
	}
	pipeline->leader = pipeline->sets;
	choose_leader(pipeline);
}

void pipeline_feed(struct pipeline *pipeline, const struct batch *batch)
{
	for (uint32_t i = 0; i < pipeline->set_count; i++) {
		struct trackers *trackers = &pipeline->sets[i];

		if (trackers_are_done(trackers))
			continue;
		/* Another tool's file shows only by its events that its kernel is old. */
		trackers->pairer.features |= trackers->info->features & TRACE_OLD_BLOCK_LAYER;
		trackers_begin_batch(trackers, batch);
		if (trackers->info->replays_live)
			trackers_feed(trackers, batch->events, batch->events + batch->event_count);
		else
			repair_feed(&pipeline->repairs[i], batch);
		trackers_end_batch(trackers);
	}
	choose_leader(pipeline);
	/* A set of trackers that is done ends now if others go on, so that it learns no more of the
	 * input. */
	for (uint32_t i = 0; i < pipeline->set_count && !pipeline_is_done(pipeline); i++) {
		if (trackers_are_done(&pipeline->sets[i]))
			trackers_finish(&pipeline->sets[i]);
	}
}

struct io_audit pipeline_finish(struct pipeline *pipeline)
{
	for (uint32_t i = 0; i < pipeline->set_count; i++) {
		repair_finish(&pipeline->repairs[i]);
		trackers_finish(&pipeline->sets[i]);
	}
	return pairer_audit(&pipeline->leader->pairer);
}

void pipeline_free(struct pipeline *pipeline)
{
	for (uint32_t i = 0; i < pipeline->set_count; i++) {
		repair_free(&pipeline->repairs[i]);
		trackers_free(&pipeline->sets[i]);
	}
}

uint64_t pipeline_wake_ns(const struct pipeline *pipeline)
{
	uint64_t wake_ns = UINT64_MAX;

	for (uint32_t i = 0; i < pipeline->set_count; i++)
		wake_ns = min_u64(wake_ns, dispatch_wake_ns(&pipeline->sets[i].dispatch));
	return wake_ns;
}

uint64_t pipeline_late_starts(const struct pipeline *pipeline)
{
	uint64_t most = 0;

	for (uint32_t i = 0; i < pipeline->set_count; i++)
		most = max_u64(most, pipeline->repairs[i].late_starts);
	return most;
}
