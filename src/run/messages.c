/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "run/messages.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text/escape.h"

static bool progress_shown;

void message_print(const char *text)
{
	char escaped[4096];

	message_progress_clear();
	escape_into(escaped, sizeof(escaped), text, ESCAPE_TEXT);
	fprintf(stderr, "blksnoop: %s\n", escaped);
}

void message_progress(const char *format, ...)
{
	char text[80];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fprintf(stderr, "\r%s\033[K", text);
	progress_shown = true;
}

void message_progress_clear(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}
