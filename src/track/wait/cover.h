/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much time some spans cover. They may overlap, and come in the order of their ends. */
#ifndef BLKSNOOP_TRACK_COVER_H
#define BLKSNOOP_TRACK_COVER_H

#include "base/span.h"

/* Before the latest of these, all time is taken as counted, so the total can only be too small. */
#define COVER_SPANS 6

/* Start with a zeroed struct, and set floor_ns. */
struct cover {
	uint64_t floor_ns; /* nothing before this counts */
	uint64_t total_ns;
	uint32_t count;
	struct span spans[COVER_SPANS]; /* apart from each other, and ascending */
};

/* The parts of a span that were not yet covered. */
struct cover_gains {
	uint32_t count;
	struct span spans[COVER_SPANS + 1];
};

/* "gains" may be NULL. */
void cover_add(struct cover *cover, struct span span, struct cover_gains *gains);

#endif
