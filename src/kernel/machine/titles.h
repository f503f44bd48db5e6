/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The titles that servers give their processes, such as "postgres: checkpointer". */
#ifndef BLKSNOOP_KERNEL_MACHINE_TITLES_H
#define BLKSNOOP_KERNEL_MACHINE_TITLES_H

#include "model/cause.h"

/* For kernel/machine/query_thread.h: a title lies in memory that may have to be read from a disk.
 */
struct title_query {
	const char *proc; /* where procfs is */
	uint32_t pid;
	char title[CAUSE_NAME_SIZE]; /* the answer; empty if it has none */
};

void title_answer(void *title_query);

/*
 * Takes "NAME:" and at most two plain words from the first string of a command line. Arguments may
 * hold secrets, so anything of another shape gives no title, or ends it.
 */
void title_from_command(char title[CAUSE_NAME_SIZE], const char *command);

#endif
