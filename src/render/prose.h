/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds sentences for people, in buffers that are passed by value. */
#ifndef BLKSNOOP_RENDER_PROSE_H
#define BLKSNOOP_RENDER_PROSE_H

#include "base/macros.h"
#include "render/units.h"

/* Valid UTF-8 without controls: task names are escaped as they go in. */
struct prose {
	char text[2048];
};

PRINTF_LIKE(2, 3) void prose_add(struct prose *prose, const char *format, ...);

/* A task's name or a path, escaped, and cut if it is very long. */
struct name {
	char text[320];
};

struct name name_words(const char *untrusted);
/* "s", unless the count is 1. */
const char *plural(uint64_t count);
/* "EIO" for a request's status of -EIO. */
struct words errno_words(int32_t code);

#endif
