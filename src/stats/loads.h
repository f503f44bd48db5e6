/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Requests summed up by their cause, its cgroup or their file, in bounded memory.
 *
 * Each bio's bytes go to its own row. A request is counted, and timed, in the row of its first.
 * What stats/hitters.h forgets, and what a summary does not list, make up a remainder, so the rows
 * always add up to the totals.
 */
#ifndef BLKSNOOP_STATS_LOADS_H
#define BLKSNOOP_STATS_LOADS_H

#include "model/cause.h"
#include "model/request.h"
#include "stats/hitters.h"
#include "stats/ratio.h"

#define LOADS_KEPT 1024
#define LOADS_LISTED 256
#define LOAD_COLUMNS 64

enum load_grouping {
	LOADS_BY_PROCESS,
	LOADS_BY_CGROUP, /* what no process caused is in one row, with unknown cgroups */
	LOADS_BY_FILE,
};

/* A plain copy of a cause. Its texts are untrusted. */
struct cause_name {
	uint64_t key;
	enum cause_kind kind;
	uint32_t pid;
	char comm[IO_COMM_SIZE];
	char title[CAUSE_NAME_SIZE];
	char cgroup[CGROUP_PATH_SIZE]; /* empty if not known */
};

/* What completed in equal spans of time from the start. Only a picture needs these. */
struct load_columns {
	double requests[LOAD_COLUMNS], bytes[LOAD_COLUMNS];
};

/* A zeroed struct groups by process. */
struct loads {
	enum load_grouping grouping;
	struct hitters rows;
	uint64_t requests, read_bytes, write_bytes; /* of all */
	uint32_t doublings;			    /* of the columns' width */
	struct load_columns columns;
};

struct load_summary {
	/* By cgroup, only its cgroup counts. By file, it is one that used the file. */
	struct cause_name cause;
	char *file; /* by file: as io_file_title() has it; else NULL */
	bool is_remainder;
	struct ratio requests, bytes; /* its own, out of everyone's */
	uint64_t read_bytes, write_bytes;
	uint64_t p99_ns; /* from submission to completion, to within 3%; 0 if it has no requests */
	struct load_columns columns;
};

/* A zeroed struct is empty. */
struct loads_summary {
	struct load_summary *list; /* the largest first, by load_score(); any remainder is last */
	uint32_t count;
	uint64_t column_ns;
};

/* "start_ns" is when the trace, or the interval, began. */
void loads_add(struct loads *loads, const struct io_request *request, uint64_t start_ns,
	       struct error *err);
/* Lists at most "most" rows, and the remainder. The columns reach "duration_ns". */
void loads_summarize(const struct loads *loads, uint32_t most, uint64_t duration_ns,
		     struct loads_summary *summary, struct error *err);
void loads_summary_free(struct loads_summary *summary);
/* Both leave it empty and ready. The first keeps its memory for the next interval. */
void loads_clear(struct loads *loads);
void loads_free(struct loads *loads);

static inline const char *cause_name_text(const struct cause_name *cause)
{
	return cause->title[0] ? cause->title : cause->comm;
}

#endif
