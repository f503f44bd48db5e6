/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A bio: one piece of I/O as it was submitted to a device. On a disk it becomes part of a request.
 * A stacked device (dm, md, zram) makes none: it does the work itself, or sends bios of its own to
 * the devices beneath it.
 *
 *   submitted            admitted              issued            done
 *       |-- admission ------|--- scheduler -------|---- device ----|       on a disk
 *       |-- inside --|------------ beneath --------------|- inside -|      on a stacked device
 *
 * All that these structs point to lasts only for the call that delivers them.
 */
#ifndef BLKSNOOP_MODEL_BIO_H
#define BLKSNOOP_MODEL_BIO_H

#include <string.h>

#include "model/event.h"

struct io_cause;
struct io_file;

/* What is known of a bio where it is first submitted. Every bio that is made from it has a copy. */
struct io_bio_origin {
	uint64_t submitted_ns;
	uint64_t held_ns; /* by a limit of its cgroup, before that; 0 if that is not known */
	uint64_t sector;  /* of the whole of that first bio */
	struct io_dev dev;
	/* Shared copies (base/containers/intern.h), which the bio holds. Only the submitter is
	 * never NULL. */
	const struct io_task *submitter;
	const struct io_cause *cause;
	const struct io_file *file;
};

struct io_bio {
	const struct io_bio *next; /* in its request, by sector */
	uint64_t submitted_ns;	   /* to this device */
	uint64_t admitted_ns;	   /* when it got a request or joined one; on a disk only */
	uint64_t sector;	   /* of the part that is in this request, if it was split */
	uint32_t sectors;
	struct io_dev dev;
	struct io_type type; /* as submitted */
	bool from_above;     /* a stacked device made it, so that "origin" is of another bio */
	struct io_bio_origin origin;
};

/* Where a stacked bio's time went, following at each layer the part of it that ended last. */
struct io_bio_path {
	/* The layer that held it longest, which may be its own; if layer_ns is not 0. */
	struct io_dev layer;
	uint64_t layer_ns;
	bool reached_disk; /* else the rest is 0 */
	struct io_dev disk;
	uint64_t admission_ns, scheduler_ns, device_ns;
};

#define BIO_BENEATH_MAX 32

/* A bio that has ended on a stacked device. */
struct io_stacked_bio {
	const struct io_bio *bio;
	uint64_t done_ns;
	/* The time in which nothing that was made from it was on a device beneath. */
	uint64_t inside_ns;
	bool inside_known; /* else the kernel did not show what became of it, and inside_ns is 0 */
	int32_t error;
	struct io_bio_path path;
	/* The devices to which this one has passed bios so far. The list only grows. */
	const struct io_dev *beneath;
	uint32_t beneath_count;
};

static inline uint64_t io_stacked_bio_total_ns(const struct io_stacked_bio *stacked)
{
	return stacked->done_ns - stacked->bio->submitted_ns;
}

#endif
