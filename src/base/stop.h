/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The request to end the run: set by a signal handler, seen by whatever blocks. */
#ifndef BLKSNOOP_BASE_STOP_H
#define BLKSNOOP_BASE_STOP_H

#include <signal.h>

/* Non-zero once a signal has asked the run to end. */
extern volatile sig_atomic_t stop_requested;

#endif
