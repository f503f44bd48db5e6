/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file systems that are mounted from block devices, found without touching a disk. */
#ifndef BLKSNOOP_KERNEL_MACHINE_MOUNTS_H
#define BLKSNOOP_KERNEL_MACHINE_MOUNTS_H

#include <stdio.h>

#include "kernel/machine/sysfs.h"

struct mount {
	struct io_dev dev;
	const char *type, *point, *options; /* until the next call */
};

/* Returns NULL if the table cannot be read. The other calls accept that. */
FILE *mounts_open(const struct machine *machine);
/* Whether something was mounted or unmounted since this was last asked, or the table opened. */
bool mounts_changed(FILE *table);
/* Steps through the table in the order of mounting. At its end, starts over and returns false. */
bool mounts_next(FILE *table, struct mount *mount);
void mounts_close(FILE *table);

#endif
