/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Narrows down what this machine's block events may hide, where their format leaves it open. */
#ifndef BLKSNOOP_KERNEL_MACHINE_OLD_BLOCK_LAYER_H
#define BLKSNOOP_KERNEL_MACHINE_OLD_BLOCK_LAYER_H

#include "kernel/machine/sysfs.h"

/* Whether a discard on one of the traced disks could show as a write. */
bool discards_may_show_as_writes(const struct machine *machine, const struct device_table *table);

#endif
