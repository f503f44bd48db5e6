/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the rate at which a device was held while requests waited.
 *
 * If the intervals of its backlog agree on a rate of requests or of bytes, and few exceed it, that
 * is a ceiling. It is called a limit on one of the two only if the whole trace kept to that limit.
 */
#ifndef BLKSNOOP_DIAGNOSE_DISK_CEILING_H
#define BLKSNOOP_DIAGNOSE_DISK_CEILING_H

#include "diagnose/disk/backlog.h"
#include "render/prose.h"

enum ceiling_kind {
	CEILING_NONE,
	CEILING_IOPS,
	CEILING_BANDWIDTH,
	CEILING_EITHER,
};

/* Why a ceiling is CEILING_EITHER. */
enum ceiling_doubt {
	CEILING_ONE_SIZE,
	CEILING_ONE_MIX,  /* several sizes, always in the same proportions */
	CEILING_EXCEEDED, /* at other times the device went faster than it would allow */
};

struct ceiling {
	enum ceiling_kind kind;
	enum ceiling_doubt doubt;
	double iops, bytes_per_s;		/* both as measured while it was held */
	double before_iops, before_bytes_per_s; /* what it stepped down from, or 0 */
	uint64_t held_ns;
	bool depth_changed; /* the rate stayed while the queue grew or shrank */
	bool under_stream;  /* see stream.h */
};

/* A device can have one limit of each kind. The main one is first. */
void ceiling_find(const struct backlog *backlog, struct ceiling found[2]);
const char *ceiling_kind_name(enum ceiling_kind kind);
/* "450 IOPS" */
void prose_add_rate(struct prose *prose, const struct ceiling *ceiling);
/* Adds a sentence, if there was a step. */
void prose_add_step_down(struct prose *prose, const struct ceiling *ceiling);

#endif
