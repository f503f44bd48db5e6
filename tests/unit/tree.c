/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tree.h"

#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static char root[64];

const char *tree_path(const char *format, ...)
{
	static char paths[16][PATH_MAX];
	static size_t next;
	char *path = paths[next++ % ARRAY_SIZE(paths)];
	va_list args;
	size_t length;

	if (!root[0] && !mkdtemp(memcpy(root, "/tmp/blksnoop-unit.XXXXXX", 26)))
		err(1, "mkdtemp");
	length = (size_t)snprintf(path, PATH_MAX, "%s/", root);
	va_start(args, format);
	vsnprintf(path + length, PATH_MAX - length, format, args);
	va_end(args);
	return path;
}

static void make_parents(const char *path)
{
	char parent[PATH_MAX];

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		snprintf(parent, sizeof(parent), "%.*s", (int)(slash - path), path);
		mkdir(parent, 0700);
	}
}

void tree_write(const char *path, const char *text)
{
	FILE *file;

	make_parents(path);
	file = fopen(path, "w");
	if (!file || fputs(text, file) < 0 || fclose(file))
		err(1, "%s", path);
}

void tree_link(const char *path, const char *target)
{
	make_parents(path);
	if (symlink(target, path))
		err(1, "%s", path);
}

const char *tree_read(const char *path)
{
	static char text[4096];

	return file_read(AT_FDCWD, path, text, sizeof(text)) ? text : "(none)";
}

static int remove_one(const char *path, const struct stat *st, int type, struct FTW *walk)
{
	(void)st;
	(void)type;
	(void)walk;
	return remove(path);
}

void tree_remove(const char *path)
{
	if (nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS))
		err(1, "%s", path);
}

void tree_remove_all(void)
{
	if (root[0])
		tree_remove(root);
	root[0] = '\0';
}
