/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All that a report says, as plain figures, and the forms in which it can be written.
 *
 * A summary shares no memory with the sink or the source that it was taken from, so it can be kept
 * after they have moved on or gone.
 */
#ifndef BLKSNOOP_REPORT_SUMMARY_H
#define BLKSNOOP_REPORT_SUMMARY_H

#include "base/outbuf.h"
#include "diagnose/judge/judge.h"
#include "model/source.h"
#include "sizing/forecast.h"
#include "stats/heat.h"
#include "stats/stacks.h"
#include "stats/syncers.h"

/* What the HTML page draws. Both span the whole run. */
struct device_charts {
	struct heat_grid heat;
	struct timeline timeline;
};

/* A cgroup's limit that was nearly reached, in a trace that cannot show the waits at it. */
struct suspect_limit {
	char cgroup[128]; /* untrusted; empty if there is none */
	struct io_dev dev;
	double share;
};

/* A zeroed struct is empty. */
struct report_summary {
	struct trace_info info; /* with no devices */
	uint64_t start_ns, duration_ns;
	uint64_t joins, tick_ns; /* as in struct sink */
	struct io_audit audit;
	struct sizing_limits limits;
	struct forecast_summary forecast; /* added by whoever ran that sink */
	struct device_summary *devices;	  /* the diagnosis's, the most urgent first */
	uint32_t device_count;
	struct stacks_summary stacks;
	struct syncers_summary syncers;
	const struct wear_summary *wear; /* NULL unless asked for; it belongs to its own sink */
	struct diagnosis diagnosis;
	struct name named_stack; /* empty unless the one chosen device is a stacked one */
	struct suspect_limit suspect_limit;
	uint32_t measured; /* enum trace_feature: what was traced, or seen in another tool's file */
};

/* Leaves it empty. */
void report_summary_free(struct report_summary *summary);

/* One screen: the diagnosis, time lost, a line for each device, and any doubt. */
void report_write_brief(const struct report_summary *summary, struct outbuf *out,
			struct error *err);
void report_write_text(const struct report_summary *summary, struct outbuf *out, bool unicode);
void report_write_json(const struct report_summary *summary, struct outbuf *out);
/* The sink must have had "wants_heat". */
int report_write_html(const struct report_summary *summary, struct outbuf *out, struct error *err);

#endif
