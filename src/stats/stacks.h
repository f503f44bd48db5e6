/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Accumulates each stacked device's bios: their latency, and how much of it was spent inside. */
#ifndef BLKSNOOP_STATS_STACKS_H
#define BLKSNOOP_STATS_STACKS_H

#include "model/bio.h"
#include "model/devices.h"
#include "stats/histogram.h"
#include "stats/ratio.h"

/* A zeroed struct is ready. */
struct stacks {
	struct device_states states;
};

struct stack_summary {
	struct io_dev dev;
	char number[DEVICE_NAME_SIZE], name[DEVICE_NAME_SIZE];
	char label[sizeof(((struct device *)0)->label)];
	char beneath[BIO_BENEATH_MAX][DEVICE_NAME_SIZE];
	uint32_t beneath_count;
	uint64_t count, bytes, errors;
	uint64_t p50_ns, p99_ns, max_ns;
	/* These two are of the bios that could be followed, and unknown unless most could. */
	bool inside_known;
	uint64_t inside_ns;
	struct ratio inside_share;
};

#define UNSEEN_STACKS_MAX 4

struct stacks_summary {
	struct stack_summary *list; /* by device number; the caller frees it */
	uint32_t count;
	/* Devices whose I/O mostly had no events, as swap on zram has none before Linux 6.3. */
	char unseen[UNSEEN_STACKS_MAX][DEVICE_NAME_SIZE];
	uint32_t unseen_count;
};

void stacks_add(struct stacks *stacks, const struct io_stacked_bio *stacked, struct error *err);
void stacks_summarize(const struct stacks *stacks, const struct device_table *table,
		      struct stacks_summary *summary, struct error *err);
void stacks_free(struct stacks *stacks);

#endif
