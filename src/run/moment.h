/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values of --since and --until: as they are written, and as places in a trace. */
#ifndef BLKSNOOP_RUN_MOMENT_H
#define BLKSNOOP_RUN_MOMENT_H

#include <time.h>

#include "model/source.h"
#include "track/selection.h"

enum moment_kind {
	MOMENT_NONE,
	MOMENT_OFFSET, /* from the start of the trace */
	MOMENT_TIME_OF_DAY,
	MOMENT_DATE,
};

struct moment {
	enum moment_kind kind;
	const char *text;
	uint64_t ns; /* the offset, or else the fraction of a second */
	struct tm parts;
	bool has_zone; /* else it is local time */
	int32_t east_s;
};

/* "option" names it in a message. */
void moment_parse(struct moment *moment, const char *option, const char *text, struct error *err);
/* "input" names the trace in a message. */
int moments_place(const struct moment *since, const struct moment *until,
		  const struct trace_info *info, const char *input, struct cut_bounds *bounds,
		  struct error *err);

#endif
