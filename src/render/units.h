/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Quantities in words, to three figures or so. Each returns its own buffer, by value. */
#ifndef BLKSNOOP_RENDER_UNITS_H
#define BLKSNOOP_RENDER_UNITS_H

#include <stdbool.h>
#include <stdint.h>

struct words {
	char text[40];
};

/* "1,234,567" */
struct words count_words(uint64_t count);
/* "0.25", "12.5", "1,235" */
struct words rate_words(double rate);
/* "85 us", "1.25 ms", "3 s" */
struct words duration_words(uint64_t time_ns);
/* The same without rounding, as an axis needs; "micro" is its name for microseconds. */
struct words exact_duration_words(uint64_t time_ns, const char *micro);
/* "512 B", "4 KiB", "1.5 GiB" */
struct words size_words(double bytes);
/* "0%", "<1%", "42%", ">99%", "100%" */
struct words share_words(uint64_t part, uint64_t whole);

#endif
