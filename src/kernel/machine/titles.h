/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The titles that servers give their processes, such as "postgres: checkpointer".
 *
 * A title lies in the process's own memory, and reading that can wait for a disk. So a thread of
 * its own does it, and whoever asks never waits.
 */
#ifndef BLKSNOOP_KERNEL_TITLES_H
#define BLKSNOOP_KERNEL_TITLES_H

#include "model/cause.h"

struct title {
	uint32_t pid;
	char text[CAUSE_NAME_SIZE]; /* empty if it has none */
};

/* A zeroed struct answers nothing. */
struct titles {
	bool running;
	int questions, answers;
	uint32_t unanswered;
};

/* "proc" is where procfs is. */
void titles_start(struct titles *titles, const char *proc);
/* The question is dropped if too many are waiting. */
void titles_ask(struct titles *titles, uint32_t pid);
/* Returns false if no answer comes within the time. */
bool titles_next(struct titles *titles, struct title *title, int timeout_ms);
void titles_stop(struct titles *titles);

/*
 * Takes "NAME:" and at most two plain words from the first string of a command line. Arguments may
 * hold secrets, so anything of another shape gives no title, or ends it.
 */
void title_from_command(char title[CAUSE_NAME_SIZE], const char *command);

#endif
