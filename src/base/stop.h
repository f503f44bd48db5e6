/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The request to end the run: set by a signal handler, seen by whatever blocks. */
#ifndef BLKSNOOP_BASE_STOP_H
#define BLKSNOOP_BASE_STOP_H

#include <signal.h>

/* Becomes 1 when a signal asks the run to end, and then grows by one each second. */
extern volatile sig_atomic_t stop_requested;
/* The latest signal that asked; 0 if none did, as when the child has ended. */
extern volatile sig_atomic_t stop_signal;

#endif
