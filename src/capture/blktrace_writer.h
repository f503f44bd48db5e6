/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A sink that writes finished requests as blktrace's records, in time order.
 *
 * Each request becomes one bio that is queued, issued and completed. btt and fio go by the Q
 * records, which most inputs lack, so the input's own events would not do.
 */
#ifndef BLKSNOOP_CAPTURE_BLKTRACE_WRITER_H
#define BLKSNOOP_CAPTURE_BLKTRACE_WRITER_H

#include "base/containers/heap.h"
#include "base/outbuf.h"
#include "model/sink.h"

#define BLKTRACE_NAMES 1024

struct unwritten_request;

struct blktrace_writer {
	struct sink sink;
	struct outbuf *out;
	struct unwritten_request *requests;
	struct heap order; /* their indexes, by the time of each one's next record */
	uint64_t zero_ns, last_ns;
	uint32_t sequence;		      /* of the last record */
	uint64_t shortened;		      /* requests that began before what was written */
	struct io_task named[BLKTRACE_NAMES]; /* threads whose names were written, by their ID */
};

/* The writer is zeroed. */
int blktrace_writer_init(struct blktrace_writer *writer, struct outbuf *out, struct error *err);
void blktrace_writer_free(struct blktrace_writer *writer);

#endif
