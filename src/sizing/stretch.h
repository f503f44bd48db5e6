/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A stretch of one device's requests, and which of them waited for which.
 *
 * A thread submits its requests in order, and each is taken to have waited for those of the thread
 * that had completed by then. That keeps both the thread's depth and its think time. Threads whose
 * writes take turns, as under a journal or a database's log, are also one such sequence together.
 */
#ifndef BLKSNOOP_SIZING_STRETCH_H
#define BLKSNOOP_SIZING_STRETCH_H

#include "base/error.h"

#define NO_REQUEST UINT32_MAX

enum sequence {
	SEQUENCE_THREAD,
	SEQUENCE_WRITERS, /* the writes and flushes of all threads that take turns */
	SEQUENCE_START,	  /* a thread's first request follows the one before it on the device */
	SEQUENCES,
};

struct stretch_request {
	uint64_t submitted_ns, done_ns; /* from the start of the trace */
	uint32_t bytes, tid;
	uint8_t op;	   /* enum io_op */
	bool is_writeback; /* its submitter does not wait for it */

	/* Set by stretch_link(). In each sequence, who waits for its submission, and for its end.
	 */
	uint32_t after_submission[SEQUENCES], after_completion[SEQUENCES];
	uint32_t prerequisites; /* how many of those links lead here */
};

/* A zeroed struct is empty. */
struct stretch {
	struct stretch_request *requests;
	uint32_t count;

	/* Set by stretch_link(). */
	uint32_t overlapped; /* requests that their thread did not wait for before its next */
	bool has_serial_writers;
};

void stretch_add(struct stretch *stretch, const struct stretch_request *request, struct error *err);
/* Sorts the requests by submission, and links them. Every link leads to a later request. */
int stretch_link(struct stretch *stretch, struct error *err);
/* Leaves it empty. */
void stretch_free(struct stretch *stretch);

#endif
