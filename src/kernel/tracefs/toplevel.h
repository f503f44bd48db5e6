/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Borrows the top-level trace buffer on kernels that have no instances, and gives it back. */
#ifndef BLKSNOOP_KERNEL_TRACEFS_TOPLEVEL_H
#define BLKSNOOP_KERNEL_TRACEFS_TOPLEVEL_H

#include <tracefs.h>

#include "base/error.h"

struct toplevel_state {
	uint64_t buffer_kb;
	uint64_t recording;
	char clock[24];
};

/* Returns a locked descriptor of the tracing directory, or -1 if the buffer is in use. */
int toplevel_borrow(struct tracefs_instance *top, struct toplevel_state *saved, struct error *err);
void toplevel_restore(struct tracefs_instance *top, const struct toplevel_state *saved);
/* Restores it for a run that was killed. Returns whether there was one. */
bool toplevel_reclaim(struct tracefs_instance *top);

#endif
