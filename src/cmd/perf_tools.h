/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the two commands that come from perf-tools have in common. */
#ifndef BLKSNOOP_CMD_PERF_TOOLS_H
#define BLKSNOOP_CMD_PERF_TOOLS_H

/* Printed as a live run ends. */
#define PERF_TOOLS_ENDING "\nEnding tracing...\n"

#endif
