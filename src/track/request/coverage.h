/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Works out which events another tool's file lacks. Such a file does not say what was traced: it
 * may have been filtered by action, operation, device or CPU. A request whose next event is of a
 * kind that the file lacks has not been shown to wait, so it must not count as stuck or slow.
 *
 * A live run and its capture know what was traced, and mark their losses. For those, nothing is
 * counted here and nothing is lacking.
 */
#ifndef BLKSNOOP_TRACK_REQUEST_COVERAGE_H
#define BLKSNOOP_TRACK_REQUEST_COVERAGE_H

#include "model/source.h"
#include "track/request/pending.h"

/* Where completions may be missing, a request of this age is no longer expected to end. */
#define STALE_NS (100 * NS_PER_MS)

struct event_tally {
	uint64_t count, first_ns, last_ns;
};

struct op_coverage {
	struct event_tally creations, inserts, issues;
	uint64_t completions;
	bool ends_unseen;     /* old kernels report the end of no flush, nor of some commands */
	uint64_t answered_ns; /* the latest issue of a request that has completed */
};

struct device_coverage {
	struct io_dev dev;
	bool asked_for_flush; /* a request was created with REQ_PREFLUSH */
	bool ended_flush;     /* and then such a sequence ended */
	struct op_coverage ops[IO_OP_COUNT];
};

struct coverage {
	const struct trace_info *info;
	struct device_states devices;
	uint64_t start_ns; /* of the first event after the latest gap */
	bool started;
	bool has_completions;
	bool gave_up; /* on a request, since completions were found to be missing */
	/* Completions without an issue, too late to end a request from before start_ns. */
	struct event_tally late_unmatched;
};

void coverage_init(struct coverage *coverage, const struct trace_info *info);
void coverage_free(struct coverage *coverage);

/* Takes each event of a request, and each gap, before it is paired. */
void coverage_event(struct coverage *coverage, const struct io_event *event, struct error *err);
void coverage_matched(struct coverage *coverage, const struct io_request *request,
		      struct error *err);
void coverage_unmatched(struct coverage *coverage, const struct io_event *completion,
			struct error *err);
/* That completion has found its issue after all, which was read later. */
void coverage_matched_late(struct coverage *coverage, const struct io_event *completion);

/* Whether the file has none at all for this operation on this device, although it should. */
bool coverage_lacks_completions(const struct coverage *coverage, struct io_dev dev, enum io_op op);
bool coverage_lacks_issues(const struct coverage *coverage, struct io_dev dev, enum io_op op);
bool coverage_lacks_flushes(const struct device_coverage *device);

/* Whether events are missing here and there, as when those of one CPU are. */
bool coverage_lacks_some_issues(const struct coverage *coverage);
bool coverage_lacks_some_completions(const struct coverage *coverage,
				     const struct pending_list *issued);

#endif
