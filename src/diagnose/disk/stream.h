/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds a limit on bandwidth under a stream of large requests that has no queue, such as dd's.
 *
 * The disk must be busy throughout at a flat rate, although it has done such a request far quicker.
 * That is a throttle's allowance, unless it ever kept a higher rate up: then it has slowed.
 */
#ifndef BLKSNOOP_DIAGNOSE_DISK_STREAM_H
#define BLKSNOOP_DIAGNOSE_DISK_STREAM_H

#include "base/span.h"
#include "diagnose/disk/ceiling.h"
#include "model/request.h"

#define STREAM_LEAST_BYTES (64 * KIB)
#define STREAM_SIZES 8

/* A zeroed struct is ready. */
struct stream_rate {
	uint64_t quickest_ns[STREAM_SIZES]; /* for each power of two from STREAM_LEAST_BYTES */
	struct span window;
	struct work work;
	uint64_t busy_ns;
	struct interval flat,
		longest_flat;	/* the latest windows that agree, and the most that did */
	uint64_t flat_until_ns; /* when those last lasted */
};

/* Takes a read or write of at least STREAM_LEAST_BYTES, and the length of its service. */
void stream_rate_add(struct stream_rate *stream, const struct io_request *request,
		     uint64_t service_ns);
/* CEILING_NONE unless it held at some time from "since_ns" on. */
struct ceiling stream_rate_ceiling(const struct stream_rate *stream,
				   const struct throughput *throughput, uint64_t since_ns);

#endif
