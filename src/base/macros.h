/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Small helpers and unit constants that every module uses. */
#ifndef BLKSNOOP_BASE_MACROS_H
#define BLKSNOOP_BASE_MACROS_H

#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define container_of(ptr, type, member) ((type *)(void *)((char *)(ptr)-offsetof(type, member)))

#define PRINTF_LIKE(format_index, first_arg) \
	__attribute__((format(printf, format_index, first_arg)))
#define unlikely(x) __builtin_expect(!!(x), 0)
#define COLD __attribute__((cold, noinline))
#define NOINLINE __attribute__((noinline))
/* For the top of a hot path: inlines all that it calls, except what is COLD or NOINLINE. */
#define FLATTEN __attribute__((flatten))
#define ALWAYS_INLINE inline __attribute__((always_inline))

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)
#define US_PER_S INT64_C(1000000)
#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* a - b, or 0 where that would be negative. */
static inline uint64_t sub_or_zero(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

/* Rounds half up, as the kernel does when it prints a timestamp. */
static inline uint64_t div_round(uint64_t value, uint64_t divisor)
{
	return (value + divisor / 2) / divisor;
}

/* Rounds towards minus infinity. The divisor is positive. */
static inline int64_t floor_div(int64_t value, int64_t divisor)
{
	return value / divisor - (value % divisor < 0);
}

/* Position of the highest set bit; 0 for 0. */
static inline uint32_t log2_floor(uint64_t value)
{
	return 63U - (uint32_t)__builtin_clzll(value | 1);
}

#endif
