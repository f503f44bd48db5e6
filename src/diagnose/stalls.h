/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Spans of time in which requests were far slower than usual, and whose load was on the device. */
#ifndef BLKSNOOP_DIAGNOSE_STALLS_H
#define BLKSNOOP_DIAGNOSE_STALLS_H

#include "stats/recent_load.h"

#define STALLS_KEPT 128

struct stall {
	uint64_t start_ns, end_ns;
	uint64_t worst_ns;
	uint64_t worst_queue_ns; /* the part of that spent before issue */
	uint64_t slow_requests;
	uint64_t requests, bytes;  /* all that completed meanwhile, within the bound of history.h */
	struct owner top;	   /* the task name with the largest part of that */
	struct load_share culprit; /* set by the caller, where causes are traced */
};

/* A zeroed struct is ready. */
struct stall_finder {
	struct stall *stalls; /* in time order; beyond STALLS_KEPT, the mildest are left out */
	uint32_t count;
	uint64_t left_out, left_out_ns;
	struct history history; /* the caller adds every completion */
};

struct stall_summary {
	uint64_t start_ns;
	uint64_t offset_ns; /* the same, from the start of the trace */
	uint64_t length_ns;
	uint64_t worst_ns, worst_queue_ns, slow_requests;
	struct owner_summary top;
	struct load_share culprit;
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
		     uint64_t queue_ns, struct error *err);

/* "start_ns" is when the trace began. */
void stalls_summarize(const struct stall_finder *finder, uint64_t start_ns,
		      struct stalls_summary *summary, struct error *err);
void stalls_free(struct stall_finder *finder);

#endif
