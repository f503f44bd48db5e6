/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds each bio's cause as it is submitted, by the rules under Causes in blksnoop(7). */
#ifndef BLKSNOOP_TRACK_ORIGIN_CAUSES_H
#define BLKSNOOP_TRACK_ORIGIN_CAUSES_H

#include "model/bio.h"
#include "model/source.h"
#include "track/origin/dirtiers.h"
#include "track/origin/journal_fillers.h"

#define FLUSH_ASKERS 64
#define KNOWN_BDIS 7

/* A zeroed struct with "info" and "err" is ready. It must not move. */
struct causes {
	const struct trace_info *info;
	struct error *err;
	struct intern_table copies, cgroups;
	const struct io_cause **processes; /* held; PROCESS_SLOTS of them, once one is known */
	uint32_t process_count;
	bool was_told[PROCESS_SLOTS]; /* since the last checkpoint */
	struct dirtiers dirtiers;
	struct journal_fillers fillers;
	/* The kernel's flushes have no bios, so this keeps the cause of each thread's latest. */
	struct {
		uint32_t tid;
		const struct io_cause *cause; /* held */
	} flush_askers[FLUSH_ASKERS];
	struct known_bdi {
		struct io_dev filesystem;
		uint64_t revision; /* of the table of devices */
		uint32_t bdi;
	} bdis[KNOWN_BDIS];
	uint64_t now_ns;
	uint64_t gap_until_ns;	 /* events may be missing up to here */
	uint64_t doubt_until_ns; /* and the pages that those dirtied may be written up to here */
};

/* Takes losses, checkpoints and the events of TRACE_CAUSES and TRACE_JOURNAL, and ignores others.
 */
void causes_event(struct causes *causes, const struct io_event *event);
void causes_free(struct causes *causes);

/* NULL if nothing has told of it. A worker of the kernel's is of the kind CAUSE_UNKNOWN. */
const struct io_cause *causes_find_process(const struct causes *causes, uint32_t pid);

/* These results are never NULL. Hold one to keep it past the next event. */

/* The process of this task; unknown if that is a worker of the kernel's. */
const struct io_cause *causes_of_task(const struct causes *causes, const struct io_task *task);
/*
 * The bio's submitter and file must be set. "syncer" is the only task in fsync on its file system,
 * or NULL; it matters only if causes_may_serve_sync().
 */
const struct io_cause *causes_of_bio(struct causes *causes, const struct io_event *queue,
				     const struct io_bio_origin *origin,
				     const struct io_task *syncer);
bool causes_may_serve_sync(const struct io_event *queue, const struct io_bio_origin *origin);
/* "first" is the request's first bio, or NULL if none is known. */
const struct io_cause *causes_of_request(const struct causes *causes,
					 const struct io_request *request,
					 const struct io_bio *first);

static inline bool causes_are_traced(const struct causes *causes)
{
	return causes->info->features & TRACE_CAUSES;
}

#endif
