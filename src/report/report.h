/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sink that profiles each device. Any command can run it, and take summaries from it. */
#ifndef BLKSNOOP_REPORT_REPORT_H
#define BLKSNOOP_REPORT_REPORT_H

#include "model/sink.h"
#include "report/summary.h"

/* What the ledger has no use for. */
struct report_device {
	struct io_dev dev;
	struct file_totals files;
	bool has_heat;
	struct heat_grid heat;
	uint64_t warn_ns; /* of stuck requests, not again before this */
};

struct report {
	struct ledger ledger; /* with the sink */
	bool wants_heat;
	const struct wear_summary *wear; /* of another sink in the run, or NULL */
	struct device_states states;
	struct stacks stacks;
	struct syncers syncers;

	struct report_summary summary; /* taken when the trace ends */
};

/* The caller has zeroed it and set the options. */
void report_init(struct report *report);
void report_free(struct report *report);

/*
 * Sums up the trace so far, which has no effect on later summaries. The stuck requests in it are
 * those that the sink was given as "final" since the one before. Free it even after a failure,
 * which is recorded in the sink's err.
 */
void report_take_summary(struct report *report, const struct io_audit *audit,
			 struct report_summary *summary);

#endif
