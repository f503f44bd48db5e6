/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writing numbers and columns into a buffer, several times faster than printf.
 *
 * Each function returns the new end and writes no terminator. To save branches they may scribble
 * on up to DIGITS_SLACK bytes past that end.
 */
#ifndef BLKSNOOP_BASE_TEXT_DIGITS_H
#define BLKSNOOP_BASE_TEXT_DIGITS_H

#include <string.h>

#include "base/bytes.h"
#include "base/macros.h"
#include "base/text/number.h"

#define DIGITS_SLACK 32
#define ASCII_ZEROS UINT64_C(0x3030303030303030)

static inline uint32_t count_digits(uint64_t value)
{
	/* 1233 / 4096 is just under log10(2), so the guess is right or one too low. */
	uint32_t guess = (log2_floor(value) + 1) * 1233 >> 12;

	return guess + ((value | 1) >= powers_of_ten[guess]);
}

/* Eight digits, with leading zeros, from a value below 10^8. The first is in the lowest byte. */
static inline uint64_t eight_digits(uint32_t value)
{
	/* Each step halves every lane, and divides by multiplying. */
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t high = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
	uint64_t twos = high | (fours - high * 100) << 16;

	high = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);
	return (high | (twos - high * 10) << 8) + ASCII_ZEROS;
}

static inline char *put_few_digits(char *p, uint32_t value, uint32_t count)
{
	store_le64((uint8_t *)p, eight_digits(value) >> 8 * (8 - count));
	return p + count;
}

/* Exactly "count" digits, at least one, with leading zeros; the value must fit. */
static inline char *put_digits(char *p, uint64_t value, uint32_t count)
{
	const uint64_t group = 100000000;

	if (count <= 8)
		return put_few_digits(p, (uint32_t)value, count);
	if (unlikely(count > 16)) {
		p = put_few_digits(p, (uint32_t)(value / group / group), count - 16);
		value %= group * group;
		count = 16;
	}
	p = put_few_digits(p, (uint32_t)(value / group), count - 8);
	return put_few_digits(p, (uint32_t)(value % group), 8);
}

static ALWAYS_INLINE char *put_u64(char *p, uint64_t value)
{
	uint64_t digits;
	uint32_t zeros;

	if (value >= 100000000)
		return put_digits(p, value, count_digits(value));
	digits = eight_digits((uint32_t)value);
	zeros = (uint32_t)__builtin_ctzll((digits ^ ASCII_ZEROS) | UINT64_C(1) << 56) / 8;
	store_le64((uint8_t *)p, digits >> 8 * zeros);
	return p + 8 - zeros;
}

/* For a column whose number mostly repeats. A zeroed struct is ready. */
struct number_cache {
	uint64_t value;
	size_t length;
	char text[DIGITS_SLACK];
};

static inline char *put_u64_cached(char *p, uint64_t value, struct number_cache *cache)
{
	if (value != cache->value || !cache->length) {
		cache->value = value;
		cache->length = (size_t)(put_u64(cache->text, value) - cache->text);
	}
	memcpy(p, cache->text, sizeof(cache->text));
	return p + cache->length;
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

/* Timestamps in a row mostly share their whole seconds. A zeroed struct is ready. */
struct seconds_cache {
	int64_t whole_us;
	size_t length;
	char text[24];
};

static ALWAYS_INLINE char *put_seconds_cached(char *p, int64_t time_us, struct seconds_cache *cache)
{
	uint64_t fraction_us = (uint64_t)time_us - (uint64_t)cache->whole_us;
	char *end;

	if (fraction_us < US_PER_S && cache->length) {
		memcpy(p, cache->text, sizeof(cache->text));
		return put_few_digits(p + cache->length, (uint32_t)fraction_us, 6);
	}
	end = put_seconds(p, time_us);
	cache->whole_us = time_us - time_us % US_PER_S;
	cache->length = time_us < 0 ? 0 : (size_t)(end - p) - 6;
	memcpy(cache->text, p, sizeof(cache->text));
	return end;
}

/* Milliseconds with two decimals, right-aligned in at most 16 columns. */
static inline char *put_ms_right(char *p, uint64_t time_us, uint32_t width)
{
	uint64_t hundredths = div_round(time_us, 10);
	uint32_t length = hundredths < 1000 ? 4 : count_digits(hundredths) + 1;

	memset(p, ' ', 16);
	p += length < width ? width - length : 0;
	if (hundredths < 1000)
		*p++ = (char)('0' + hundredths / 100);
	else
		p = put_u64(p, hundredths / 100);
	p[0] = '.';
	p[1] = (char)('0' + hundredths % 100 / 10);
	p[2] = (char)('0' + hundredths % 10);
	return p + 3;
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
