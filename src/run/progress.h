/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells how a run is going: progress, loss as it happens, and doubts and the audit at the end. */
#ifndef BLKSNOOP_RUN_PROGRESS_H
#define BLKSNOOP_RUN_PROGRESS_H

#include "run/run.h"
#include "track/pipeline.h"

/* What has been said so far, by the clock of this machine. */
struct progress {
	const struct run *run;
	const struct pipeline *pipeline;
	bool shows_progress;
	uint64_t began_ns;
	uint64_t warn_ns, redraw_ns; /* not again before this */
	uint64_t lost, evicted;
	bool uncounted, told_of_errors, told_of_discards, told_of_flushes;
};

void progress_begin(struct progress *progress, const struct run *run,
		    const struct pipeline *pipeline);
void progress_update(struct progress *progress);
void progress_end(struct progress *progress, const struct io_audit *audit);

#endif
