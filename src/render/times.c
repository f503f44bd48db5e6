/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/times.h"

#include <stdio.h>
#include <time.h>

#include "base/text/digits.h"

const char *calendar_text(char text[TIME_TEXT_SIZE], int64_t time_us, bool local,
			  const char *format, uint32_t decimals)
{
	int64_t whole = floor_div(time_us, US_PER_S);
	uint64_t fraction_us = (uint64_t)(time_us - whole * US_PER_S);
	time_t seconds = (time_t)whole;
	struct tm parts;
	char *end = text;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	if (local ? localtime_r(&seconds, &parts) : gmtime_r(&seconds, &parts))
		end += strftime(text, TIME_TEXT_SIZE - 10, format, &parts);
#pragma GCC diagnostic pop
	if (decimals)
		end = put_digits(put_text(end, "."), fraction_us / powers_of_ten[6 - decimals],
				 decimals);
	*end = '\0';
	return text;
}

const char *wall_time_text(char text[TIME_TEXT_SIZE], const struct trace_info *info,
			   uint64_t time_ns, const char *format, uint32_t decimals)
{
	return calendar_text(text, (int64_t)((time_ns + info->wall_offset_ns) / NS_PER_US), true,
			     format, decimals);
}

const char *iso_time_text(char text[TIME_TEXT_SIZE], const struct trace_info *info,
			  uint64_t time_ns, uint32_t decimals)
{
	size_t length = strlen(wall_time_text(text, info, time_ns, "%FT%T", decimals));
	char zone[TIME_TEXT_SIZE] = "";

	/* strftime() leaves the colon out. */
	wall_time_text(zone, info, time_ns, "%z", 0);
	snprintf(text + length, TIME_TEXT_SIZE - length, "%.3s:%.2s", zone, zone + 3);
	return text;
}
