/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/machine/titles.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"

#define TITLE_WORDS 2
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

void title_from_command(char title[CAUSE_NAME_SIZE], const char *command)
{
	size_t used = strspn(command, WORD_CHARACTERS) + 1, length;
	uint32_t words = 0;

	memset(title, 0, CAUSE_NAME_SIZE);
	if (used == 1 || used >= CAUSE_NAME_SIZE || strncmp(command + used - 1, ": ", 2) != 0)
		return;
	memcpy(title, command, used);
	for (const char *p = command + used; *p == ' ' && words < TITLE_WORDS; p += length) {
		length = strcspn(++p, " ");
		/* PostgreSQL puts the name of its cluster first: "postgres: 15/main: walwriter". */
		if (!words && length && p[length - 1] == ':')
			continue;
		if (!length || *p == '-' || strspn(p, WORD_CHARACTERS) != length ||
		    used + 1 + length >= CAUSE_NAME_SIZE)
			break;
		memcpy(title + used, p - 1, 1 + length);
		used += 1 + length;
		words++;
	}
	if (!words)
		memset(title, 0, CAUSE_NAME_SIZE);
}

void title_answer(void *title_query)
{
	struct title_query *query = title_query;
	char path[PATH_MAX], command[128];

	snprintf(path, sizeof(path), "%s/%" PRIu32 "/cmdline", query->proc, query->pid);
	title_from_command(query->title,
			   file_read(AT_FDCWD, path, command, sizeof(command)) ? command : "");
}
