/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/machine/mountinfo.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "base/macros.h"
#include "base/text/number.h"
#include "kernel/fs/fs_roots.h"

struct mount_line {
	uint64_t id;
	struct io_dev dev;
	const char *point, *source;
};

/* "36 35 98:0 /root /point options... - type source options" */
static bool parse_line(char *text, struct mount_line *line)
{
	char *tail = strstr(text, " - "), *fields[5];

	if (!tail)
		return false;
	*tail = '\0';
	tail += strlen(" - ");
	strsep(&tail, " ");
	line->source = strsep(&tail, " ");
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strsep(&text, " ");
	line->point = fields[4];
	if (fields[4])
		fs_unescape(fields[4]);
	return line->source && line->point && parse_u64(fields[0], &line->id) &&
	       io_dev_scan(fields[2], &line->dev);
}

/* btrfs has a number of its own making. Any source outside /dev might lie on a disk that hangs. */
static struct io_dev device_of(const struct mount_line *line)
{
	struct stat st;

	if (line->dev.major)
		return line->dev;
	if (strncmp(line->source, "/dev/", strlen("/dev/")) != 0 || stat(line->source, &st) ||
	    !S_ISBLK(st.st_mode))
		return (struct io_dev){ 0 };
	return (struct io_dev){ major(st.st_rdev), minor(st.st_rdev) };
}

static bool is_below(const char *path, const char *point)
{
	size_t length = strcmp(point, "/") ? strlen(point) : 0;

	return !strncmp(path, point, length) && path[length] == '/';
}

/* By the path if there is one: the last of the deepest mounts above it. */
static struct io_dev find(const char *process, uint64_t mount_id, const char *path)
{
	char name[PATH_MAX], *text = NULL;
	struct io_dev dev = { 0 };
	size_t size = 0, deepest = 0;
	struct mount_line line;
	FILE *file;

	snprintf(name, sizeof(name), "%s/mountinfo", process);
	file = file_open_stream(AT_FDCWD, name);
	if (!file)
		return dev;
	while (getline(&text, &size, file) > 0) {
		if (!parse_line(text, &line) ||
		    (path ? !is_below(path, line.point) || strlen(line.point) < deepest :
			    line.id != mount_id))
			continue;
		deepest = strlen(line.point);
		dev = device_of(&line);
	}
	free(text);
	fclose(file);
	return dev;
}

struct io_dev mountinfo_device_of_id(const char *process, uint64_t mount_id)
{
	return find(process, mount_id, NULL);
}

struct io_dev mountinfo_device_of_path(const char *process, const char *path)
{
	/* The name of a file in memory only looks as if it lay under the root. */
	if (!strncmp(path, "/memfd:", strlen("/memfd:")))
		return (struct io_dev){ 0 };
	return find(process, 0, path);
}
