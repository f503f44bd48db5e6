/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows each bio from its submission to its end.
 *
 *    remap              queue           getrq, merge             its request ends
 *   ------> ANNOUNCED --------> QUEUED --------------> ADMITTED ------------------> one of its bios
 *                               ^    |
 *          queue, with no remap +    +-- bio_complete --> a bio of a stacked device
 *
 * A "layer" is any device that takes bios. The "children" of a bio on a stacked device are those
 * that are made from it for the layers beneath. A bio that is admitted in part is cut in two, so
 * the admitted ones tile their requests exactly, however those were merged; no more ties them to
 * the pairer's. A gap empties every state. Of several bios that an event fits, the newest is meant,
 * so a "leftover", whose end went unseen, lends nothing to a later one.
 *
 * An NVMe multipath head hands the very bio that it got to a path. The kernel traces neither its
 * second queueing nor its end on the head, so it ends when its last request does.
 */
#ifndef BLKSNOOP_TRACK_BIO_BIOS_H
#define BLKSNOOP_TRACK_BIO_BIOS_H

#include "model/source.h"
#include "track/bio/bio_table.h"

#define BIO_OFFSETS_MAX 64
#define BIO_THREADS 256

/* Where a layer puts the bios that it passes on without a remap event; see bio_offsets.c. */
struct bio_offset {
	struct bio_layer *target;
	uint64_t sectors; /* modulo 2^64 */
};

struct bio_layer {
	struct io_dev dev;
	uint32_t open, open_own; /* its unfinished bios, and those of them that are not foreign */
	bool takes_bios;	 /* unlike a partition, whose bios are queued on its disk */
	bool makes_requests;
	bool completes; /* it reports the ends of bios, as md and zram do only from Linux 4.12 */
	bool has_ended[IO_OP_COUNT];
	bool remaps[IO_OP_COUNT];
	bool writes_parity;
	/* When the latest bio to get a request, or to end on a stacked device, was submitted. */
	uint64_t served_ns[IO_OP_COUNT];
	/* Bios admitted up to then may be taken for part of the wrong request: bio_requests.c. */
	uint64_t unsure_until_ns;
	uint64_t crowded_ns; /* when a search last found more bios at a sector than it can list */

	struct io_dev beneath[BIO_BENEATH_MAX];
	uint32_t beneath_count;

	struct open_bio *unflushed; /* bios whose flush has not been passed on; the newest first */
	uint64_t flushed_ns;	    /* when a flush last came back from beneath */
	struct bio_ref last_flush;
	struct io_dev last_flush_target;

	struct bio_offset offset, proposed;
	uint32_t votes;
	bool reads_inline;
};

struct bio_tracker;

struct bio_tracker_ops {
	/*
	 * A bio is submitted that was made from no other. This may set its cause, its file and how
	 * long it was held. It returns the submitter, which is the event's task unless it was held.
	 */
	const struct io_task *(*label)(struct bio_tracker *tracker, const struct io_event *queue,
				       struct io_bio_origin *origin);
	void (*stacked)(struct bio_tracker *tracker, const struct io_stacked_bio *stacked,
			bool foreign);
};

/* The latest bio that a thread has submitted. */
struct bio_thread {
	uint32_t tid;
	uint64_t time_ns;
	struct bio_ref bio;
};

struct bio_tracker {
	const struct bio_tracker_ops *ops;
	const struct trace_info *info;
	struct error *err;
	bool has_volumes; /* see bio_scope.h */

	struct bio_table table;
	struct device_states layers;
	struct bio_thread threads[BIO_THREADS];
	uint64_t gap_until_ns;
	bool has_shed; /* so that a bio may end whose start was not traced */
	bool has_unmarked_gaps;
	bool sees_admissions; /* getrq and both merges are traced */
	bool has_stacks;      /* a bio has had a child */

	struct bio_layer *with_offset[BIO_OFFSETS_MAX];
	uint32_t offset_count;
	struct {
		struct bio_layer *layer; /* NULL after a gap */
		uint64_t sector;
		uint32_t sectors;
	} last_ended;
};

void bios_init(struct bio_tracker *tracker, const struct bio_tracker_ops *ops,
	       const struct trace_info *info, struct error *err);
/* Takes the events of bios, creations, front merges and gaps, and ignores others. */
void bios_event(struct bio_tracker *tracker, const struct io_event *event);
void bios_free(struct bio_tracker *tracker);

/* Lists a finished request's bios in it. */
void bios_attach(struct bio_tracker *tracker, struct io_request *request);
/* The first bio of an unfinished request, or NULL. */
const struct io_bio *bios_first(const struct bio_tracker *tracker,
				const struct io_request *request);
/* Ends those bios, once the request has been delivered. */
void bios_detach(struct bio_tracker *tracker, const struct io_request *request);
/* Whether the ends of this stacked device's bios show, as far as is known yet. */
bool bios_device_completes(const struct bio_tracker *tracker, struct io_dev dev);
/* Whether a request, before its bios are attached, starts with a foreign bio. */
bool bios_is_foreign(const struct bio_tracker *tracker, const struct io_request *request);
/* Forgets the bios of a completion that ended no request. */
void bios_stray(struct bio_tracker *tracker, const struct io_event *completion);

/*
 * The next bio after "previous", or the first after NULL, that has waited "least_ns" for a request,
 * or in a stacked device that has not passed it on. It is described as if it were a request.
 */
struct open_bio *bios_next_stuck(struct bio_tracker *tracker, const struct open_bio *previous,
				 uint64_t now_ns, uint64_t least_ns, struct io_request *request);

#endif
