/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Making untrusted bytes, such as task names, harmless in each kind of output. */
#ifndef BLKSNOOP_BASE_TEXT_ESCAPE_H
#define BLKSNOOP_BASE_TEXT_ESCAPE_H

#include "base/outbuf.h"

enum escape_style {
	ESCAPE_TEXT, /* controls and invalid UTF-8 become \xHH */
	ESCAPE_JSON, /* for the inside of a string */
	ESCAPE_XML,  /* as text, plus entities; for content and quoted attributes */
};

/* No input byte grows to more than this. */
#define ESCAPE_GROWTH 6

/* Writes as much as fits in "size" bytes, with a terminator. Returns the length. */
size_t escape_into(char *to, size_t size, const char *text, enum escape_style style);
void escape_write(struct outbuf *out, const char *text, enum escape_style style);

/* How many columns of a terminal this UTF-8 takes. */
size_t text_columns(const char *text);
/* How many of its bytes fit in that many columns. */
size_t text_prefix(const char *text, size_t columns);

/* Escapes as text, then cuts or pads to the width; "to" needs 5 * width + 1 bytes. */
size_t escape_column(char *to, const char *text, size_t width);

#endif
