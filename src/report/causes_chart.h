/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The charts of a device's load over time, stacked by cause, and of the waits that it made. */
#ifndef BLKSNOOP_REPORT_CAUSES_CHART_H
#define BLKSNOOP_REPORT_CAUSES_CHART_H

#include "report/summary.h"

/* As SVG for the inside of a page: one picture for requests, and one for bytes. */
void causes_chart_write(const struct report_summary *summary, const struct loads_summary *causes,
			struct outbuf *out, uint32_t width, struct error *err);
/* The victim's waits, and beneath them one of those, on the same axis of time. */
void fault_chart_write(const struct report_summary *summary, const struct fault *fault,
		       struct outbuf *out, uint32_t width, struct error *err);

#endif
