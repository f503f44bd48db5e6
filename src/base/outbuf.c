/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/outbuf.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/stop.h"

/*
 * Once a signal has asked the run to end, a timer interrupts a blocked write every second. A reader
 * that takes nothing for this many of them must not keep the kernel tracing.
 */
#define STALLED_INTERRUPTS 5

void outbuf_init(struct outbuf *out, int fd, const char *name)
{
	out->fd = fd;
	out->name = name;
	out->error = 0;
	out->on_stall = NULL;
	out->used = 0;
}

static ssize_t write_blocking(int fd, const char *data, size_t length)
{
	struct pollfd writable = { .fd = fd, .events = POLLOUT };
	ssize_t done;

	/* The descriptor is inherited, so someone else may have made it non-blocking. */
	do {
		done = write(fd, data, length);
	} while (done < 0 && errno == EAGAIN && poll(&writable, 1, -1) > 0);
	return done;
}

NOINLINE void outbuf_flush(struct outbuf *out)
{
	uint32_t interrupts = 0;
	size_t sent = 0;

	while (sent < out->used && !out->error) {
		ssize_t done = write_blocking(out->fd, out->data + sent, out->used - sent);

		if (done >= 0) {
			sent += (size_t)done;
			interrupts = 0;
		} else if (errno != EINTR || (stop_signal && ++interrupts > STALLED_INTERRUPTS)) {
			out->error = errno;
		}
		if (sent < out->used && out->on_stall)
			out->on_stall(out->stall_context);
	}
	out->used = 0;
}

void outbuf_write(struct outbuf *out, const void *data, size_t length)
{
	const char *from = data;

	while (length) {
		char *to = outbuf_reserve(out);
		size_t part = (size_t)min_u64(length, sizeof(out->data) - out->used);

		memcpy(to, from, part);
		out->used += part;
		from += part;
		length -= part;
	}
}

void outbuf_printf(struct outbuf *out, const char *format, ...)
{
	char *to = outbuf_reserve(out);
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(to, OUTBUF_RESERVE, format, args);
	va_end(args);
	if (length >= 0 && length < OUTBUF_RESERVE)
		out->used += (size_t)length;
	else if (!out->error)
		out->error = EOVERFLOW;
}

void outbuf_repeat(struct outbuf *out, char c, size_t count)
{
	while (count--)
		outbuf_write(out, &c, 1);
}

int outbuf_finish(struct outbuf *out, struct error *err)
{
	outbuf_flush(out);
	if (!out->error || out->error == EPIPE)
		return 0;
	if (out->error == EINTR) {
		note("nothing is reading %s; the remaining output was dropped", out->name);
		out->error = EPIPE;
		return 0;
	}
	return error_set(err, "cannot write to %s: %s%s", out->name, strerror(out->error),
			 out->error == ENOSPC ? "; free some space or write elsewhere" : "");
}
