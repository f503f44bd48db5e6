/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The terminal, through ncurses: lines of text out, keys in. It follows resizing and suspension,
 * and is left as it was found, even by a crash. There is only one, so its state is static.
 */
#ifndef BLKSNOOP_CMD_TOP_TERMINAL_H
#define BLKSNOOP_CMD_TOP_TERMINAL_H

#include "run/loop.h"

enum line_style {
	LINE_PLAIN,
	LINE_HEADING,
	LINE_WARNING,
	LINE_ALARM,
};

/* Other keys are their characters. */
enum {
	TERMINAL_REDRAW = -2, /* no key: the screen has a new size, or has been given back */
};

struct terminal_size {
	uint32_t lines, width;
};

/* Returns false, with nothing changed, if there can be no full screen. The loop calls on_key. */
bool terminal_open(struct loop *loop, void (*on_key)(void *context, int key), void *context,
		   struct error *err);
/* Only where the loop is always soon run; else ncurses handles Ctrl-Z inside the signal. */
void terminal_suspend_from_loop(struct error *err);
void terminal_close(void);

bool terminal_is_utf8(void);
/* The descriptor that is readable when there is a key. */
int terminal_fd(void);

struct terminal_size terminal_begin_picture(void);
/* The text is UTF-8 without controls. It is cut to fit. */
void terminal_draw_line(uint32_t line, const char *text, enum line_style style);
void terminal_end_picture(void);

#endif
