/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/pattern.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* regcomp() can take exponential time and memory over nested repeats, so each has a cost. */
#define COST_MAX 24
#define COUNT_MAX 99

/* From the "[" that opens a set to the "]" that closes it, or to the last character. */
static const char *end_of_set(const char *p)
{
	p += p[1] == '^' ? 2 : 1;
	for (p += *p == ']'; *p && *p != ']'; p++) {
		const char *close = NULL;

		if (*p == '[' && p[1] && strchr(":.=", p[1]))
			close = strstr(p + 2, (const char[]){ p[1], ']', '\0' });
		if (close)
			p = close + 1;
	}
	return *p ? p : p - 1;
}

static const char *check_cost(const char *posix)
{
	bool after_group = false; /* or after a repeat, which nests just the same */
	uint32_t cost = 0;

	if (strlen(posix) >= PATTERN_SIZE)
		return "it is too long";
	for (const char *p = posix; *p; p++) {
		char first = *p;

		if (first == '\\' && p[1]) {
			cost += strchr("bB<>123456789", *++p) ? 4 : 0;
		} else if (first == '[') {
			p = end_of_set(p);
		} else if (first == '{') {
			char *end;

			if (strtoul(p + 1, &end, 10) > COUNT_MAX ||
			    (*end == ',' && strtoul(end + 1, &end, 10) > COUNT_MAX) || *end != '}')
				return "a count in braces must be a number below 100";
			p = end;
		}
		if (strchr("*+?{", first))
			cost += (first == '{' ? 5U : 1U) * (after_group ? 4 : 1);
		after_group = strchr(")*+?{", first);
	}
	return cost > COST_MAX ? "it has too many repeats" : NULL;
}

bool pattern_compile(regex_t *regex, const char *posix, bool ignore_case, char *reason, size_t size)
{
	const char *why = check_cost(posix);
	int status;

	if (why) {
		snprintf(reason, size, "%s", why);
		return false;
	}
	status = regcomp(regex, posix, REG_EXTENDED | REG_NOSUB | (ignore_case ? REG_ICASE : 0));
	if (status)
		regerror(status, regex, reason, size);
	return !status;
}
