/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns signals into a request to stop, so that every way of ending goes through the clean-up. */
#ifndef BLKSNOOP_RUN_SIGNALS_H
#define BLKSNOOP_RUN_SIGNALS_H

#include <stdint.h>

#include "base/error.h"

void signals_catch(void);
/* Asks the run to stop, where the reason is no signal. */
void signals_request_stop(void);

/* From now on this signal is only counted. It still interrupts a call that blocks. */
int signals_count(int signal, struct error *err);
/* Changes whenever such a signal arrives. */
int signals_arrivals(int signal);
/* Is readable from an arrival until it is drained; -1 while no signal is counted. */
int signals_fd(void);
void signals_drain_fd(void);

/* From that time on, a call that blocks is interrupted. This is no request to stop. */
void signals_set_deadline(uint64_t after_ns);
void signals_clear_deadline(void);
/* For a child, before exec. */
void signals_restore(void);

#endif
