/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Replays a stretch on a volume with limits.
 *
 * The volume is the traced device behind a throttle, so a request waits for the throttle and then
 * for as long as it did in the trace. Whatever waited for that request is put off by as much. The
 * throttle lets a tenth of a second's worth through at once, queues reads and writes apart, and
 * passes other operations freely, as QEMU's does.
 */
#ifndef BLKSNOOP_SIZING_REPLAY_H
#define BLKSNOOP_SIZING_REPLAY_H

#include "sizing/stretch.h"
#include "stats/sizing.h"

/* What one stretch hands on to the next. A zeroed struct is the start. */
struct replay_state {
	uint64_t end_ns;	      /* of the work so far */
	uint64_t lag_ns;	      /* how much later that is than in the trace */
	uint64_t slow;		      /* requests so far that waited for target_ns or longer */
	double iops_ns, bandwidth_ns; /* when each limit will have paid for those requests */
};

struct replay {
	struct sizing_limits limits;
	uint64_t target_ns;
	struct histogram *waits; /* gets every wait, unless it is NULL */
	struct replay_state state;
};

/* The stretch has been linked. */
void replay_run(struct replay *replay, const struct stretch *stretch, struct error *err);

#endif
