/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Steps through a line of text, forwards or backwards. Spaces and tabs are alike. */
#ifndef BLKSNOOP_FORMATS_SCAN_H
#define BLKSNOOP_FORMATS_SCAN_H

#include <string.h>

#include "base/number.h"

/* What a reader makes of one line. */
enum line_result {
	LINE_IGNORED,
	LINE_READ,
	LINE_UNREADABLE, /* it looks like data */
	LINE_FATAL,	 /* the error is set */
};

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

/* This and the next pass on NULL, so that a chain of steps needs only one check. */
static inline const char *skip_blanks(const char *p)
{
	while (p && is_blank(*p))
		p++;
	return p;
}

static inline const char *skip_text(const char *p, const char *text)
{
	size_t length = strlen(text);

	return p && !strncmp(p, text, length) ? p + length : NULL;
}

static inline const char *back_over_blanks(const char *line, const char *p)
{
	while (p > line && is_blank(p[-1]))
		p--;
	return p;
}

static inline const char *back_over_word(const char *line, const char *p)
{
	while (p > line && !is_blank(p[-1]))
		p--;
	return p;
}

static inline const char *back_over_digits(const char *line, const char *p)
{
	while (p > line && is_digit(p[-1]))
		p--;
	return p;
}

#endif
