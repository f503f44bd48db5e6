/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Marks the devices that the command line names as chosen. */
#ifndef BLKSNOOP_RUN_CHOOSE_H
#define BLKSNOOP_RUN_CHOOSE_H

#include "model/source.h"

/* What naming a stacked device selects. */
enum choice {
	CHOOSE_DISKS,  /* all requests on the disks beneath it */
	CHOOSE_BIOS,   /* those, and its bios; so it needs no disk */
	CHOOSE_OWN_IO, /* of those requests, only the ones that came through it */
};

int choose_live_devices(struct device_table *table, const char *const *names, uint32_t count,
			enum choice choice, struct error *err);
/* NVMe disks other than the boot disk; where there are none, every disk. */
int choose_data_disks(struct device_table *table, struct error *err);
/* Names come from the file alone, never from this machine. */
int choose_saved_devices(struct trace_info *info, const char *const *names, uint32_t count,
			 enum choice choice, struct error *err);

#endif
