/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A request or a stacked bio that has ended, as the thread that submitted it saw it. */
#ifndef BLKSNOOP_TRACK_WAIT_ENDED_IO_H
#define BLKSNOOP_TRACK_WAIT_ENDED_IO_H

#include "model/request.h"
#include "model/wait/wait.h"

#define IO_STAGES_MAX 6

/* Where a bio or a request went. */
struct io_position {
	struct io_dev dev;
	uint64_t sector;
	bool whole; /* it has no sectors, and so serves the whole disk */
};

/* Each stage starts where the last ended. */
struct io_stages {
	struct span span;
	uint64_t in_disk_ns;
	uint32_t count;
	bool is_flush;	 /* or it waited longer for one than for its data */
	bool may_repeat; /* two stages may be in one layer of one device */
	struct io_stage {
		uint64_t end_ns;
		struct io_dev dev;
		enum where where;
	} list[IO_STAGES_MAX];
};

struct ended_io {
	struct io_position position; /* as it was submitted */
	const struct io_type *type;
	const struct io_task *submitter;
	bool is_own; /* else that may only have dispatched it, or share it with others */
	const struct io_cause *cause; /* may be NULL */
	bool is_swap;
	int32_t error; /* if it failed */
	struct io_stages stages;
};

/* "bio" is one of the request's, or NULL for the request as a whole. */
void ended_io_of_request(struct ended_io *io, const struct io_request *request,
			 const struct io_bio *bio);
void ended_io_of_stacked_bio(struct ended_io *io, const struct io_stacked_bio *stacked);

void io_stages_to_segments(const struct io_stages *stages, struct wait_segments *segments);
/* Adds the part of each stage that lies within a span. */
void io_stages_add_to(const struct io_stages *stages, struct span within,
		      struct wait_segments *segments);

#endif
