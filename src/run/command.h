/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each command tells the dispatcher, the option parser and the help. */
#ifndef BLKSNOOP_RUN_COMMAND_H
#define BLKSNOOP_RUN_COMMAND_H

#include <stdint.h>

#include "base/error.h"

/* Options with no letter take their keys from here on. */
#define LONG_ONLY 256

struct option_spec {
	int key;
	const char *name;
	const char *argument; /* NULL if it takes none */
	const char *help;     /* NULL to accept the option without offering it */
};

/* The options that run/options.c handles for any command that declares them. */
enum shared_option {
	SHARED_INPUT = 1 << 0,
	SHARED_BUFFER_SIZE = 1 << 1,
	SHARED_STATS = 1 << 2,
	SHARED_LIGHT = 1 << 3,
	SHARED_CGROUP = 1 << 7,
	SHARED_CUT = 1 << 4, /* --since and --until */
};

/* Those of every command that either traces or reads a file. */
#define SHARED_TRACING \
	(SHARED_INPUT | SHARED_CUT | SHARED_BUFFER_SIZE | SHARED_CGROUP | SHARED_STATS)

struct run;

struct command {
	const char *name;
	/* The names of the tools that it replaces, to which it answers. NULL, or ends with NULL. */
	const char *const *aliases;
	const char *summary;
	const char *usage;		   /* follows the options that it does not name */
	const struct option_spec *options; /* ends with a key of 0 */
	const char *examples;
	uint32_t shared_options; /* of enum shared_option */
	/* A failure is recorded in run->err. argv[0] is the command's name. */
	void (*main)(struct run *run, int argc, char **argv);
};

extern const struct command command_iosnoop, command_iolatency, command_biosnoop, command_ioburst,
	command_iosnoop_cli, command_record, command_report, command_compare, command_check,
	command_top, command_watch, command_export;

#endif
