/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What trackers.c, trackers_results.c and trackers_stuck.c share. */
#ifndef BLKSNOOP_TRACK_TRACKERS_INTERNAL_H
#define BLKSNOOP_TRACK_TRACKERS_INTERNAL_H

#include "track/trackers.h"

extern const struct pairer_ops trackers_pairer_ops;
extern const struct bio_tracker_ops trackers_bio_ops;

/* Tells the sinks of a request that is in flight, so that it adds to the depth but not the load. */
void trackers_reissue(struct trackers *trackers, const struct io_request *request);
/* During a live run, sinks hear of each stuck request once. */
void trackers_announce_stuck(struct trackers *trackers);
bool trackers_select_cgroup(const struct trackers *trackers, const struct io_request *request);

/*
 * A capture of some cgroups or devices must hold no path from the others. So sinks then hear a
 * file's name from this call alone, and not before a bio of that file has been selected.
 */
void trackers_share_name(struct trackers *trackers, const struct io_file *file);

/* For IO_EVENT_FILE_WRITE, once the tracker of files has had it, and IO_EVENT_INODE_DIRTIED. */
void trackers_change_file(struct trackers *trackers, const struct io_event *event);

static inline bool trackers_select(const struct trackers *trackers,
				   const struct io_request *request)
{
	return cut_has_request(&trackers->cut, request) &&
	       (!trackers->narrow ||
		(selection_has_request(trackers->selection, request,
				       trackers->pairer.tasks_filtered) &&
		 (!trackers->selection->cgroup[0] || trackers_select_cgroup(trackers, request))));
}

/* For how long detail has been shed, within the cut. */
static inline uint64_t trackers_shed_ns(const struct trackers *trackers)
{
	uint64_t since_ns = max_u64(trackers->shed_since_ns, trackers->cut.since_ns);

	return trackers->shed_ns +
	       (trackers->shed_since_ns ? sub_or_zero(trackers->dispatch.now_ns, since_ns) : 0);
}

static inline void trackers_update_tick(struct trackers *trackers)
{
	trackers->dispatch.tick_ns = trace_clock_tick_ns(&trackers->clock);
	dispatch_update(&trackers->dispatch);
}

#endif
