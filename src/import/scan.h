/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Steps through a line of text, forwards or backwards. Spaces and tabs are alike.
 *
 * For speed these look at eight bytes at a time, so they are only for lines in a stream's window,
 * which has slack on both sides.
 */
#ifndef BLKSNOOP_IMPORT_SCAN_H
#define BLKSNOOP_IMPORT_SCAN_H

#include <string.h>

#include "base/text/digits.h"

/* What a reader makes of one line. */
enum line_result {
	LINE_IGNORED,
	LINE_READ,
	LINE_UNREADABLE, /* it looks like data */
	LINE_FATAL,	 /* the error is set */
};

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* Eight bytes, each as its distance from "first", with the first in the lowest. */
static inline uint64_t load_from(const char *p, char first)
{
	return load_le64((const uint8_t *)p) ^ EACH_BYTE((uint8_t)first);
}

/* The top bit of each byte that is no digit, in a word that was loaded from '0'. */
static inline uint64_t non_digits(uint64_t word)
{
	return (((word & EACH_BYTE(0x7f)) + EACH_BYTE(0x76)) | word) & EACH_BYTE(0x80);
}

/* The value of the first one to eight digits of such a word. */
static inline uint64_t digits_value(uint64_t word, uint32_t count)
{
	word <<= 8 * (8 - count);
	word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
	word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
	return (uint32_t)(word * 10000 + (word >> 32));
}

/* As scan_u64(). */
static ALWAYS_INLINE const char *read_u64(const char *p, uint64_t *value)
{
	uint64_t word = load_from(p, '0'), rest;
	uint32_t count;

	if (non_digits(word)) {
		count = (uint32_t)__builtin_ctzll(non_digits(word)) / 8;
		*value = count ? digits_value(word, count) : 0;
		return count ? p + count : NULL;
	}
	rest = load_from(p + 8, '0');
	if (!non_digits(rest))
		return scan_u64(p, value);
	count = (uint32_t)__builtin_ctzll(non_digits(rest)) / 8;
	*value = digits_value(word, 8) * powers_of_ten[count] +
		 (count ? digits_value(rest, count) : 0);
	return p + 8 + count;
}

/* As scan_scaled(). */
static ALWAYS_INLINE const char *read_scaled(const char *p, uint32_t scale, uint64_t *value,
					     uint32_t *decimals)
{
	uint64_t whole, fraction;
	const char *point = read_u64(p, &whole);
	const char *end = point && *point == '.' ? read_u64(point + 1, &fraction) : NULL;

	if (!end || end - point - 1 > (ptrdiff_t)scale || whole > UINT32_MAX)
		return scan_scaled(p, scale, value, decimals);
	*decimals = (uint32_t)(end - point - 1);
	*value = whole * powers_of_ten[scale] + fraction * powers_of_ten[scale - *decimals];
	return end;
}

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline const char *skip_blanks(const char *p)
{
	while (is_blank(*p))
		p++;
	return p;
}

/* The same, but quicker for the several spaces that fill a column. */
static inline const char *skip_padding(const char *p)
{
	return skip_blanks(p + __builtin_ctzll(load_from(p, ' ') | UINT64_C(1) << 63) / 8);
}

/* Also takes the blanks after it. */
static ALWAYS_INLINE const char *read_number(const char *p, uint64_t *number)
{
	p = read_u64(p, number);
	return p ? skip_blanks(p) : NULL;
}

/* NULL unless the text is there. It passes NULL on, so that a chain of steps needs one check. */
static inline const char *skip_text(const char *p, const char *text)
{
	size_t length = strlen(text);

	return p && !strncmp(p, text, length) ? p + length : NULL;
}

static inline const char *back_over_blanks(const char *line, const char *p)
{
	p -= __builtin_clzll(load_from(p - 8, ' ') | 1) / 8;
	while (p > line && is_blank(p[-1]))
		p--;
	return p > line ? p : line;
}

static inline const char *back_over_word(const char *line, const char *p)
{
	while (p > line && !is_blank(p[-1]))
		p--;
	return p;
}

static inline const char *back_over_digits(const char *line, const char *p)
{
	p -= __builtin_clzll(non_digits(load_from(p - 8, '0')) | 1) / 8;
	while (p > line && is_digit(p[-1]))
		p--;
	return p > line ? p : line;
}

#endif
