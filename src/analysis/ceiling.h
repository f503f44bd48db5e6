/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the rate at which a device was held while requests waited.
 *
 * Spans in which some request was nearly always waiting are cut into pieces. If the pieces agree on
 * a rate of requests or of bytes, and few exceed it, that is a ceiling.
 */
#ifndef BLKSNOOP_ANALYSIS_CEILING_H
#define BLKSNOOP_ANALYSIS_CEILING_H

#include "analysis/sizing.h"

#define CEILING_PIECES 1024

enum ceiling_kind {
	CEILING_NONE,
	CEILING_IOPS,
	CEILING_BANDWIDTH,
	CEILING_EITHER,
};

struct ceiling {
	enum ceiling_kind kind;
	bool one_size;		  /* CEILING_EITHER: else it was one unchanging mix of sizes */
	double iops, bytes_per_s; /* both as measured while it was held */
	uint64_t held_ns;
};

struct piece {
	uint64_t length_ns;
	uint64_t requests, bytes;
};

/* Completions that are not yet in a piece. */
struct open_piece {
	struct piece piece;
	uint64_t waiters;
	uint64_t overtakers; /* went through while another waited */
	/* Sums. The last is of how long after the latest waiter the others completed. */
	uint64_t total_ns, baseline_ns, free_after_ns;
};

/* A zeroed struct is ready. */
struct ceiling_finder {
	bool in_span;
	uint64_t span_start_ns, last_wait_ns;
	struct open_piece open;	    /* up to the last request that waited */
	struct open_piece trailing; /* what has completed since */
	struct piece quiet;	    /* all that lies between spans */
	struct histogram sizes;

	/* When these are full, every other is kept, and from then on one in 2^thinning. */
	struct piece pieces[CEILING_PIECES];
	uint32_t piece_count, thinning;
	uint64_t pieces_seen;
};

/* A completion, with the time from the request's creation, and what it would be unhindered. */
void ceiling_add(struct ceiling_finder *finder, uint64_t done_ns, uint64_t total_ns, uint64_t bytes,
		 uint64_t baseline_ns, bool hindered);
/* Completions were missed, so the rate across this moment is not known. */
void ceiling_break(struct ceiling_finder *finder);
/* A device can have one limit of each kind. "seconds" is the load in windows of a second. */
void ceiling_find(const struct ceiling_finder *finder, const struct sizing_window *seconds,
		  struct ceiling found[2]);
const char *ceiling_kind_name(enum ceiling_kind kind);

#endif
