/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/text/pattern.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

/*
 * regcomp() writes each repeat out in full, takes memory by the square of the branches that result,
 * and can take time by the number of ways in which a part matches the empty string. These limits
 * keep it to a fraction of a second.
 */
#define ATOMS_MAX 50000
#define BRANCHES_MAX 1000
#define EMPTY_WAYS_MAX 256
#define BRANCHES_TIMES_WAYS_MAX 4000
#define DEPTH_MAX 100

/* Of a part of a pattern, with its repeats written out. */
struct cost {
	uint64_t atoms, branches;
	uint64_t empty_ways;	  /* in which the whole part matches the empty string */
	uint64_t most_empty_ways; /* of any stretch within it; at least 1 */
};

static const struct cost nothing = { .empty_ways = 1, .most_empty_ways = 1 };
static const struct cost character = { .atoms = 1, .most_empty_ways = 1 };
/* Anchors and back-references make regcomp() copy what follows them; \b does so twice. */
static const struct cost anchor = { .branches = 1, .empty_ways = 2, .most_empty_ways = 2 };

static bool is_too_high(struct cost cost)
{
	return cost.atoms > ATOMS_MAX || cost.branches > BRANCHES_MAX ||
	       cost.most_empty_ways > EMPTY_WAYS_MAX ||
	       cost.branches * cost.most_empty_ways > BRANCHES_TIMES_WAYS_MAX;
}

static struct cost sequence(struct cost a, struct cost b)
{
	if (is_too_high(a) || is_too_high(b))
		return is_too_high(a) ? a : b;
	return (struct cost){ a.atoms + b.atoms, a.branches + b.branches,
			      a.empty_ways * b.empty_ways, a.most_empty_ways * b.most_empty_ways };
}

static struct cost either(struct cost a, struct cost b)
{
	uint64_t ways = a.empty_ways + b.empty_ways;

	return (struct cost){ a.atoms + b.atoms, a.branches + b.branches + 1, ways,
			      max_u64(ways, max_u64(a.most_empty_ways, b.most_empty_ways)) };
}

/* A loop around what can be empty may be gone round again and again, at no gain. */
static struct cost starred(struct cost body)
{
	return either(body.empty_ways ? sequence(body, sequence(body, anchor)) : body, nothing);
}

/* "most" is UINT64_MAX for no limit. */
static struct cost repeated(struct cost body, uint64_t least, uint64_t most)
{
	struct cost needed = nothing, optional = nothing;

	/* Even a body that is dropped was built first. */
	if (!most)
		return either(body, nothing);
	for (uint64_t i = 0; i < least && !is_too_high(needed); i++)
		needed = sequence(needed, body);
	if (most == UINT64_MAX)
		return sequence(needed, starred(body));
	for (uint64_t i = least; i < most && !is_too_high(optional); i++)
		optional = either(sequence(optional, body), nothing);
	return sequence(needed, optional);
}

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

/* Takes the repeat at *text. What is malformed is left for regcomp() to refuse. */
static struct cost take_repeat(const char **text, struct cost body)
{
	char kind = *(*text)++, *end;
	uint64_t least, most;

	if (kind != '{')
		return repeated(body, kind == '+' ? 1 : 0, kind == '?' ? 1 : UINT64_MAX);
	least = most = strtoul(*text, &end, 10);
	if (*end == ',')
		most = *++end == '}' ? UINT64_MAX : strtoul(end, &end, 10);
	*text = end + (*end == '}');
	return repeated(body, least, most);
}

/* Takes the character, set or anchor at *text. */
static struct cost take_atom(const char **text)
{
	const char *p = *text;
	bool is_anchor = *p == '^' || *p == '$';

	if (*p == '[')
		p = end_of_set(p);
	else if (*p == '\\' && p[1])
		is_anchor = strchr("bB<>`'123456789", *++p);
	*text = p + 1;
	return is_anchor ? anchor : character;
}

/* Takes alternatives, up to the end or, inside a group, past its ")". */
/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it */
static struct cost take_group(const char **text, uint32_t depth)
{
	struct cost earlier = { 0 }, current = nothing;

	if (depth > DEPTH_MAX)
		return (struct cost){ .branches = BRANCHES_MAX + 1 };
	while (**text && !(depth && **text == ')') && !is_too_high(current)) {
		struct cost part;

		if (**text == '|') {
			earlier = either(earlier, current);
			current = nothing;
			++*text;
			continue;
		}
		if (**text == '(') {
			++*text;
			part = take_group(text, depth + 1);
		} else {
			part = take_atom(text);
		}
		while (**text && strchr("*+?{", **text) && !is_too_high(part))
			part = take_repeat(text, part);
		current = sequence(current, part);
	}
	*text += **text == ')';
	return either(earlier, current);
}

bool pattern_compile(regex_t *regex, const char *posix, bool ignore_case, char *reason, size_t size)
{
	const char *rest = posix;
	int status;

	if (is_too_high(take_group(&rest, 0))) {
		snprintf(reason, size, "it has too many repeats or alternatives");
		return false;
	}
	status = regcomp(regex, posix, REG_EXTENDED | REG_NOSUB | (ignore_case ? REG_ICASE : 0));
	if (status)
		regerror(status, regex, reason, size);
	return !status;
}
