/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cmd/iosnoop_cli/condition_lex.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/number.h"

/* How much of the condition an error shows on each side of the place. */
#define CONTEXT 60

static bool is_name_char(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static void advance(struct lexer *lexer, const char *to)
{
	lexer->at = to + strspn(to, " \t\r\n");
}

void lexer_init(struct lexer *lexer, const char *text, char *strings, struct error *err)
{
	lexer->text = text;
	lexer->strings = strings;
	lexer->err = err;
	advance(lexer, text);
}

void lexer_fail(struct lexer *lexer, const char *place, const char *format, ...)
{
	int before = (int)min_u64((uint64_t)(place - lexer->text), CONTEXT);
	char reason[256];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	error_usage(lexer->err, "bad condition at column %td, \"%.*s<HERE>%.*s\": %s",
		    place - lexer->text + 1, before, place - before, CONTEXT, place, reason);
}

bool lexer_take(struct lexer *lexer, const char *word)
{
	size_t length = strlen(word);

	if (lexer->err->failed || strncmp(lexer->at, word, length) != 0 ||
	    (is_name_char(word[length - 1]) && is_name_char(lexer->at[length])))
		return false;
	advance(lexer, lexer->at + length);
	return true;
}

void lexer_expect(struct lexer *lexer, const char *word)
{
	if (!lexer_take(lexer, word))
		lexer_fail(lexer, lexer->at, "expected '%s'", word);
}

size_t lexer_take_name(struct lexer *lexer)
{
	size_t length = 0;

	while (!lexer->err->failed && is_name_char(lexer->at[length]))
		length++;
	advance(lexer, lexer->at + length);
	return length;
}

bool lexer_take_number(struct lexer *lexer, double *number)
{
	char *end;

	if (lexer->err->failed || !is_digit(lexer->at[*lexer->at == '.']))
		return false;
	*number = strtod(lexer->at, &end);
	advance(lexer, end);
	return true;
}

const char *lexer_take_string(struct lexer *lexer)
{
	bool raw = *lexer->at == 'r';
	const char *p = lexer->at + raw;
	const char *string = lexer->strings;
	char quote = *p;

	if (lexer->err->failed || (quote != '\'' && quote != '"'))
		return NULL;
	for (p++; *p && *p != quote; p++) {
		if (!raw && *p == '\\' && p[1] && strchr("abfnrtvxuUN01234567", p[1]))
			lexer_fail(
				lexer, p,
				"Python reads this as a character's code; for a regular expression, write r'...'");
		/* Any other backslash is kept, as Python does, for regular expressions. */
		if (!raw && *p == '\\' && p[1] && strchr("\\'\"", p[1]))
			p++;
		*lexer->strings++ = *p;
	}
	*lexer->strings++ = '\0';
	if (!*p)
		lexer_fail(lexer, lexer->at, "this string has no closing quote");
	advance(lexer, *p ? p + 1 : p);
	return string;
}
