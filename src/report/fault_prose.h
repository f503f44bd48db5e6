/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sentences of the diagnosis. */
#ifndef BLKSNOOP_CMD_REPORT_FAULT_PROSE_H
#define BLKSNOOP_CMD_REPORT_FAULT_PROSE_H

#include "report/verdict.h"

/* Who waited and where; then what else bears on it; then what to try. */
struct prose fault_prose(const struct report_summary *summary, const struct fault *fault);

/* These are not yet escaped, and NULL where they are not known. */
const char *fault_victim(const struct fault *fault);
const char *fault_culprit(const struct fault *fault);
const char *fault_cgroup(const struct fault *fault);
const char *fault_path(const struct fault *fault);

/* "slow (dm-0)" */
struct prose device_prose(const struct device *device);

#endif
