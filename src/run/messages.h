/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Everything that goes to standard error. */
#ifndef BLKSNOOP_RUN_MESSAGES_H
#define BLKSNOOP_RUN_MESSAGES_H

#include "base/macros.h"

/* Prints one line, with the program's name in front and any control bytes escaped. */
void message_print(const char *text);
/* A line on a terminal that the next message replaces. */
PRINTF_LIKE(1, 2) void message_progress(const char *format, ...);
void message_progress_clear(void);

#endif
