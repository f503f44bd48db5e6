/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Failures and warnings on their way from any module to the command line, which prints them. */
#ifndef BLKSNOOP_BASE_ERROR_H
#define BLKSNOOP_BASE_ERROR_H

#include <stdbool.h>

#include "base/macros.h"

/* Keeps the first failure only: later ones are usually its consequences. */
struct error {
	bool failed;
	bool usage; /* the command line is at fault */
	char text[1024];
};

/* These return -1, so that a caller can record and return in one statement. */
PRINTF_LIKE(2, 3) int error_set(struct error *err, const char *format, ...);
PRINTF_LIKE(2, 3) int error_usage(struct error *err, const char *format, ...);
int error_no_memory(struct error *err);

/* Zeroed memory; on failure NULL, with err set. */
void *alloc_zeroed(size_t count, size_t size, struct error *err);

/*
 * Makes room for element number "used" in an array that only this function has allocated.
 * Returns the array, which may have moved, or NULL with err set and the old array intact.
 */
void *alloc_grow(void *array, size_t used, size_t size, struct error *err);

/* A note is something the user should know that does not end the run. */
typedef void note_handler(const char *text);

/* Returns the previous handler. NULL discards notes. */
note_handler *note_set_handler(note_handler *handler);
PRINTF_LIKE(1, 2) void note(const char *format, ...);

#endif
