/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Carries a source's batches to a list of sinks.
 *
 *   live run, or its capture:   batch ----------------> trackers -> every sink
 *
 *   another tool's file:        batch --+--> repair --> trackers -> the first sink
 *                                       +--> repair --> trackers -> the second ...
 *
 * How a file is repaired depends on what a sink declares, so there each has a set of trackers of
 * its own.
 */
#ifndef BLKSNOOP_TRACK_PIPELINE_H
#define BLKSNOOP_TRACK_PIPELINE_H

#include "track/repair/repair.h"

/* Start with a zeroed struct. */
struct pipeline {
	uint64_t duration_ns; /* 0 for the whole trace */
	struct trackers sets[SINKS_MAX];
	struct repair repairs[SINKS_MAX];
	uint32_t set_count;
	/* The first set of trackers that is not done, else the last to be. It has seen the most. */
	struct trackers *leader;
	bool noted_shift;
};

/* Connects a list of sinks and calls their start operations. */
void pipeline_start(struct pipeline *pipeline, const struct trace_info *info,
		    struct selection *selection, struct sink *sinks, struct error *err);
void pipeline_feed(struct pipeline *pipeline, const struct batch *batch);
/* Calls the last operations of the sinks that remain. Returns the leader's audit. */
struct io_audit pipeline_finish(struct pipeline *pipeline);
void pipeline_free(struct pipeline *pipeline);

/* The earliest time at which a sink wants to be woken. */
uint64_t pipeline_wake_ns(const struct pipeline *pipeline);
/* The rows of a log that came too late for a sink that follows what is in flight. */
uint64_t pipeline_late_starts(const struct pipeline *pipeline);

static inline bool pipeline_is_done(const struct pipeline *pipeline)
{
	return trackers_are_done(pipeline->leader);
}

#endif
