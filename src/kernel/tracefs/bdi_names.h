/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Before Linux 5.6, most of writeback's tracepoints take the name of a backing device without
 * checking that it still has one. If a disk goes away while its pages are in use, the kernel
 * oopses.
 */
#ifndef BLKSNOOP_KERNEL_TRACEFS_BDI_NAMES_H
#define BLKSNOOP_KERNEL_TRACEFS_BDI_NAMES_H

#include <stdbool.h>

/* Whether the events that are EVENT_NAMES_BDI could do so. */
bool bdi_names_may_oops(const char *proc);

#endif
