/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The answer to "which volume should I buy?", in words. */
#ifndef BLKSNOOP_REPORT_SECTIONS_SIZING_H
#define BLKSNOOP_REPORT_SECTIONS_SIZING_H

#include "report/section.h"

/* Empty unless limits or a target were given. */
struct prose sizing_answer(const struct report_summary *summary,
			   const struct device_summary *device);

#endif
