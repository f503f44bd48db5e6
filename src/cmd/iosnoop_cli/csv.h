/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subcommand that writes the table as CSV. */
#ifndef BLKSNOOP_CMD_IOSNOOP_CLI_CSV_H
#define BLKSNOOP_CMD_IOSNOOP_CLI_CSV_H

#include "cmd/iosnoop_cli/job.h"

void csv_main(struct table_job *job);

#endif
