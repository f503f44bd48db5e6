/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/text/number.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

const uint64_t powers_of_ten[20] = {
	1U,
	10U,
	100U,
	1000U,
	10000U,
	100000U,
	1000000U,
	10000000U,
	100000000U,
	1000000000U,
	10000000000U,
	100000000000U,
	1000000000000U,
	10000000000000U,
	100000000000000U,
	1000000000000000U,
	10000000000000000U,
	100000000000000000U,
	1000000000000000000U,
	10000000000000000000U,
};

const char *scan_scaled(const char *text, uint32_t scale, uint64_t *value, uint32_t *decimals)
{
	uint64_t whole, fraction = 0;
	uint32_t count = 0;
	const char *p = scan_u64(text, &whole);

	if (!p || __builtin_mul_overflow(whole, powers_of_ten[scale], &whole) ||
	    whole >= SCALED_MAX)
		return NULL;
	if (*p == '.') {
		for (p++; is_digit(*p); p++, count++) {
			if (count < scale)
				fraction = fraction * 10 + (uint64_t)(*p - '0');
		}
	}
	if (count < scale)
		fraction *= powers_of_ten[scale - count];
	*value = whole + fraction;
	*decimals = count;
	return p;
}

const char *scan_after(const char *text, const char *label, uint64_t *value)
{
	const char *p = strstr(text, label);

	if (!p)
		return NULL;
	p += strlen(label);
	return scan_u64(p + strspn(p, " \t"), value);
}

bool parse_u64(const char *text, uint64_t *value)
{
	const char *end = scan_u64(text, value);

	return end && !*end;
}

static const char *scan_sign(const char *text, bool *negative)
{
	*negative = *text == '-';
	return text + (*text == '-' || *text == '+');
}

/* Reads digits around an optional point as mantissa * 10^exponent. */
static const char *scan_mantissa(const char *p, uint64_t *mantissa, int64_t *exponent)
{
	bool point = false, digits = false;

	for (; is_digit(*p) || (*p == '.' && !point); p++) {
		if (*p == '.') {
			point = true;
			continue;
		}
		digits = true;
		if (*mantissa < powers_of_ten[18]) {
			*mantissa = *mantissa * 10 + (uint64_t)(*p - '0');
			*exponent -= point;
		} else {
			*exponent += !point;
		}
	}
	return digits ? p : NULL;
}

bool parse_scaled(const char *text, uint32_t scale, int64_t *value)
{
	int64_t exponent = scale;
	uint64_t mantissa = 0;
	bool negative;
	const char *p = scan_mantissa(scan_sign(text, &negative), &mantissa, &exponent);

	if (p && (*p == 'e' || *p == 'E')) {
		uint32_t written;
		bool down;

		p = scan_u32(scan_sign(p + 1, &down), &written);
		exponent += down ? -(int64_t)written : (int64_t)written;
	}
	if (!p || *p)
		return false;
	for (; exponent < 0 && mantissa; exponent++)
		mantissa /= 10;
	for (; exponent > 0 && mantissa; exponent--) {
		if (mantissa >= SCALED_MAX / 10)
			return false;
		mantissa *= 10;
	}
	if (mantissa >= SCALED_MAX)
		return false;
	*value = negative ? -(int64_t)mantissa : (int64_t)mantissa;
	return true;
}

bool parse_duration(const char *text, uint64_t bare_ns, int64_t *time_ns)
{
	static const struct {
		const char *name;
		uint32_t scale;
		int64_t factor;
	} units[] = {
		{ "us", 3, 1 }, { "ms", 6, 1 }, { "s", 9, 1 }, { "m", 9, 60 }, { "h", 9, 3600 }
	};
	size_t length = strspn(text, "0123456789.eE+-");
	char number[64];

	if (!text[length])
		return parse_scaled(text, bare_ns == NS_PER_MS ? 6 : 9, time_ns);
	if (length >= sizeof(number))
		return false;
	*(char *)mempcpy(number, text, length) = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (strcmp(text + length, units[i].name) != 0)
			continue;
		if (!parse_scaled(number, units[i].scale, time_ns) ||
		    llabs(*time_ns) >= (int64_t)SCALED_MAX / units[i].factor)
			return false;
		*time_ns *= units[i].factor;
		return true;
	}
	return false;
}

uint64_t mul_div(uint64_t value, uint64_t multiplier, uint64_t divisor)
{
	uint64_t quotient = 0, remainder = 0, whole;

	if (!__builtin_mul_overflow(value, multiplier, &whole))
		return whole / divisor;
	if (__builtin_mul_overflow(value / divisor, multiplier, &whole))
		return UINT64_MAX;

	/* Long multiplication modulo the divisor: 32-bit targets have no 128-bit type. */
	value %= divisor;
	for (int bit = 63; bit >= 0; bit--) {
		uint64_t addend = multiplier >> bit & 1 ? value : 0;
		bool carry = remainder >= divisor - remainder;

		quotient = 2 * quotient + carry;
		remainder = 2 * remainder - (carry ? divisor : 0);
		carry = remainder >= divisor - addend;
		quotient += carry;
		remainder += addend - (carry ? divisor : 0);
	}
	return __builtin_add_overflow(whole, quotient, &whole) ? UINT64_MAX : whole;
}
