/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report's sentences. */
#ifndef BLKSNOOP_CMD_REPORT_VERDICT_H
#define BLKSNOOP_CMD_REPORT_VERDICT_H

#include "cmd/report/report.h"
#include "render/units.h"

/* Valid UTF-8 without controls: task names are escaped as they go in. */
struct prose {
	char text[1536];
};

PRINTF_LIKE(2, 3) void prose_add(struct prose *prose, const char *format, ...);

struct prose verdict_prose(const struct report *report, const struct profile *profile);
struct prose ceiling_prose(const struct profile *profile);
struct prose trust_prose(const struct report *report, const struct profile *profile);
/* "EIO 3, ENODATA 1" */
struct prose errors_prose(const struct profile *profile);

struct name {
	char text[IO_COMM_SIZE * 4];
};

struct name task_name(const char *comm);
struct name owner_name(const struct owner *owner);
/* By the wall clock where it is known, else from the start of the trace. */
struct words moment_words(const struct report *report, uint64_t time_ns);
struct words errno_words(int32_t code);
const char *finding_name(enum finding finding);

#endif
