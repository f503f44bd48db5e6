/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kinds of limit that a cgroup can have on a device. */
#ifndef BLKSNOOP_MODEL_LIMIT_H
#define BLKSNOOP_MODEL_LIMIT_H

#include <string.h>

#include "base/text/number.h"
#include "model/event.h"

/* No more limits than this are followed. */
#define CGROUP_LIMITS_MAX 1024

/* Captures store these numbers. */
enum limit_kind {
	LIMIT_READ_BYTES = 0,
	LIMIT_WRITE_BYTES = 1,
	LIMIT_READ_IOPS = 2,
	LIMIT_WRITE_IOPS = 3,
	LIMIT_KINDS,
};

static inline enum io_op limit_kind_op(enum limit_kind kind)
{
	return kind == LIMIT_READ_BYTES || kind == LIMIT_READ_IOPS ? IO_READ : IO_WRITE;
}

static inline bool limit_kind_is_bytes(enum limit_kind kind)
{
	return kind == LIMIT_READ_BYTES || kind == LIMIT_WRITE_BYTES;
}

/* The throttle's workers are bound to a CPU, unlike those of writeback: "kworker/0:2". */
static inline bool is_throttle_worker(const struct io_task *task)
{
	static const char prefix[] = "kworker/";

	return !strncmp(task->comm, prefix, strlen(prefix)) && is_digit(task->comm[strlen(prefix)]);
}

#endif
