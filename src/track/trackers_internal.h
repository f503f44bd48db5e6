/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What lane.c, lane_results.c and lane_stuck.c share. */
#ifndef BLKSNOOP_TRACK_TRACKERS_INTERNAL_H
#define BLKSNOOP_TRACK_TRACKERS_INTERNAL_H

#include "track/trackers.h"

extern const struct pairer_ops lane_pairer_ops;
extern const struct bio_tracker_ops lane_bio_ops;

/* Tells the sinks of a request that is in flight, so that it adds to the depth but not the load. */
void lane_reissue(struct lane *lane, const struct io_request *request);
/* During a live run, sinks hear of each stuck request once. */
void lane_announce_stuck(struct lane *lane);
bool lane_selects_cgroup(const struct lane *lane, const struct io_request *request);

/*
 * A capture of some cgroups or devices must hold no path from the others. So sinks then hear a
 * file's name from this call alone, and not before a bio of that file has been selected.
 */
void lane_share_name(struct lane *lane, const struct io_file *file);

/* For IO_EVENT_FILE_WRITE, once the tracker of files has had it, and IO_EVENT_INODE_DIRTIED. */
void lane_change_file(struct lane *lane, const struct io_event *event);

static inline bool lane_selects(const struct lane *lane, const struct io_request *request)
{
	return cut_has_request(&lane->cut, request) &&
	       (!lane->narrow ||
		(selection_has_request(lane->selection, request, lane->pairer.tasks_filtered) &&
		 (!lane->selection->cgroup[0] || lane_selects_cgroup(lane, request))));
}

static inline void lane_update_tick(struct lane *lane)
{
	lane->dispatch.tick_ns = trace_clock_tick_ns(&lane->clock);
	dispatch_update(&lane->dispatch);
}

#endif
