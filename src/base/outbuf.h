/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Buffered output to a descriptor. The first write error sticks, and later output is dropped. */
#ifndef BLKSNOOP_BASE_OUTBUF_H
#define BLKSNOOP_BASE_OUTBUF_H

#include <string.h>

#include "base/error.h"

#define OUTBUF_SIZE (64 * 1024)
/* The most that one outbuf_reserve() provides. */
#define OUTBUF_RESERVE 4096

struct outbuf {
	int fd;
	int error; /* an errno; EINTR if the reader was stalled when the run had to end */
	const char *name;
	/* If set, called when a write comes back unfinished, as when a signal interrupts it. */
	void (*on_stall)(void *context);
	void *stall_context;
	size_t used;
	char data[OUTBUF_SIZE + OUTBUF_RESERVE];
};

void outbuf_init(struct outbuf *out, int fd, const char *name);
void outbuf_flush(struct outbuf *out);
void outbuf_write(struct outbuf *out, const void *data, size_t length);
PRINTF_LIKE(2, 3) void outbuf_printf(struct outbuf *out, const char *format, ...);
void outbuf_repeat(struct outbuf *out, char c, size_t count);

/* Flushes, and reports any write error so far. A reader that has left is not an error. */
int outbuf_finish(struct outbuf *out, struct error *err);

static inline void outbuf_puts(struct outbuf *out, const char *text)
{
	outbuf_write(out, text, strlen(text));
}

/* Room to build a row in place; hand its end to outbuf_commit(). */
static inline char *outbuf_reserve(struct outbuf *out)
{
	if (unlikely(out->used >= OUTBUF_SIZE))
		outbuf_flush(out);
	return out->data + out->used;
}

static inline void outbuf_commit(struct outbuf *out, const char *end)
{
	out->used = (size_t)(end - out->data);
}

#endif
