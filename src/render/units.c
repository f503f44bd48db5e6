/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text/digits.h"

struct words count_words(uint64_t count)
{
	struct words words = { "" };
	char digits[24 + DIGITS_SLACK], *p = words.text;
	size_t length = (size_t)(put_u64(digits, count) - digits);

	for (size_t i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*p++ = ',';
		*p++ = digits[i];
	}
	return words;
}

static struct words with_unit(double value, int decimals, const char *unit)
{
	struct words words;
	char *end;

	snprintf(words.text, sizeof(words.text) - 8, "%.*f", decimals, value);
	end = words.text + strlen(words.text);
	while (decimals && end[-1] == '0')
		end--;
	end -= end[-1] == '.';
	*put_text(put_text(end, *unit ? " " : ""), unit) = '\0';
	return words;
}

static struct words three_figures(double value, const char *unit)
{
	return with_unit(value, (value < 100) + (value < 10), unit);
}

struct words rate_words(double rate)
{
	return rate < 100 ? three_figures(rate, "") : count_words((uint64_t)(rate + 0.5));
}

struct words duration_words(uint64_t time_ns)
{
	if (time_ns < NS_PER_MS - NS_PER_US / 2)
		return with_unit((double)time_ns / 1e3, time_ns < 10 * NS_PER_US, "us");
	if (time_ns < NS_PER_S - NS_PER_MS / 2)
		return three_figures((double)time_ns / 1e6, "ms");
	return three_figures((double)time_ns / 1e9, "s");
}

struct words exact_duration_words(uint64_t time_ns, const char *micro)
{
	if (time_ns >= NS_PER_S)
		return with_unit((double)time_ns / 1e9, 6, "s");
	if (time_ns >= NS_PER_MS || !time_ns)
		return with_unit((double)time_ns / 1e6, 6, "ms");
	return with_unit((double)time_ns / 1e3, 3, micro);
}

struct words size_words(double bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB" };
	size_t unit = 0;

	for (; bytes >= 1023.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		bytes /= 1024;
	return unit ? three_figures(bytes, units[unit]) : with_unit(bytes, 0, "B");
}

struct words share_words(uint64_t part, uint64_t whole)
{
	uint64_t percent = whole ? (mul_div(part, 200, whole) + 1) / 2 : 0;
	struct words words;

	if (part && !percent)
		return (struct words){ "<1%" };
	if (part < whole && percent == 100)
		return (struct words){ ">99%" };
	snprintf(words.text, sizeof(words.text), "%" PRIu64 "%%", percent);
	return words;
}
