/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each process's calls of fsync and fdatasync, in bounded memory.
 *
 * The first processes have a row each. Later ones share a row by name, and the last, "(others)".
 */
#ifndef BLKSNOOP_STATS_SYNCERS_H
#define BLKSNOOP_STATS_SYNCERS_H

#include "base/containers/map.h"
#include "model/wait/sync.h"
#include "stats/histogram.h"

#define SYNCERS_BY_PID 256
#define SYNCERS_BY_NAME 128

struct syncer_summary {
	char comm[IO_COMM_SIZE];
	uint32_t pid;		 /* 0 where it stands for many processes */
	uint64_t count, running; /* the first includes the second */
	uint64_t p50_ns, p99_ns, max_ns, total_ns;
	uint64_t part_ns[SYNC_PARTS];
	uint64_t split_count; /* of the calls whose parts are known; the others are SYNC_OTHER */
};

struct syncers_summary {
	uint64_t untimed; /* calls that are in no row */
	uint32_t count;
	struct syncer_summary *list; /* the most time first; the caller frees it */
};

struct syncer {
	struct syncer_summary figures; /* all but the percentiles */
	struct histogram lengths;
};

/* A zeroed struct is empty. */
struct syncers {
	uint64_t untimed;
	uint32_t count;
	struct syncer *rows;
	struct map index;
};

void syncers_add(struct syncers *syncers, const struct io_sync *sync, struct error *err);
void syncers_summarize(const struct syncers *syncers, struct syncers_summary *summary,
		       struct error *err);
void syncers_free(struct syncers *syncers);

#endif
