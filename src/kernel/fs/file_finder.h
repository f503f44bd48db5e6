/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns the tracepoints of file systems into four kinds of fact, which are the same for all file
 * systems and kernels: places, extents, turns and names. track/origin/files.h uses them.
 *
 *   filesystem        the table, with a row and a file for each
 *   file_finder       follows mounts and swap, and takes the helper's answers
 *   file_tracepoints  enables the tracepoints of what is mounted, for those devices alone
 *   file_mappings     makes extents and turns of their events
 *   file_names        IDs and names
 */
#ifndef BLKSNOOP_KERNEL_FS_FILE_FINDER_H
#define BLKSNOOP_KERNEL_FS_FILE_FINDER_H

#include "kernel/facts/facts.h"

extern const struct fact_finder file_finder;

#endif
