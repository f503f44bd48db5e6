/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sink that makes a frame of each interval. */
#ifndef BLKSNOOP_CMD_TOP_TOP_H
#define BLKSNOOP_CMD_TOP_TOP_H

#include "cmd/top/frame.h"
#include "run/run.h"
#include "stats/intervals.h"

struct top {
	struct ledger ledger; /* with the sink */

	/* Set by the caller. */
	struct run *run;
	struct intervals intervals;
	bool groups_by[TOP_GROUPINGS];
	/* It may take the frame's contents, and leave others there to be freed. */
	void (*show)(struct top *top, struct top_frame *frame);

	struct device_states meters;
	struct loads loads[TOP_BY_DEVICE];
	uint64_t frame_start_ns, frame_end_ns;
	uint64_t gap_until_ns; /* of the latest loss */
};

void top_init(struct top *top);
void top_free(struct top *top);

#endif
