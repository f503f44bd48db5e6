/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "run/moment.h"

#include <string.h>

#include "base/text/number.h"
#include "render/times.h"

#define S_PER_HOUR 3600
/* "--since 10:00" for a trace from 10:05 means that day, not the next. */
#define EARLY_S S_PER_HOUR
/* Nanoseconds since 1970 fit from here to there. */
#define FIRST_YEAR 1970
#define LAST_YEAR 2100

/* Takes "Z", "+01", "+0100" or "+01:00". */
static const char *take_zone(const char *p, struct moment *moment)
{
	struct tm zone = { 0 };
	const char *end;

	moment->has_zone = *p == 'Z' || *p == '+' || *p == '-';
	if (*p != '+' && *p != '-')
		return p + (*p == 'Z');
	end = strptime(p + 1, "%H", &zone);
	if (end && *end)
		end = strptime(end + (*end == ':'), "%M", &zone);
	moment->east_s = (*p == '-' ? -1 : 1) * (zone.tm_hour * S_PER_HOUR + zone.tm_min * 60);
	return end;
}

/* Takes "10:00", "10:00:30" or "10:00:30.25", and a zone. */
static const char *take_time(const char *p, struct moment *moment)
{
	uint32_t decimals;
	uint64_t ns = 0;

	p = strptime(p, "%H:%M", &moment->parts);
	if (p && *p == ':')
		p = scan_scaled(p + 1, 9, &ns, &decimals);
	if (!p || ns >= 60 * NS_PER_S)
		return NULL;
	moment->parts.tm_sec = (int)(ns / NS_PER_S);
	moment->ns = ns % NS_PER_S;
	return take_zone(p, moment);
}

static bool is_real_date(struct tm parts)
{
	int day = parts.tm_mday;

	/* timegm() takes the 31st of June for the 1st of July. */
	timegm(&parts);
	return parts.tm_mday == day && parts.tm_year + 1900 >= FIRST_YEAR &&
	       parts.tm_year + 1900 <= LAST_YEAR;
}

void moment_parse(struct moment *moment, const char *option, const char *text, struct error *err)
{
	int64_t offset_ns;
	const char *p;

	*moment = (struct moment){ .kind = MOMENT_OFFSET, .text = text };
	if (parse_duration(text, NS_PER_S, &offset_ns) && offset_ns >= 0) {
		moment->ns = (uint64_t)offset_ns;
		return;
	}
	p = strptime(text, "%Y-%m-%d", &moment->parts);
	moment->kind = p ? MOMENT_DATE : MOMENT_TIME_OF_DAY;
	if (!p)
		p = take_time(text, moment);
	else if (!is_real_date(moment->parts))
		p = NULL;
	else if (*p == 'T' || *p == ' ')
		p = take_time(p + 1, moment);
	if (!p || *p)
		error_usage(err,
			    "%s must be a time from the start (90, 1.5m), a time of day (03:15:30) "
			    "or a date (2024-01-31T03:15), not '%s'",
			    option, text);
}

static int64_t seconds_of(const struct moment *moment, struct tm parts)
{
	parts.tm_isdst = -1;
	return moment->has_zone ? (int64_t)timegm(&parts) - moment->east_s :
				  (int64_t)mktime(&parts);
}

/* The first time since "from_s" that the clock shows this time of day. */
static int64_t next_occurrence_s(const struct moment *moment, int64_t from_s)
{
	time_t from = (time_t)(from_s + moment->east_s);
	struct tm day = { 0 };

	if (moment->has_zone)
		gmtime_r(&from, &day);
	else
		localtime_r(&from, &day);
	day.tm_hour = moment->parts.tm_hour;
	day.tm_min = moment->parts.tm_min;
	day.tm_sec = moment->parts.tm_sec;
	if (seconds_of(moment, day) < from_s)
		day.tm_mday++;
	return seconds_of(moment, day);
}

/* From the start of the trace, and 0 for any earlier time. A time of day follows "after_ns". */
static uint64_t offset_ns_of(const struct moment *moment, const struct trace_info *info,
			     uint64_t after_ns)
{
	uint64_t start_ns = info->start_ns + info->wall_offset_ns;
	int64_t seconds;

	if (moment->kind == MOMENT_DATE)
		seconds = seconds_of(moment, moment->parts);
	else if (moment->kind == MOMENT_TIME_OF_DAY)
		seconds = next_occurrence_s(moment,
					    (int64_t)((start_ns + after_ns) / NS_PER_S) - EARLY_S);
	else
		return moment->ns;
	return seconds < 0 ? 0 : sub_or_zero((uint64_t)seconds * NS_PER_S + moment->ns, start_ns);
}

static bool is_by_wall_clock(const struct moment *moment)
{
	return moment->kind == MOMENT_TIME_OF_DAY || moment->kind == MOMENT_DATE;
}

int moments_place(const struct moment *since, const struct moment *until,
		  const struct trace_info *info, const char *input, struct cut_bounds *bounds,
		  struct error *err)
{
	char start[TIME_TEXT_SIZE];

	if ((is_by_wall_clock(since) || is_by_wall_clock(until)) &&
	    !(info->has_wall_clock && info->has_start))
		return error_set(err,
				 "%s is %s without wall-clock time; give seconds from its start, "
				 "not '%s'",
				 input, info->kind,
				 is_by_wall_clock(since) ? since->text : until->text);
	bounds->since_ns = offset_ns_of(since, info, 0);
	bounds->until_ns = offset_ns_of(until, info, bounds->since_ns);
	if (is_by_wall_clock(until) && !bounds->until_ns)
		return error_set(err, "--until %s is before %s starts, at %s", until->text, input,
				 wall_time_text(start, info, info->start_ns, "%F %T %Z", 0));
	if (until->kind != MOMENT_NONE && bounds->until_ns <= bounds->since_ns)
		return error_usage(err, "--until must be later than %s",
				   since->kind == MOMENT_NONE ? "the start" : "--since");
	return 0;
}
