/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Spans of time in which requests were far slower than usual, and whose load was on the device. */
#ifndef BLKSNOOP_DIAGNOSE_DISK_STALLS_H
#define BLKSNOOP_DIAGNOSE_DISK_STALLS_H

#include "diagnose/disk/load.h"
#include "stats/history.h"

#define STALLS_KEPT 128

struct stall {
	uint64_t start_ns, end_ns;
	uint64_t worst_ns;
	uint64_t worst_queue_ns; /* the part of that spent before issue */
	bool awaited_flush;	 /* and that was a wait for a flush */
	uint64_t slow_requests;
	uint64_t requests, bytes;  /* all that completed meanwhile, within the bound of history.h */
	struct owner top;	   /* the task name with the largest part of that */
	struct load_share culprit; /* its file is held */
};

/* A zeroed struct is ready. */
struct stall_finder {
	struct stall *stalls; /* in time order; beyond STALLS_KEPT, the mildest are left out */
	uint32_t count;
	uint64_t left_out, left_out_ns;
	uint64_t culprit_due_ns; /* if not 0, call stalls_find_culprit() once that has passed */
	struct history history;	 /* the caller adds every completion */
};

struct stall_summary {
	uint64_t start_ns;
	uint64_t offset_ns; /* the same, from the start of the trace */
	uint64_t length_ns;
	uint64_t worst_ns, worst_queue_ns, slow_requests;
	bool awaited_flush;
	struct owner_summary top;
	struct load_share culprit; /* without its file */
	char path[LOAD_PATH_SIZE]; /* of that file; untrusted */
};

struct stalls_summary {
	uint64_t count, total_ns;   /* with those that are left out of the list */
	struct stall_summary *list; /* in time order; the caller frees it */
	uint32_t listed;
	uint32_t worst; /* the index of the one with the slowest request */
};

/* One request that is slow "alone", with none beside or just before it, must be slower to count. */
bool stall_is_slow(uint64_t total_ns, uint64_t baseline_ns, bool alone);

/* Takes a slow request, which must be the latest in the history. */
void stalls_add_slow(struct stall_finder *finder, uint64_t done_ns, uint64_t total_ns,
		     uint64_t queue_ns, bool awaited_flush, struct error *err);

/* Of the latest stall, if that has grown. */
void stalls_find_culprit(struct stall_finder *finder, const struct disk_load *load);
/* "start_ns" is when the trace began. */
void stalls_summarize(const struct stall_finder *finder, uint64_t start_ns,
		      struct stalls_summary *summary, struct error *err);
void stalls_free(struct stall_finder *finder);

#endif
