/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells I/O that failed from what a sound device merely refuses. */
#ifndef BLKSNOOP_MODEL_FAILURE_H
#define BLKSNOOP_MODEL_FAILURE_H

#include <errno.h>
#include <string.h>

#include "model/request.h"

static inline bool io_error_is_failure(int32_t error, enum io_op op, bool is_command)
{
	/* EAGAIN answers a submitter that asked not to wait, and that will try again. */
	if (!error || error == -EAGAIN)
		return false;
	if (op == IO_READ || op == IO_WRITE)
		return true;
	/* Drives are polled and probed with commands, and an error is how they answer no. */
	if (is_command)
		return false;
	/* The feature is missing. SCSI says that of a discard or write-zeroes with EREMOTEIO. */
	return error != -EOPNOTSUPP && (error != -EREMOTEIO || op == IO_FLUSH);
}

static inline bool io_request_failed(const struct io_request *request)
{
	return io_error_is_failure(request->error, request->type.op,
				   request->is_command && !request->sector);
}

static inline bool io_completion_failed(const struct io_event *completion)
{
	uint64_t sector = completion->sector;
	enum io_op op = completion->type.op;

	return io_error_is_failure(
		completion->error, op,
		op == IO_OTHER && (!sector || sector == SECTOR_UNSET || sector == UINT32_MAX));
}

/* A stacked device also turns read-ahead away whenever it is short of something. */
static inline bool io_stacked_bio_failed(const struct io_stacked_bio *stacked)
{
	const struct io_bio *bio = stacked->bio;

	return io_error_is_failure(stacked->error, bio->type.op, false) && !bio->type.readahead;
}

/* A queue without a disk, such as NVMe's admin queue, is traced as 0,0. It takes only commands. */
static inline bool io_dev_is_diskless(struct io_dev dev)
{
	return !io_dev_key(dev);
}

#endif
