/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a disk was busy with, and for whom, in any recent span of time; in bounded memory.
 *
 * A request's "service" is its time in the device since the completion before it. The services add
 * up to the time in which the disk was busy, whatever the sizes, so a discard or a flush weighs
 * what it cost. They are summed in slices of time, which are the longer the older they are:
 *
 *	oldest |          slice          |    slice    | slice |  |..| now
 *
 * A slice that a span covers in part counts in proportion.
 */
#ifndef BLKSNOOP_DIAGNOSE_DISK_LOAD_H
#define BLKSNOOP_DIAGNOSE_DISK_LOAD_H

#include "base/span.h"
#include "diagnose/party.h"
#include "model/file.h"
#include "model/request.h"
#include "stats/ratio.h"

#define SLICE_PARTIES 6
/* Room for the paths that track/origin/files.h keeps. */
#define LOAD_PATH_SIZE 1032

struct service {
	struct span span;
	uint64_t usual_ns; /* for such a request with nothing in its way */
	uint64_t idle_ns;  /* for how long the disk had had nothing to do before it */
	enum io_op op;
	bool was_retried;      /* for most of that time */
	bool emptied_cache;    /* a flush, of enough data to explain its length */
	uint64_t cached_bytes; /* a flush: written since the one before */
};

struct load_figures {
	double busy_ns, requests, bytes, write_bytes;
	double usual_ns; /* the sum over the requests */
};

struct party_load {
	uint64_t key;
	/* All three are held. The file is the one that has had most of its bytes, or NULL. */
	const struct io_cause *cause;
	const struct io_task *task;
	const struct io_file *file;
	double file_lead; /* in bytes, over all its other files */
	bool writes;
	bool is_several; /* processes of one name, for lack of room */
	struct load_figures figures;
	double discard_ns;
};

struct load_slice {
	struct span span;
	struct load_figures figures;
	double in_disk_ns, admission_ns; /* sums over the requests */
	double write_ns, discard_ns;	 /* of the busy time */
	struct service longest;
	struct party_load parties[SLICE_PARTIES];
	uint32_t party_count;
};

/* A zeroed struct is ready. */
struct disk_load {
	struct load_slice *slices; /* the oldest first */
	uint32_t count;
	struct party_load *last; /* in the newest slice; requests come in runs */
	uint64_t done_ns, flushed_ns, cached_bytes;
};

/* One party's part of the load. A zeroed struct is nobody's. */
struct load_share {
	struct party party;
	bool is_several; /* it is the largest of several processes of one name, and stands for all
			  */
	uint64_t busy_ns;
	struct ratio requests, bytes; /* its own, out of everyone's */
	enum io_op op;		      /* what most of it was */
	const struct io_file *file;   /* not held; that took most of its bytes, or NULL */
};

struct load_summary_of_span {
	uint64_t busy_ns, write_ns, discard_ns;
	uint64_t requests, bytes;
	uint64_t in_disk_ns, admission_ns, usual_ns; /* sums over the requests */
	struct service longest;			     /* cut to the span */
	/* Of the party that asks, and of what serves everybody, such as the journal. */
	uint64_t own_ns, own_requests, own_usual_ns;
	uint64_t shared_ns, shared_usual_ns;
	struct load_share
		top; /* the largest of the others, unless that is only one of many equals */
	const struct io_file *own_file;
};

/* Returns the length of the request's service. "start_ns" is when the trace began. */
uint64_t disk_load_add(struct disk_load *load, const struct io_request *request, uint64_t usual_ns,
		       uint64_t start_ns, struct error *err);
/* "own" is the party that asks, or NULL: then nothing counts as shared either. */
void disk_load_sum(const struct disk_load *load, struct span span, const struct party *own,
		   struct load_summary_of_span *sum);
void disk_load_free(struct disk_load *load);

#endif
