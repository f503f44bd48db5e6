/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Text that is wrapped to fit a screen. */
#ifndef BLKSNOOP_RENDER_PARAGRAPH_H
#define BLKSNOOP_RENDER_PARAGRAPH_H

#include "base/outbuf.h"

#define SCREEN_COLUMNS 80

/* The label goes in the indent of the first line. An empty text writes nothing. */
void paragraph_write(struct outbuf *out, const char *label, size_t indent, const char *text);
/* The same in another width, which must leave room for a wide character after the indent. */
void paragraph_write_within(struct outbuf *out, const char *label, size_t indent, size_t width,
			    const char *text);

#endif
