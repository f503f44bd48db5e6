/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lines on their way to a reader that may stall, or to a log on a disk that may hang. */
#ifndef BLKSNOOP_CMD_WATCH_LINE_QUEUE_H
#define BLKSNOOP_CMD_WATCH_LINE_QUEUE_H

#include "base/outbuf.h"
#include "run/helper.h"

struct line_queue {
	struct helper helper;
	size_t used, handed_over;
	uint64_t dropped; /* lines that found no room, and have not been owned up to */
	char text[OUTBUF_SIZE];
};

/* The caller has zeroed it. "fd" is STDOUT_FILENO or STDERR_FILENO. */
int line_queue_init(struct line_queue *queue, int fd, struct loop *loop, struct error *err);
/* Never blocks. The line has its newline. */
void line_queue_put(struct line_queue *queue, const char *line, size_t length);
/* Waits a little for what is left. Accepts a zeroed struct. */
void line_queue_close(struct line_queue *queue);

#endif
