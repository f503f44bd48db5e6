/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A pause for dirty memory on btrfs names only "btrfs-N". This adds the device. */
#ifndef BLKSNOOP_KERNEL_FACTS_BTRFS_BDI_H
#define BLKSNOOP_KERNEL_FACTS_BTRFS_BDI_H

#include "kernel/facts/facts.h"

extern const struct fact_finder btrfs_bdi_finder;

#endif
