/* SPDX-License-Identifier: GPL-2.0-or-later */
/* top's full screen: what is where, what the keys do, and stepping through a file. */
#ifndef BLKSNOOP_CMD_TOP_SCREEN_H
#define BLKSNOOP_CMD_TOP_SCREEN_H

#include "cmd/top/tables.h"
#include "run/run.h"

struct screen;

/* Returns NULL if there can be none. Until it is closed, notes go to its status line. */
struct screen *screen_open(struct run *run, const struct top_view *view);
/* Swaps the frame with the one on show. With --input, it first waits until the user wants that. */
void screen_show(struct screen *screen, struct top_frame *frame);
/* With --input, it first leaves the last frame on show until the user quits. */
void screen_close(struct screen *screen);

#endif
