/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells what a dm or md device is doing while its bios are slow, and what a loop device lies on.
 *
 * One bio of each device is timed at a time, which is enough to know when to look.
 */
#ifndef BLKSNOOP_KERNEL_FACTS_STACK_STATES_H
#define BLKSNOOP_KERNEL_FACTS_STACK_STATES_H

#include "kernel/facts/facts.h"

/* Tells IO_EVENT_CONDITION. */
extern const struct fact_finder stack_state_finder;

#endif
