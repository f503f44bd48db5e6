/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the steps of the judge share. judge.c takes them in the order in which they stand here. */
#ifndef BLKSNOOP_DIAGNOSE_JUDGE_CANDIDATES_H
#define BLKSNOOP_DIAGNOSE_JUDGE_CANDIDATES_H

#include "diagnose/judge/judge.h"

/* An episode with its explanation. Several may become one fault. */
struct candidate {
	struct fault fault;
	struct episode episode;
	struct prose evidence, advice;
	bool is_notable, is_always_told;
	uint32_t rank;
	/* Workers of one name that met the same fault are told at length only once. */
	uint32_t others;
	uint64_t others_lost_ns;
	/* So are culprits of one name that held up the same victim. */
	uint32_t repeats;
	uint64_t repeats_lost_ns;
};

struct candidates {
	struct ledger *ledger;
	const struct io_audit *audit;
	struct diagnosis *diagnosis;
	struct candidate *list;
	uint32_t count;
};

/* In disks.c: the figures and the finding of each disk, as far as its own requests tell. */
void judge_disks(struct ledger *ledger, const struct io_audit *audit, struct diagnosis *diagnosis);
/* In explain.c: one candidate for each episode. */
void candidates_add_episodes(struct candidates *all);
/* In merge.c: makes one of those that are one fault. */
void candidates_merge(struct candidates *all);
/* In explain.c: more, for what the counts of disks and cgroups show and no wait does. */
void candidates_add_counted(struct candidates *all);
/* In rank.c: drops those that are not worth telling, and puts the others in order. */
void candidates_rank(struct candidates *all);
/* In fault_prose.c: who waited, for how long and where; then the two texts, which a space leads. */
void fault_write_text(struct fault *fault, const struct episode *episode,
		      const struct device_table *table, const char *evidence, const char *advice);
/* In disks.c: makes the findings agree with the faults. */
void correct_findings(struct diagnosis *diagnosis);

/* By rank, and then by the time that was lost. */
void candidates_sort(struct candidates *all);
void candidates_remove(struct candidates *all, uint32_t index);

#endif
