/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One request that was issued to a device, and the audit of everything that was not one. */
#ifndef BLKSNOOP_MODEL_REQUEST_H
#define BLKSNOOP_MODEL_REQUEST_H

#include "base/macros.h"
#include "model/bio.h"

/* Its tasks are shared. To keep it beyond the call that delivers it, see model/task_table.h. */
struct io_request {
	uint64_t created_ns; /* block_getrq, else queued_ns */
	uint64_t queued_ns;  /* the first insert, else the first issue */
	uint64_t issued_ns;  /* the last issue before any part completed */
	uint64_t done_ns;
	uint64_t latency_ns; /* done_ns - issued_ns, except that a log may state it more coarsely */
	uint64_t retry_ns;   /* from the first issue to issued_ns */
	uint64_t requeued_ns; /* the latest time that it left the device unfinished, or 0 */
	uint64_t sector;
	uint64_t bytes;
	struct io_dev dev;
	struct io_type type;
	const struct io_task *owner;	/* on CPU at created_ns */
	const struct io_task *inserter; /* at queued_ns */
	const struct io_task *issuer;	/* at issued_ns */
	int32_t error;
	bool creation_seen;
	bool insert_seen;
	bool is_command; /* passthrough: it has no sectors, though it may have bytes */
	/* It had REQ_PREFLUSH: from its creation to its issue it waited for a cache flush. */
	bool awaited_flush;

	/* Known only once it has finished or is stuck, and only if its bios were seen; else 0. */
	const struct io_bio *bios;	 /* these two last only for the call that delivers it */
	const struct io_bio *oldest_bio; /* the one that has waited longest */
	const struct io_cause *cause;	 /* that of its first bio, where causes are traced */
	uint64_t before_creation_ns;	 /* from that bio's submission to created_ns */
	uint64_t admission_ns;		 /* of that time, what the bio spent in no request at all */
};

/* Which moment, and so which task, a view treats as the start of a request. */
enum io_origin {
	IO_FROM_ISSUE,
	IO_FROM_QUEUE,
	IO_FROM_CREATION,
};

static inline uint64_t io_request_start_ns(const struct io_request *request, enum io_origin origin)
{
	if (origin == IO_FROM_ISSUE)
		return request->issued_ns;
	return origin == IO_FROM_QUEUE ? request->queued_ns : request->created_ns;
}

static inline uint64_t io_request_latency_ns(const struct io_request *request,
					     enum io_origin origin)
{
	return request->issued_ns - io_request_start_ns(request, origin) + request->latency_ns;
}

static inline const struct io_task *io_request_task(const struct io_request *request,
						    enum io_origin origin)
{
	if (origin == IO_FROM_ISSUE)
		return request->issuer;
	return origin == IO_FROM_QUEUE ? request->inserter : request->owner;
}

/* When its oldest bio was submitted to this device, else when it was created. */
static inline uint64_t io_request_submitted_ns(const struct io_request *request)
{
	return request->created_ns - request->before_creation_ns;
}

/* From here on, its time is the device's: a flush that it waited for, and every retry, included. */
static inline uint64_t io_request_entered_ns(const struct io_request *request)
{
	return request->awaited_flush ? request->created_ns :
					max_u64(sub_or_zero(request->issued_ns, request->retry_ns),
						request->created_ns);
}

/* The whole wait: for a request, in the scheduler, and in the device. */
static inline uint64_t io_request_total_ns(const struct io_request *request)
{
	return request->before_creation_ns + io_request_latency_ns(request, IO_FROM_CREATION);
}

/* Who submitted its oldest bio, above any stacked devices; else its owner. */
static inline const struct io_task *io_request_submitter(const struct io_request *request)
{
	return request->oldest_bio ? request->oldest_bio->origin.submitter : request->owner;
}

/* The bytes that count towards bandwidth: discards and write-zeroes only name a range. */
static inline uint64_t io_request_data_bytes(const struct io_request *request)
{
	return request->type.op == IO_READ || request->type.op == IO_WRITE ? request->bytes : 0;
}

/* The events that another tool's file turned out to lack, as a bit set. */
enum io_lack {
	/* All those of some operation on some device. */
	IO_LACKS_COMPLETIONS = 1 << 0,
	IO_LACKS_ISSUES = 1 << 1,
	IO_LACKS_FLUSHES = 1 << 2,
	/* Some here and there, as when a CPU's events are missing. */
	IO_LACKS_SOME_COMPLETIONS = 1 << 3,
	IO_LACKS_SOME_ISSUES = 1 << 4,
};

struct io_audit {
	uint64_t requests;
	uint64_t lost_events;
	uint64_t unmatched; /* completions with no issue */
	uint64_t in_flight; /* issues with no completion, including the dropped */
	uint64_t dropped;   /* given up on: after a loss, or when the table was full */
	uint64_t doubtful;  /* pairings that the events left open */
	uint64_t requeues;
	uint64_t errors;
	uint64_t shed_ns; /* for so long, detail was shed: see kernel/tracefs/budget.h */
	uint32_t lacks;	  /* enum io_lack */
	/* Only on old kernels. */
	uint64_t untimed_flushes;   /* that ended without an event */
	uint64_t possible_discards; /* requests that count as writes */
	bool loss_uncounted;	    /* lost_events is only a lower bound */
};

#endif
