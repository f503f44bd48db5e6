/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A trace buffer with its own events and filters, for one run. */
#ifndef BLKSNOOP_KERNEL_TRACEFS_INSTANCE_H
#define BLKSNOOP_KERNEL_TRACEFS_INSTANCE_H

#include "base/error.h"
#include "kernel/tracefs/toplevel.h"

struct instance {
	struct tracefs_instance *top;	 /* the top-level buffer, which is not ours to free */
	struct tracefs_instance *handle; /* NULL if there is none */
	int fd;		  /* of its directory; holds the lock that marks it as in use */
	bool borrowed;	  /* it is the top-level buffer, on a kernel without instances */
	bool own_options; /* else options are global, and must be left alone */
	bool own_filters; /* else filters are shared by all instances, and are not used */
	struct toplevel_state saved;
};

/* On failure too, instance_destroy() must follow. */
int instance_create(struct instance *instance, struct tracefs_instance *top, struct error *err);
/* All files of the instance must be closed by now. */
void instance_destroy(struct instance *instance);

/* Removes what dead runs have left behind. Returns how many such runs there were. */
uint32_t instance_sweep(struct tracefs_instance *top);

/* Picks a clock that all CPUs share, sizes the buffer, sets options, and stops recording. */
int instance_prepare(struct instance *instance, uint64_t buffer_kb, struct error *err);
/* Has the reader woken by far fewer events, so that it sees a flood begin. */
void instance_wake_early(const struct instance *instance, bool early);
/* An empty filter is none. */
int instance_enable(struct instance *instance, const char *system, const char *event,
		    const char *filter, struct error *err);
int instance_record(const struct instance *instance, bool on, struct error *err);

#endif
