/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The applications of two runs, matched by name and title, and judged by their waits. */
#ifndef BLKSNOOP_CMD_COMPARE_PROCESS_CHANGE_H
#define BLKSNOOP_CMD_COMPARE_PROCESS_CHANGE_H

#include "cmd/compare/change.h"
#include "cmd/compare/side.h"

/* What a verdict of better or worse rests on. */
enum process_ground {
	GROUND_PERCENTILES,
	GROUND_OTHER_WAITS, /* they came or went */
	GROUND_LONGEST,
};

struct process_change {
	const struct process_name *name;
	const struct named_waits *before, *after; /* one may be NULL */
	enum change change;
	enum process_ground ground;
	/* Those that had a tenth of its waiting in either run, and are in both. */
	bool is_judged[WAITED_FOR_COUNT];
	struct percentile_change of[WAITED_FOR_COUNT][PERCENTILES];
};

/* It points into the two sides. */
struct process_changes {
	struct process_change list[2 * PROCESS_NAMES_KEPT]; /* the worse first */
	uint32_t count;
};

void process_changes_judge(struct process_changes *changes, const struct side *before,
			   const struct side *after);

static inline const char *process_change_name(const struct process_change *process)
{
	return process->name->title[0] ? process->name->title : process->name->comm;
}

#endif
