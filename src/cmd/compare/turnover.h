/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tasks, causes and files that had a notable share of a device in one run, and not the other.
 */
#ifndef BLKSNOOP_CMD_COMPARE_TURNOVER_H
#define BLKSNOOP_CMD_COMPARE_TURNOVER_H

#include "report/verdict.h"

/* Each lists what only "these" has, and is empty if there is nothing. */
struct prose tasks_only_in(const struct device_summary *these, const struct device_summary *others);
struct prose causes_only_in(const struct device_summary *these,
			    const struct device_summary *others);
struct prose files_only_in(const struct device_summary *these, const struct device_summary *others);

#endif
