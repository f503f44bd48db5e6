/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * While detail is shed, no event shows a wait in a queue, in dm or md, or for memory. The kernel's
 * counters do, so they are read meanwhile, and bring the detail back.
 *
 * A bio that hangs in a stacked device has been missed by then, so its stall is told from here.
 */
#ifndef BLKSNOOP_KERNEL_FACTS_SHED_COUNTERS_H
#define BLKSNOOP_KERNEL_FACTS_SHED_COUNTERS_H

#include "kernel/facts/facts.h"

/* Tells IO_EVENT_CONDITION, with CONDITION_STALLED. */
extern const struct fact_finder shed_counters_finder;

#endif
