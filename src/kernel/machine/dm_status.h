/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asks the device mapper what a device is made of. For kernel/machine/query_thread.h. */
#ifndef BLKSNOOP_KERNEL_MACHINE_DM_STATUS_H
#define BLKSNOOP_KERNEL_MACHINE_DM_STATUS_H

#include "model/event.h"

struct dm_query {
	const char *dev_folder;
	struct io_dev dev;

	char target[16]; /* of its first segment; empty if it could not be had */
	bool is_full;	 /* it is, or lies on, a thin pool that is out of space */
};

/* It reads no table, since one may hold a key, and commits no metadata. */
void dm_answer(void *dm_query);

#endif
