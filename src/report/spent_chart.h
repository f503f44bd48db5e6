/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The chart of where the time went: for each process a bar, split by where it waited. */
#ifndef BLKSNOOP_REPORT_SPENT_CHART_H
#define BLKSNOOP_REPORT_SPENT_CHART_H

#include "report/summary.h"

/* As SVG for the inside of a page. It writes nothing if nothing waited. */
void spent_chart_write(const struct time_lost_summary *lost, struct outbuf *out, uint32_t width,
		       struct error *err);

#endif
