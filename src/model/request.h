/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One request that was issued to a device, and the audit of everything that was not one. */
#ifndef BLKSNOOP_MODEL_REQUEST_H
#define BLKSNOOP_MODEL_REQUEST_H

#include "model/event.h"

/* Its tasks are shared. To keep it beyond the call that delivers it, see model/task_table.h. */
struct io_request {
	uint64_t created_ns; /* block_getrq, else queued_ns */
	uint64_t queued_ns;  /* the first insert, else the first issue */
	uint64_t issued_ns;  /* the last issue before any part completed */
	uint64_t done_ns;
	uint64_t latency_ns; /* done_ns - issued_ns, except that a log may state it more coarsely */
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

/* The bytes that count towards bandwidth: discards and write-zeroes only name a range. */
static inline uint64_t io_request_data_bytes(const struct io_request *request)
{
	return request->type.op == IO_READ || request->type.op == IO_WRITE ? request->bytes : 0;
}

struct io_audit {
	uint64_t requests;
	uint64_t lost_events;
	uint64_t unmatched; /* completions with no issue */
	uint64_t in_flight; /* issues with no completion, including the dropped */
	uint64_t dropped;   /* given up on: after a loss, or when the table was full */
	uint64_t requeues;
	uint64_t errors;
	bool loss_uncounted; /* lost_events is only a lower bound */
};

#endif
