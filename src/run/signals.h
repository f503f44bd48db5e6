/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns signals into a request to stop, so that every way of ending goes through the clean-up. */
#ifndef BLKSNOOP_RUN_SIGNALS_H
#define BLKSNOOP_RUN_SIGNALS_H

#include <stdint.h>
#include <sys/types.h>

void signals_catch(void);
/* The end of this child is then such a request too. */
void signals_watch_child(pid_t child);
/* From that time on, a call that blocks is interrupted. This is no request to stop. */
void signals_set_deadline(uint64_t after_ns);
void signals_clear_deadline(void);
/* For a child, before exec. */
void signals_restore(void);

#endif
