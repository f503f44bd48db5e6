/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How long each process's threads were blocked, in bounded memory. */
#ifndef BLKSNOOP_DIAGNOSE_TIME_LOST_H
#define BLKSNOOP_DIAGNOSE_TIME_LOST_H

#include "diagnose/party.h"
#include "model/wait/wait.h"
#include "stats/hitters.h"

#define TIME_LOST_KEPT 512
#define TIME_LOST_COLUMNS 64

struct time_lost_row {
	struct hitter hitter;
	struct party party;
	const struct io_cause *named_by; /* only to notice that it has changed */
	uint64_t blocked_ns, max_ns;
	uint64_t where_ns[WHERE_COUNT];
	/* Its abnormal waits, less a part of the time since; and when that was reckoned. */
	uint64_t excess_ns, excess_until_ns;
	uint32_t longest_us[TIME_LOST_COLUMNS]; /* the longest wait in each part of the run */
};

/* A zeroed struct is empty. */
struct time_lost {
	struct hitters rows;
	uint32_t doublings; /* of the columns' width */
};

/* A zeroed struct is empty. */
struct time_lost_summary {
	struct time_lost_row *list; /* of applications, the most time first; the caller frees it */
	uint32_t count;
	uint64_t column_ns;
};

/* Finds or adds the row of the wait's process. It is valid until the next call; or NULL. */
struct time_lost_row *time_lost_row_of(struct time_lost *table, const struct io_wait *wait,
				       struct error *err);
/* "start_ns" is when the trace began. */
void time_lost_add(struct time_lost *table, struct time_lost_row *row, const struct io_wait *wait,
		   uint64_t start_ns);
/* The sum of two tables. */
void time_lost_summarize(const struct time_lost *ended, const struct time_lost *open,
			 struct time_lost_summary *summary, struct error *err);
/* Zeroes the figures, but for the excess. */
void time_lost_begin_interval(struct time_lost *table);
void time_lost_free(struct time_lost *table);

#endif
