/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "run/abbreviations.h"

#include <string.h>

#include "base/macros.h"

#define TRACING "input buffer-size stats help version"

/* The long options of each release, oldest first. A release adds its rows; no row ever changes. */
static const struct {
	const char *command;
	const char *names;
} released[] = {
	{ "iosnoop", "device iotype name pid queue start end min-latency json " TRACING },
	{ "iolatency", "device iotype queue timestamp microseconds " TRACING },
	{ "biosnoop", "disk min pattern queue timestamp " TRACING },
	{ "ioburst", "device bandwidth iops window count interval verbose pid milliseconds seconds "
		     "microseconds nanoseconds humanized json " TRACING },
	{ "record", "output device force " TRACING },
	{ "report", "device iops bandwidth volume json html " TRACING },
	{ "check", TRACING },
	{ "iosnoop-cli", "data input basedate columns io-commands io-device io-pids io-types since "
			 "until verbose stats help version" },
	{ "csv", "dialect output separator help" },
	{ "plot", "backend colormap fig-output fig-size hspace plot-type square subplot-conditions "
		  "x-interval x-max y-interval y-max help" },
};

/* Returns where the only name with this prefix starts, or NULL. */
static const char *only_match(const char *names, const char *prefix, size_t length)
{
	const char *match = NULL;

	while (*names) {
		if (length <= strcspn(names, " ") && !strncmp(names, prefix, length)) {
			if (match)
				return NULL;
			match = names;
		}
		names += strcspn(names, " ");
		names += strspn(names, " ");
	}
	return match;
}

const struct option_spec *abbreviation_find(const char *command, const struct option_spec *options,
					    const char *word)
{
	const char *name = NULL;

	if (strncmp(word, "--", 2) != 0)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(released) && !name; i++) {
		if (!strcmp(released[i].command, command))
			name = only_match(released[i].names, word + 2, strcspn(word + 2, "="));
	}
	for (; name && options->key; options++) {
		size_t length = strcspn(name, " ");

		if (!strncmp(options->name, name, length) && !options->name[length])
			return options;
	}
	return NULL;
}
