/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each command tells the dispatcher, the option parser and the help. */
#ifndef BLKSNOOP_RUN_COMMAND_H
#define BLKSNOOP_RUN_COMMAND_H

#include "base/error.h"

/* Options with no letter take their keys from here on. */
#define LONG_ONLY 256

struct option_spec {
	int key;
	const char *name;
	const char *argument; /* NULL if it takes none */
	const char *help;
};

struct run;

struct command {
	const char *name;
	const char *summary;
	const char *usage;		   /* what follows the name */
	const struct option_spec *options; /* ends with a key of 0 */
	const char *examples;
	bool traces; /* it takes the options that all tracing commands share */
	/* A failure is recorded in run->err. argv[0] is the command's name. */
	void (*main)(struct run *run, int argc, char **argv);
};

extern const struct command command_iosnoop, command_iolatency, command_biosnoop, command_ioburst,
	command_iosnoop_cli, command_record, command_report, command_check;

#endif
