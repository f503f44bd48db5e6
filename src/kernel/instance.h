/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A trace buffer with its own events and filters, for one run. */
#ifndef BLKSNOOP_KERNEL_INSTANCE_H
#define BLKSNOOP_KERNEL_INSTANCE_H

#include "base/error.h"
#include "kernel/toplevel.h"

#define INSTANCE_PREFIX "blksnoop-"

struct instance {
	int root;	  /* the tracing directory, which is not ours to close */
	int fd;		  /* -1 if there is none */
	char name[32];	  /* Linux 3.x mishandles longer ones */
	bool borrowed;	  /* it is the top-level buffer, on a kernel without instances */
	bool own_options; /* else options are global, and must be left alone */
	bool own_filters; /* else filters are shared by all instances, and are not used */
	struct toplevel_state saved;
};

/* On failure too, instance_destroy() must follow. */
int instance_create(struct instance *instance, int root, struct error *err);
/* All files of the instance must be closed by now. */
void instance_destroy(struct instance *instance);

/* Removes what dead runs have left behind. Returns how many such runs there were. */
uint32_t instance_sweep(int root);

/* Picks a clock that all CPUs share, sizes the buffer, sets options, and stops recording. */
int instance_prepare(struct instance *instance, uint64_t buffer_kb, struct error *err);
/* "event" is "block/block_getrq". An empty filter is none. */
int instance_enable(struct instance *instance, const char *event, const char *filter,
		    struct error *err);
int instance_record(const struct instance *instance, bool on, struct error *err);
bool instance_set_option(const struct instance *instance, const char *name, bool on);

#endif
