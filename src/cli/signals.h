/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns signals into a request to stop, so that every way of ending goes through the clean-up. */
#ifndef BLKSNOOP_CLI_SIGNALS_H
#define BLKSNOOP_CLI_SIGNALS_H

void signals_catch(void);
/* The end of a child process is then such a request too. */
void signals_catch_child(void);
/* For a child, before exec. */
void signals_restore(void);

#endif
