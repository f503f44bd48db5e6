/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A trace's times as people read them. */
#ifndef BLKSNOOP_RENDER_TIMES_H
#define BLKSNOOP_RENDER_TIMES_H

#include "model/source.h"

#define TIME_TEXT_SIZE 48

/* A timestamp as the kernel prints it: rounded to microseconds, and without any bias. */
static inline int64_t stamp_us(const struct trace_info *info, uint64_t time_ns)
{
	return (int64_t)(div_round(time_ns, NS_PER_US) - info->bias_ns / NS_PER_US);
}

/*
 * The latency that goes with those timestamps. It is their difference, so that a row adds up and
 * a trace gives the same rows as its text does. A log's own figure is kept.
 */
static inline uint64_t shown_latency_us(const struct trace_info *info,
					const struct io_request *request, enum io_origin origin)
{
	if (info->rows)
		return div_round(io_request_latency_ns(request, origin), NS_PER_US);
	return div_round(request->done_ns, NS_PER_US) -
	       div_round(io_request_start_ns(request, origin), NS_PER_US);
}

/* A time since 1970 by strftime(), in the local zone or in none, with up to six decimals. */
const char *calendar_text(char text[TIME_TEXT_SIZE], int64_t time_us, bool local,
			  const char *format, uint32_t decimals);
/* The same for a time in a trace, which must have a wall clock. */
const char *wall_time_text(char text[TIME_TEXT_SIZE], const struct trace_info *info,
			   uint64_t time_ns, const char *format, uint32_t decimals);
/* The same in RFC 3339, with the local zone. */
const char *iso_time_text(char text[TIME_TEXT_SIZE], const struct trace_info *info,
			  uint64_t time_ns, uint32_t decimals);

#endif
