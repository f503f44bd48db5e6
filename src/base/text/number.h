/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading decimal numbers exactly, with overflow checked and no floating point. */
#ifndef BLKSNOOP_BASE_TEXT_NUMBER_H
#define BLKSNOOP_BASE_TEXT_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool is_digit(char c)
{
	return (uint8_t)(c - '0') < 10;
}

/* Returns the first byte after the digits, or NULL if there are none or they overflow. */
static inline const char *scan_u64(const char *text, uint64_t *value)
{
	const char *p = text;
	uint64_t sum = 0;

	for (; is_digit(*p); p++) {
		uint64_t digit = (uint64_t)(*p - '0');

		if (sum >= UINT64_MAX / 10 && (sum > UINT64_MAX / 10 || digit > UINT64_MAX % 10))
			return NULL;
		sum = sum * 10 + digit;
	}
	*value = sum;
	return p == text ? NULL : p;
}

static inline const char *scan_u32(const char *text, uint32_t *value)
{
	uint64_t wide = 0;
	const char *end = scan_u64(text, &wide);

	*value = (uint32_t)wide;
	return wide > UINT32_MAX ? NULL : end;
}

extern const uint64_t powers_of_ten[20];

/* Scaled values stay below this, so that two of them can be added, or negated. */
#define SCALED_MAX (UINT64_C(1) << 62)

/*
 * Reads "12" or "12.345" in units of 10^-scale, with scale at most 9; finer digits are cut.
 * "decimals" is the number of digits that stood after the point.
 */
const char *scan_scaled(const char *text, uint32_t scale, uint64_t *value, uint32_t *decimals);

/* Reads the number after the first "label" in the text, as scan_u64() does. */
const char *scan_after(const char *text, const char *label, uint64_t *value);

/* The whole string must be the number. */
bool parse_u64(const char *text, uint64_t *value);

/* The whole string must be the number, which may have a sign, a fraction and an exponent. */
bool parse_scaled(const char *text, uint32_t scale, int64_t *value);

/*
 * The same for a length of time, in nanoseconds. It may end in us, ms, s, m or h; else its unit is
 * "bare_ns", which is NS_PER_S or NS_PER_MS.
 */
bool parse_duration(const char *text, uint64_t bare_ns, int64_t *time_ns);

/* value * multiplier / divisor, rounded down, without overflow in between; saturates. */
uint64_t mul_div(uint64_t value, uint64_t multiplier, uint64_t divisor);

#endif
