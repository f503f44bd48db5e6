/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes words and numbers off the end of a row in a tool's log. */
#ifndef BLKSNOOP_IMPORT_LOG_ROW_H
#define BLKSNOOP_IMPORT_LOG_ROW_H

#include "import/log_columns.h"
#include "import/scan.h"

/* bcc prints BYTES in seven columns and a time in seven more, with nothing between them. */
#define BCC_BYTES_DIGITS 7
#define BCC_WHOLE_MS_DIGITS 4

/* What is left of a row. */
struct row {
	const char *start, *end;
};

static inline struct row take_last(struct row *row)
{
	struct row word = { back_over_word(row->start, row->end), row->end };

	row->end = back_over_blanks(row->start, word.start);
	return word;
}

/* Ends the row before "word", which must stand by itself. */
static inline bool cut_before(struct row *row, const char *word)
{
	row->end = back_over_blanks(row->start, word);
	return row->end < word || word == row->start;
}

static inline bool take_last_u64(struct row *row, uint64_t *value)
{
	const char *word = back_over_digits(row->start, row->end);

	return read_u64(word, value) == row->end && cut_before(row, word);
}

static ALWAYS_INLINE bool take_last_ms(struct row *row, uint64_t *time_ns, uint32_t *decimals)
{
	const char *point = back_over_digits(row->start, row->end) - 1;
	const char *word = back_over_digits(row->start, point);

	return read_scaled(word, 6, time_ns, decimals) == row->end && *decimals &&
	       *time_ns < LOG_BIAS_NS / 2 && cut_before(row, word);
}

/*
 * Finds the time in "10485762345.67". A size is whole sectors and a time has no leading zero,
 * which leaves one place for any time under a quarter of an hour.
 */
COLD static const char *find_joined_time(const char *word, const char *point)
{
	const char *found = NULL;
	uint64_t bytes = 0;

	for (const char *p = word; p <= point - BCC_WHOLE_MS_DIGITS && bytes <= UINT32_MAX; p++) {
		if (p - word >= BCC_BYTES_DIGITS && *p != '0' && bytes % SECTOR_BYTES == 0) {
			if (found)
				return NULL;
			found = p;
		}
		bytes = bytes * 10 + (uint64_t)(*p - '0');
	}
	return found;
}

/* As take_last_ms(), for the column after BYTES. */
static ALWAYS_INLINE bool take_ms_after_bytes(struct row *row, uint64_t *time_ns,
					      uint32_t *decimals)
{
	const char *point = back_over_digits(row->start, row->end) - 1;
	const char *word = back_over_digits(row->start, point);

	if (point - word < BCC_BYTES_DIGITS + BCC_WHOLE_MS_DIGITS)
		return take_last_ms(row, time_ns, decimals);
	word = find_joined_time(word, point);
	if (!word || read_scaled(word, 6, time_ns, decimals) != row->end || !*decimals ||
	    *time_ns >= LOG_BIAS_NS / 2)
		return false;
	row->end = word;
	return true;
}

#endif
