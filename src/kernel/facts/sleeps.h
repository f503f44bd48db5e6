/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns the scheduler's events into the sleeps of threads that wait for storage or memory. The
 * events themselves go no further.
 *
 *           switch out in state D           waking            switch in
 *   running ---------------------> asleep ----------> woken -----------> running
 *
 * A sleep is told when it ends, and before that if its thread submits I/O or once it is long.
 *
 * In a storm of switches only the first arrow is traced. A sleep is then "unsure", as it is if it
 * began before the trace or before a loss of events: it counts only for as long as /proc has shown
 * the thread to be still asleep. A run with a budget traces not even that arrow while nothing is
 * slow, if it is cheaper to poll /proc for the threads that stay asleep. Any run polls on a kernel
 * that cannot filter the switches.
 */
#ifndef BLKSNOOP_KERNEL_FACTS_SLEEPS_H
#define BLKSNOOP_KERNEL_FACTS_SLEEPS_H

#include "kernel/facts/facts.h"

/* Both tell IO_EVENT_SLEEP. The second only finds out whether its reasons can be had. */
extern const struct fact_finder sleep_finder, sleep_reason_finder;

#endif
