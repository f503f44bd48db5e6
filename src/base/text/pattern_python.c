/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whatever has no exact equal in POSIX is refused, since regcomp() would read it another way. */
#include <ctype.h>
#include <limits.h>
#include <stdint.h>
#include <string.h>
#include <wctype.h>

#include "base/text/pattern.h"

/* The most that one element becomes: a set that lists every byte. */
#define ELEMENT_MAX (UCHAR_MAX + 16)
#define CLASS_LETTERS "dDsSwW"
#define NOT_ASCII "outside ASCII, a character cannot be in a set, repeat, or ignore case"
#define BAD_ESCAPE "this escape is not supported"

struct translation {
	const char *from;
	char *to;
	uint32_t open_groups;
	bool ignore_case;
};

static bool is_one_of(char c, const char *list)
{
	return c && strchr(list, c);
}

static bool is_in_class(char letter, int c)
{
	bool member = isalnum(c) || c == '_';

	if (tolower(letter) == 'd')
		member = isdigit(c);
	else if (tolower(letter) == 's')
		member = isspace(c);
	return isupper(letter) ? !member : member;
}

/* Takes a character that stands for itself, escaped or not. Returns 0 if it is anything else. */
static unsigned char take_literal(struct translation *t)
{
	static const char letters[] = "afnrtv", codes[] = "\a\f\n\r\t\v";
	bool escaped = *t->from == '\\';
	char c = t->from[escaped];

	if (escaped && is_one_of(c, letters))
		c = codes[strchr(letters, c) - letters];
	else if (!c || (escaped && isalnum((unsigned char)c)))
		return 0;
	t->from += 1 + escaped;
	return (unsigned char)c;
}

static void put_literal(struct translation *t, char c)
{
	if (is_one_of(c, ".[\\()*+?{|^$"))
		*t->to++ = '\\';
	*t->to++ = c;
}

/* Takes \d or its like, or a POSIX class such as [:digit:], if one is next. */
static bool take_class(struct translation *t, bool *members)
{
	char name[8] = "";
	size_t length;

	if (t->from[0] == '\\' && is_one_of(t->from[1], CLASS_LETTERS)) {
		for (int c = 1; c <= UCHAR_MAX; c++)
			members[c] |= is_in_class(t->from[1], c);
		t->from += 2;
		return true;
	}
	if (strncmp(t->from, "[:", 2) != 0)
		return false;
	length = strcspn(t->from + 2, ":");
	if (length >= sizeof(name) || strncmp(t->from + 2 + length, ":]", 2) != 0 ||
	    !wctype(memcpy(name, t->from + 2, length)))
		return false;
	for (wint_t c = 1; c <= SCHAR_MAX; c++)
		members[c] |= iswctype(c, wctype(name)) != 0;
	t->from += length + 4;
	return true;
}

static const char *take_members(struct translation *t, bool *members)
{
	bool is_class = take_class(t, members);
	unsigned char low = is_class ? 0 : take_literal(t), high = low;

	if (!is_class && !low)
		return *t->from ? BAD_ESCAPE : "a set has no closing bracket";
	if (t->from[0] == '-' && t->from[1] != ']') {
		t->from++;
		high = take_literal(t);
		if (is_class || high < low)
			return "a range must go from one character to a later one";
	}
	if (high > SCHAR_MAX)
		return NOT_ASCII;
	memset(members + low, true, high - low + 1U);
	return NULL;
}

/* POSIX has no escapes in a set: "]" must be first, "-" first or last, and "^" not first. */
static void put_set(struct translation *t, const bool *members, bool negated)
{
	char list[UCHAR_MAX + 1], *end = list;

	if (members[']'] || members['-'])
		*end++ = members[']'] ? ']' : '-';
	for (int c = 1; c <= UCHAR_MAX; c++) {
		if (members[c] && !strchr("]-^", c))
			*end++ = (char)c;
	}
	end = stpcpy(end, members['^'] ? "^" : "");
	stpcpy(end, members[']'] && members['-'] ? "-" : "");
	if (!negated && !strcmp(list, "^"))
		put_literal(t, '^');
	else
		t->to = stpcpy(stpcpy(stpcpy(t->to, negated ? "[^" : "["), list), "]");
}

static const char *translate_set(struct translation *t)
{
	bool members[UCHAR_MAX + 1] = { 0 };
	bool negated = t->from[1] == '^';

	t->from += 1 + negated;
	do {
		const char *why = take_members(t, members);

		if (why)
			return why;
	} while (*t->from != ']');
	t->from++;
	put_set(t, members, negated);
	return NULL;
}

static const char *translate_repeat(struct translation *t)
{
	size_t length = *t->from == '{' ? strspn(t->from + 1, "0123456789,") + 2 : 1;

	if (length > 1 && (length == 2 || length > 7 || t->from[length - 1] != '}'))
		return "a count in braces must be a number below 100";
	*t->to++ = *t->from;
	if (length > 1 && t->from[1] == ',')
		*t->to++ = '0';
	t->to = mempcpy(t->to, t->from + 1, length - 1);
	t->from += length;
	/* Being lazy makes no difference to whether there is a match. */
	t->from += *t->from == '?';
	return is_one_of(*t->from, "*+?{") ? "it repeats a repeat" : NULL;
}

static const char *translate_parenthesis(struct translation *t)
{
	bool opens = *t->from == '(';

	if (!opens && !t->open_groups)
		return "its parentheses do not pair";
	t->open_groups = opens ? t->open_groups + 1 : t->open_groups - 1;
	*t->to++ = *t->from++;
	if (!opens || *t->from != '?')
		return NULL;
	if (t->from[1] != ':')
		return "of the (?...) forms, only (?:...) is supported";
	t->from += 2;
	return NULL;
}

static bool translate_special_escape(struct translation *t)
{
	static const char letters[] = CLASS_LETTERS "AZbB";
	static const char *const meanings[] = {
		"[0-9]",	 "[^0-9]", "[[:space:]]", "[^[:space:]]", "[[:alnum:]_]",
		"[^[:alnum:]_]", "^",	   "$",		  "\\b",	  "\\B",
	};

	if (t->from[0] != '\\' || !is_one_of(t->from[1], letters))
		return false;
	t->to = stpcpy(t->to, meanings[strchr(letters, t->from[1]) - letters]);
	t->from += 2;
	return true;
}

static const char *translate_element(struct translation *t)
{
	unsigned char literal;

	if (*t->from == '[')
		return translate_set(t);
	if (is_one_of(*t->from, "*+?{"))
		return translate_repeat(t);
	if (is_one_of(*t->from, "()"))
		return translate_parenthesis(t);
	if (is_one_of(*t->from, ".|^$")) {
		*t->to++ = *t->from++;
		return NULL;
	}
	if (translate_special_escape(t))
		return NULL;
	literal = take_literal(t);
	if (!literal)
		return is_one_of(t->from[1], "123456789") ? "back-references are not supported" :
							    BAD_ESCAPE;
	if (literal > SCHAR_MAX && (t->ignore_case || is_one_of(*t->from, "*+?{")))
		return NOT_ASCII;
	put_literal(t, (char)literal);
	return NULL;
}

const char *pattern_from_python(char posix[PATTERN_SIZE], const char *python, bool anchored,
				bool ignore_case)
{
	struct translation t = {
		.from = python,
		.to = stpcpy(posix, anchored ? "^(" : ""),
		.ignore_case = ignore_case,
	};

	while (*t.from) {
		const char *why = translate_element(&t);

		if (why)
			return why;
		if (t.to - posix > PATTERN_SIZE - ELEMENT_MAX)
			return "it is too long";
	}
	stpcpy(t.to, anchored ? ")" : "");
	return NULL;
}
