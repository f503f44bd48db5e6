/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps a live trace's description of the machine up to date: its name, devices and mounts. */
#ifndef BLKSNOOP_KERNEL_MACHINE_SURVEY_H
#define BLKSNOOP_KERNEL_MACHINE_SURVEY_H

#include <stdio.h>

#include "kernel/machine/sysfs.h"
#include "model/source.h"

/* A zeroed struct has seen nothing. */
struct survey {
	uint64_t revision; /* of the table of devices, as far as it has been described */
	uint64_t uevents;
	FILE *mounts;
};

/* A count that changes whenever a device of any kind comes, goes or is renamed; else always 0. */
uint64_t survey_uevents(const struct machine *machine);
/* Adds what is new since the last call. A light trace gets no mount points. */
int survey_update(struct survey *survey, const struct machine *machine, struct trace_info *info,
		  struct error *err);
void survey_close(struct survey *survey);

#endif
