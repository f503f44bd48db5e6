/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subcommand that draws the table as a latency heat map. */
#ifndef BLKSNOOP_CMD_IOSNOOP_CLI_PLOT_H
#define BLKSNOOP_CMD_IOSNOOP_CLI_PLOT_H

#include "cmd/iosnoop_cli/job.h"

void plot_main(struct table_job *job);

#endif
