/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps what an abbreviated long option meant in a release, whatever options have come since. */
#ifndef BLKSNOOP_RUN_ABBREVIATIONS_H
#define BLKSNOOP_RUN_ABBREVIATIONS_H

#include "run/command.h"

/*
 * "word" is an argument such as "--st" or "--st=1". Returns the one of "options" for which it stood
 * in a release of that command or subcommand, or NULL if it stood for none or for several.
 */
const struct option_spec *abbreviation_find(const char *command, const struct option_spec *options,
					    const char *word);

#endif
