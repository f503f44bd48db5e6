/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows each call of fsync and fdatasync, and finds the block I/O that it waits for.
 *
 * A call runs from the system call's entry to its exit. Where those do not show, ext4's own pair
 * of events serves; XFS and btrfs tell only of the start, which makes a call "untimed". The file
 * system is the one that such an event names, or else the one that the thread first writes to.
 * A call with neither, as on tmpfs or NFS, is dropped.
 */
#ifndef BLKSNOOP_TRACK_WAIT_SYNCS_H
#define BLKSNOOP_TRACK_WAIT_SYNCS_H

#include "track/dispatch.h"
#include "track/origin/causes.h"
#include "track/wait/filesystems.h"
#include "track/wait/sync_call.h"

/* In progress at once. Further ones are untimed. */
#define SYNC_CALLS_MAX 2048

struct waits;
struct open_call;

struct syncs {
	struct dispatch *dispatch;
	struct waits *waits; /* which is told of each timed call */
	struct selection *selection;
	const struct causes *causes;
	const struct trace_info *info;
	struct filesystems filesystems;

	/* The calls in progress, in no order. Their threads are apart, to be searched quickly. */
	uint32_t count;
	uint32_t *tids;
	struct open_call *calls;

	uint64_t doubt_until_ns; /* events may be missing up to here */
	uint64_t bios_since_ns;	 /* UINT64_MAX while they are shed */
	uint64_t long_check_ns;
	/* Another tool's trace may hold the starts of calls alone. */
	bool saw_syscall_exit, saw_ext4_exit;
	bool saw_bios; /* nor does it say whether it has these */
};

void syncs_init(struct syncs *syncs, struct dispatch *dispatch, struct selection *selection,
		const struct trace_info *info, struct error *err);
void syncs_free(struct syncs *syncs);

/* For marks, and for the events of TRACE_SYNCS and TRACE_JOURNAL. */
void syncs_event(struct syncs *syncs, const struct io_event *event);
/* These two matter only while syncs->count is not 0. The first takes a block_bio_queue. */
void syncs_bio_queued(struct syncs *syncs, const struct io_event *event);
void syncs_io_ended(struct syncs *syncs, const struct ended_io *io);
/* Whether the thread is in a call whose end will show. */
bool syncs_has_call(const struct syncs *syncs, uint32_t tid);
/* Gives a sink the calls that have not returned: the first as waits, the second as syncs. */
void syncs_take_stock(struct syncs *syncs, struct sink *sink);
void syncs_finish(struct syncs *syncs, struct sink *sink);

/*
 * The task on whose behalf the file system at this position commits or flushes: the only one that
 * is in fsync there, if it was before any commit under way began. Else NULL. Valid until the next
 * event.
 */
const struct io_task *syncs_sole_caller(const struct syncs *syncs, struct io_position position);

#endif
