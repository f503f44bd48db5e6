/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Charges each slow wait to one place on one device, and keeps the longest at each.
 *
 * The place is that of the fault, which need not be where the time was spent: a wait in a queue or
 * a layer above a disk that was slow just then is the disk's. blksnoop-report(8) has the rules.
 */
#ifndef BLKSNOOP_DIAGNOSE_WAITS_H
#define BLKSNOOP_DIAGNOSE_WAITS_H

#include "diagnose/culprit.h"
#include "model/sink.h"

/* A wait of this length is worth telling even if it happened once. */
#define NOTABLE_WAIT_NS (100 * NS_PER_MS)
#define PLACE_VICTIMS 6

struct place {
	uint64_t count;
	struct span first_to_last;
	struct spans waiting;
	struct wait victims[PLACE_VICTIMS]; /* the longest wait of each name */
	uint32_t victim_count;
};

/* Of a disk or a stacked device. */
struct device_waits {
	struct io_dev dev;
	struct profile *profile;	   /* NULL until it completes a request */
	struct place *places[WHERE_COUNT]; /* NULL until a slow wait */
	uint64_t spent_ns[WHERE_COUNT];	   /* by all waits, slow or not, where they were spent */
	struct wait longest;		   /* of its requests, slow or not */
	struct wait hung_sync; /* the longest fsync that has not returned; else of no length */

	struct activity activity;
	uint64_t last_full_ns; /* when the latest request ended that had waited for admission */
	uint64_t last_slow_ns; /* how long the latest slow request took */
	struct spans slow;     /* while a request was in the disk for too long */
	struct spans stalled;  /* the same, and for far longer than usual */
};

struct waits {
	struct device_states devices;
	const struct sink *sink; /* for the devices, and to record a failure */
};

void waits_init(struct waits *waits, const struct sink *sink);
/* The profile must have taken the request, and must outlive the waits. */
void waits_add_request(struct waits *waits, struct profile *profile,
		       const struct io_request *request);
void waits_add_stacked_bio(struct waits *waits, const struct io_stacked_bio *stacked);
void waits_add_sync(struct waits *waits, const struct io_sync *sync);
void waits_add_dirty_pause(struct waits *waits, const struct io_dirty_pause *pause);
void waits_free(struct waits *waits);

/* NULL if nothing has waited on it. */
const struct device_waits *waits_find(const struct waits *waits, struct io_dev dev);

#endif
