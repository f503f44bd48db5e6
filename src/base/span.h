/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A stretch of time. */
#ifndef BLKSNOOP_BASE_SPAN_H
#define BLKSNOOP_BASE_SPAN_H

#include "base/macros.h"

struct span {
	uint64_t start_ns, end_ns;
};

static inline uint64_t span_length_ns(struct span span)
{
	return sub_or_zero(span.end_ns, span.start_ns);
}

static inline uint64_t span_overlap_ns(struct span a, struct span b)
{
	return sub_or_zero(min_u64(a.end_ns, b.end_ns), max_u64(a.start_ns, b.start_ns));
}

/* The shortest span that has both in it. */
static inline struct span span_join(struct span a, struct span b)
{
	return (struct span){ min_u64(a.start_ns, b.start_ns), max_u64(a.end_ns, b.end_ns) };
}

#endif
