/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which columns a log of iosnoop or biosnoop has, and so what it can supply. */
#ifndef BLKSNOOP_IMPORT_LOG_COLUMNS_H
#define BLKSNOOP_IMPORT_LOG_COLUMNS_H

#include "base/macros.h"
#include "model/source.h"

#define DAY_NS (86400 * NS_PER_S)
/* biosnoop counts from its first completion, so that request began before zero. */
#define LOG_BIAS_NS (1000 * DAY_NS)

struct log_columns {
	bool is_biosnoop;
	bool has_start, has_end;
	bool time_of_day; /* the end is HH:MM:SS.ffffff */
	bool has_pattern, has_queue;
	bool is_bpftrace; /* biosnoop.bt, whose versions differ in how they show the disk */
	bool has_disk_name, has_disk_numbers;
	bool guessed; /* there was no header */
};

/* If the line is a header, takes the columns from it. */
bool log_columns_read(struct log_columns *columns, const char *line);
/* The columns to try on a row with no header; the first that fit count. False after the last. */
bool log_columns_candidate(struct log_columns *columns, size_t index);
void log_columns_describe(const struct log_columns *columns, struct trace_info *info);

#endif
