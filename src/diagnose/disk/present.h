/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a device is at a ceiling now: the report's rule, on the last seconds of a backlog. */
#ifndef BLKSNOOP_DIAGNOSE_DISK_PRESENT_H
#define BLKSNOOP_DIAGNOSE_DISK_PRESENT_H

#include "diagnose/disk/ceiling.h"

/* A zeroed struct is ready. */
struct present_ceiling {
	uint64_t seen;	  /* the backlog's count of intervals */
	uint64_t grew_ns; /* when that last grew */
};

/*
 * Makes the backlog forget its past. A ceiling counts only if a request has waited at it since
 * "since_ns". "is_complete" says that no event was lost since the last call.
 */
struct ceiling present_ceiling_find(struct present_ceiling *present, struct backlog *backlog,
				    uint64_t now_ns, uint64_t since_ns, bool is_complete);

#endif
