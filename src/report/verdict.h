/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The verdict on each device, and the phrases that it shares with the sections. */
#ifndef BLKSNOOP_REPORT_VERDICT_H
#define BLKSNOOP_REPORT_VERDICT_H

#include "render/prose.h"
#include "report/summary.h"

/* "sdb returned 4 errors (3 EIO, 1 ENODATA)" */
void prose_add_errors(struct prose *prose, const char *subject,
		      const struct device_summary *device);

struct prose verdict_prose(const struct report_summary *summary,
			   const struct device_summary *device);
/* "3 EIO, 1 ENODATA" */
struct prose errors_prose(const struct device_summary *device);

/* What people are shown as its name, not yet escaped. */
const char *owner_label(const struct owner_summary *owner);
/* By the wall clock where it is known, else from the start of the trace. */
struct words moment_words(const struct report_summary *summary, uint64_t time_ns);
/* "2024-01-31T10:00:00.000+0100". The trace must have a wall clock. */
struct words iso_time_words(const struct report_summary *summary, uint64_t time_ns);
const char *finding_name(enum finding finding);

#endif
