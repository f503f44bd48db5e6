/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Carries a source's batches through pairing and selection to a sink, and keeps its time. */
#ifndef BLKSNOOP_TRACK_PIPELINE_H
#define BLKSNOOP_TRACK_PIPELINE_H

#include "model/sink.h"
#include "track/pairer.h"
#include "track/reissues.h"
#include "track/selection.h"
#include "track/trace_clock.h"
#include "track/unpair.h"

struct pipeline {
	struct pairer pairer;
	struct reissues reissues;
	struct unpair unpair;
	struct trace_clock clock;
	struct selection *selection;
	struct sink *sink;
	bool narrow;
	bool started;
	bool ended;	      /* the duration is over */
	uint64_t duration_ns; /* 0 for the whole trace */
	uint64_t end_ns;
	uint64_t stuck_check_ns;
	bool noted_shift;
	bool saw_others;      /* there was I/O on devices that are not selected */
	uint64_t late_starts; /* rows of a log that began before what was already passed on */
};

/* Connects the sink and calls its start operation. */
void pipeline_start(struct pipeline *pipeline, const struct trace_info *info,
		    struct selection *selection, struct sink *sink, struct error *err);
void pipeline_feed(struct pipeline *pipeline, struct batch *batch);
/* Calls the sink's last operations. */
struct io_audit pipeline_finish(struct pipeline *pipeline);
void pipeline_free(struct pipeline *pipeline);

static inline bool pipeline_is_done(const struct pipeline *pipeline)
{
	return pipeline->ended || pipeline->sink->done || pipeline->sink->err->failed;
}

#endif
