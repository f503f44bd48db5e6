/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Regular expressions from the command line: compiled at a bounded cost, and read as Python's. */
#ifndef BLKSNOOP_BASE_TEXT_PATTERN_H
#define BLKSNOOP_BASE_TEXT_PATTERN_H

#include <regex.h>
#include <stdbool.h>
#include <stddef.h>

#define PATTERN_SIZE 4096

/* Compiles an extended regular expression. Returns false, with the reason, if it is refused. */
bool pattern_compile(regex_t *regex, const char *posix, bool ignore_case, char *reason,
		     size_t size);

/* Writes the extended expression that means what Python's does. Returns why not, or NULL. */
const char *pattern_from_python(char posix[PATTERN_SIZE], const char *python, bool anchored,
				bool ignore_case);

#endif
