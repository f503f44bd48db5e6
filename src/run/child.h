/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command that a run traces around. */
#ifndef BLKSNOOP_RUN_CHILD_H
#define BLKSNOOP_RUN_CHILD_H

#include <sys/types.h>

#include "base/error.h"

/* Its end asks the run to stop. With "quiet_stdout" it writes to our stderr instead. */
pid_t child_start(char **argv, bool quiet_stdout, struct error *err);
/* Ends it if it still runs, and notes a failure. */
void child_finish(pid_t child, const char *name);

#endif
