/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parses a command's options from its table, and their values with clear errors. */
#ifndef BLKSNOOP_RUN_OPTIONS_H
#define BLKSNOOP_RUN_OPTIONS_H

#include "run/command.h"

/*
 * Returns the key of the next option that is the command's own, with its value in optarg. Returns
 * 0 when none is left or after an error; the operands then start at argv[optind]. --help exits.
 */
int options_next(struct run *run, int argc, char **argv);
/* The default of each switch over those keys. */
void options_unhandled(struct run *run, int key);
void options_set_input(struct run *run, const char *path);
void options_print_table(const struct option_spec *options);
_Noreturn void options_print_help(const struct command *command);
_Noreturn void options_print_version(void);
/* For exits that bypass the run's own buffer. */
_Noreturn void options_exit_after_printing(void);

/* Cuts "-- COMMAND ..." off the arguments, and returns how many are left. */
int options_split_command(struct run *run, int argc, char **argv);
/* Takes the optional duration, which must be the last operand. */
void options_take_duration(struct run *run, int argc, char **argv);
/* Selects the requests that these processes own. The list is split at commas and white space. */
void options_take_pids(struct run *run, char *list);
void options_expect_end(struct run *run, int argc, char **argv);

/* "what" names the option in messages. Each returns 0 after recording an error. */
uint64_t option_integer(const char *what, const char *text, uint64_t least, uint64_t most,
			struct error *err);
/* A positive time, in seconds unless it has a unit. Returns nanoseconds. */
uint64_t option_seconds(const char *what, const char *text, uint64_t least_ns, struct error *err);
/* The same in milliseconds, which may be 0. */
uint64_t option_milliseconds(const char *what, const char *text, struct error *err);
/* A positive number of MiB, in bytes. */
uint64_t option_mebibytes(const char *what, const char *text, struct error *err);

#define OPTION_SECONDS_SIZE 32
/* For a banner: a time as it was given or, if that has a unit, as a number of seconds. */
const char *option_in_seconds(const char *text, char buffer[OPTION_SECONDS_SIZE]);
const char *option_type_glob(const char *text, struct error *err);

#endif
