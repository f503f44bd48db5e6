/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Options as Python's argparse takes them: prefixes, lists of values, and then a subcommand. */
#ifndef BLKSNOOP_CMD_IOSNOOP_CLI_ARGPARSE_H
#define BLKSNOOP_CMD_IOSNOOP_CLI_ARGPARSE_H

#include "cmd/iosnoop_cli/table.h"
#include "run/command.h"

/* An option whose argument is spelt with this ending takes one or more values. */
#define LIST_MARK "..."

struct argparse {
	const char *name; /* of the command or subcommand */
	char **next;	  /* ends with NULL */
	const struct option_spec *options;
	/* A word like these ends a list, if no other does. NULL-terminated; may be NULL. */
	const char *const *subcommands;
	struct error *err;

	const char *option; /* its name, for messages */
	char *value;	    /* the first */
	struct word_list values;
};

/* Returns the option's key, or 0 at the first word that is no option or after an error. */
int argparse_next(struct argparse *parser);
/* Returns the value's place among the choices, which end with NULL. */
uint32_t argparse_choice(struct argparse *parser, const char *const *choices);
/* The value in millionths. */
int64_t argparse_decimal(struct argparse *parser);
/* A time, in millionths of the unit that a bare number has; see parse_duration(). */
int64_t argparse_time(struct argparse *parser, uint64_t bare_ns, bool positive);

#endif
