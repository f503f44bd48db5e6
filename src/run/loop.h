/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a run sleeps: one poll() for the source, and for whatever else waits for something. */
#ifndef BLKSNOOP_RUN_LOOP_H
#define BLKSNOOP_RUN_LOOP_H

#include <poll.h>

#include "model/source.h"

#define HANDLERS_MAX 32

/* Waits for any of a descriptor, a signal and a time. Its owner may change the fd and the time. */
struct loop_handler {
	/* Is called between batches, never inside a sink. It may add and remove handlers. */
	void (*wake)(struct loop_handler *handler);
	int fd;		 /* -1 for none */
	short events;	 /* as for poll(); a hang-up or an error always counts */
	int signal;	 /* 0 for none; several handlers may share one */
	uint64_t due_ns; /* by CLOCK_MONOTONIC; 0 for never, to which it is set when it comes */

	/* Set by the loop. */
	short revents;
	int arrivals; /* of the signal, when it was last woken */
};

/* A zeroed struct is empty. */
struct loop {
	struct loop_handler *handlers[HANDLERS_MAX]; /* NULL where there is room */
	uint32_t slots_used;
	struct pollfd *polls;
	uint32_t poll_room;
	uint64_t glance_ns; /* loop_glance() does nothing before this */
};

int loop_add(struct loop *loop, struct loop_handler *handler, struct error *err);
void loop_remove(struct loop *loop, struct loop_handler *handler);
/* Wakes handlers until the source is to be read, or the run is asked to stop. */
int loop_wait(struct loop *loop, const struct source_wait *source, struct error *err);
/* Wakes those that are due, without sleeping. It is cheap enough to call for every batch. */
int loop_glance(struct loop *loop, struct error *err);
void loop_free(struct loop *loop);

#endif
