/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This machine's clocks. Analysis never reads them: its time comes from the data. */
#ifndef BLKSNOOP_BASE_CLOCK_H
#define BLKSNOOP_BASE_CLOCK_H

#include <time.h>

#include "base/macros.h"

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

#endif
