/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A share or a mean, kept as two counts so that each form of output can round it its own way. */
#ifndef BLKSNOOP_STATS_RATIO_H
#define BLKSNOOP_STATS_RATIO_H

#include "base/macros.h"

struct ratio {
	uint64_t part, whole;
};

static inline double ratio_value(struct ratio ratio)
{
	return (double)ratio.part / (double)max_u64(ratio.whole, 1);
}

#endif
