/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What iosnoop-cli's own options leave for its two subcommands. */
#ifndef BLKSNOOP_CMD_IOSNOOP_CLI_JOB_H
#define BLKSNOOP_CMD_IOSNOOP_CLI_JOB_H

#include "cmd/iosnoop_cli/argparse.h"
#include "cmd/iosnoop_cli/table_sink.h"
#include "run/run.h"

struct table_job {
	struct run *run;
	struct argparse parser; /* at the subcommand's first option */
	struct table_sink table;
	const char *device;
	struct word_list columns;
	bool verbose;
};

/* Checks what is left of the command line once a subcommand has taken its options. */
int table_job_check(const struct table_job *job);
/* Opens the input and feeds the table, which is a copy of the job's that a view has completed. */
int table_job_run(struct table_job *job, struct table_sink *table, struct outbuf *out);
/* The help of the subcommand that the parser is in. */
_Noreturn void table_job_print_help(const struct table_job *job);

#endif
