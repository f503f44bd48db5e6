/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words of a condition, and errors that point at one. */
#ifndef BLKSNOOP_CMD_IOSNOOP_CLI_CONDITION_LEX_H
#define BLKSNOOP_CMD_IOSNOOP_CLI_CONDITION_LEX_H

#include "base/error.h"

struct lexer {
	const char *text;
	const char *at; /* the next word; white space is always skipped */
	char *strings;	/* where the next string constant goes */
	struct error *err;
};

/* "strings" must be as long as the text. */
void lexer_init(struct lexer *lexer, const char *text, char *strings, struct error *err);

/* After an error, nothing is taken any more. */
bool lexer_take(struct lexer *lexer, const char *word);
void lexer_expect(struct lexer *lexer, const char *word);
/* Returns the length of the name that was taken, or 0. */
size_t lexer_take_name(struct lexer *lexer);
bool lexer_take_number(struct lexer *lexer, double *number);
const char *lexer_take_string(struct lexer *lexer);

PRINTF_LIKE(3, 4) void lexer_fail(struct lexer *lexer, const char *place, const char *format, ...);

#endif
