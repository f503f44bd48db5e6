/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report's sentences. */
#ifndef BLKSNOOP_CMD_REPORT_VERDICT_H
#define BLKSNOOP_CMD_REPORT_VERDICT_H

#include "cmd/report/summary.h"
#include "render/units.h"

/* Valid UTF-8 without controls: task names are escaped as they go in. */
struct prose {
	char text[2048];
};

PRINTF_LIKE(2, 3) void prose_add(struct prose *prose, const char *format, ...);

/* A task's name or a path, escaped, and cut if it is very long. */
struct name {
	char text[320];
};

struct name name_words(const char *untrusted);
/* "s", unless the count is 1. */
const char *plural(uint64_t count);

/* "450 IOPS" */
void prose_add_rate(struct prose *prose, const struct ceiling *ceiling);
/* These add a sentence; the first only if there was a step. */
void prose_add_step_down(struct prose *prose, const struct ceiling *ceiling);
void prose_add_slow_member(struct prose *prose, const struct device_summary *device);

struct prose verdict_prose(const struct report_summary *summary,
			   const struct device_summary *device);
struct prose ceiling_prose(const struct device_summary *device);
struct prose trust_prose(const struct report_summary *summary, const struct device_summary *device);
/* "EIO 3, ENODATA 1" */
struct prose errors_prose(const struct device_summary *device);

/* What people are shown as its name, not yet escaped. */
const char *owner_label(const struct owner_summary *owner);
/* By the wall clock where it is known, else from the start of the trace. */
struct words moment_words(const struct report_summary *summary, uint64_t time_ns);
/* "2024-01-31T10:00:00.000+0100". The trace must have a wall clock. */
struct words iso_time_words(const struct report_summary *summary, uint64_t time_ns);
struct words errno_words(int32_t code);
const char *finding_name(enum finding finding);

#endif
