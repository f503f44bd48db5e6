/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static note_handler *current_handler;

PRINTF_LIKE(3, 0)
static void record(struct error *err, bool usage, const char *format, va_list args)
{
	if (err->failed)
		return;
	err->failed = true;
	err->usage = usage;
	vsnprintf(err->text, sizeof(err->text), format, args);
}

int error_set(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	record(err, false, format, args);
	va_end(args);
	return -1;
}

int error_usage(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	record(err, true, format, args);
	va_end(args);
	return -1;
}

int error_no_memory(struct error *err)
{
	return error_set(err, "out of memory");
}

void *alloc_zeroed(size_t count, size_t size, struct error *err)
{
	void *memory = calloc(count ? count : 1, size);

	if (!memory)
		error_no_memory(err);
	return memory;
}

void *alloc_grow(void *array, size_t used, size_t size, struct error *err)
{
	/* The capacity is implied: it is "used" rounded up to a power of two. */
	if (array && (used & (used - 1)))
		return array;
	array = realloc(array, (used ? 2 * used : 1) * size);
	if (!array)
		error_no_memory(err);
	return array;
}

note_handler *note_set_handler(note_handler *handler)
{
	note_handler *previous = current_handler;

	current_handler = handler;
	return previous;
}

void note(const char *format, ...)
{
	char text[1024];
	va_list args;

	if (!current_handler)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	current_handler(text);
}
