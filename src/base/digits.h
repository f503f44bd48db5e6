/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writing numbers and columns into a buffer, several times faster than printf.
 *
 * Each function returns the new end and writes no terminator. To save branches they may scribble
 * on up to DIGITS_SLACK bytes past that end.
 */
#ifndef BLKSNOOP_BASE_DIGITS_H
#define BLKSNOOP_BASE_DIGITS_H

#include <string.h>

#include "base/macros.h"
#include "base/number.h"

#define DIGITS_SLACK 32

extern const char digit_pairs[201];

static inline uint32_t count_digits(uint64_t value)
{
	/* 1233 / 4096 is just under log10(2), so the guess is right or one too low. */
	uint32_t guess = (log2_floor(value) + 1) * 1233 >> 12;

	return guess + ((value | 1) >= powers_of_ten[guess]);
}

/* Exactly "count" digits, with leading zeros; the value must fit. */
static inline char *put_digits(char *p, uint64_t value, uint32_t count)
{
	char *end = p + count;
	char *at = end;

	for (; at - p >= 2; value /= 100) {
		at -= 2;
		memcpy(at, digit_pairs + 2 * (value % 100), 2);
	}
	if (at != p)
		*p = (char)('0' + value);
	return end;
}

static inline char *put_u64(char *p, uint64_t value)
{
	return put_digits(p, value, count_digits(value));
}

/* A count of 10^-decimals units: 1234 with two decimals is "12.34". */
static inline char *put_fixed(char *p, uint64_t units, uint32_t decimals, uint64_t units_per_one)
{
	p = put_u64(p, units / units_per_one);
	*p++ = '.';
	return put_digits(p, units % units_per_one, decimals);
}

/* Seconds with six decimals. */
static inline char *put_seconds(char *p, int64_t time_us)
{
	if (time_us < 0)
		*p++ = '-';
	return put_fixed(p, (uint64_t)(time_us < 0 ? -time_us : time_us), 6, 1000000);
}

/* Milliseconds with two decimals, right-aligned in at most 16 columns. */
static inline char *put_ms_right(char *p, uint64_t time_us, uint32_t width)
{
	uint64_t hundredths = div_round(time_us, 10);
	uint32_t length = count_digits(hundredths / 100) + 3;

	memset(p, ' ', 16);
	return put_fixed(p + (length < width ? width - length : 0), hundredths, 2, 100);
}

/* Fills the column that began at "start" to its width, at most 31, and adds the separator. */
static inline char *end_column(const char *start, char *p, uint32_t width)
{
	size_t length = (size_t)(p - start);

	memset(p, ' ', DIGITS_SLACK);
	return p + (length < width ? width - length : 0) + 1;
}

static inline char *put_u64_column(char *p, uint64_t value, uint32_t width)
{
	return end_column(p, put_u64(p, value), width);
}

static inline char *put_text(char *p, const char *text)
{
	while (*text)
		*p++ = *text++;
	return p;
}

#endif
