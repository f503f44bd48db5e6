/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text/number.h"

void close_fd(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

bool file_read(int dir, const char *path, char *text, size_t size)
{
	int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -1 : 1;
	size_t used = 0;

	while (got > 0 && used + 1 < size) {
		got = read(fd, text + used, size - 1 - used);
		if (got > 0)
			used += (size_t)got;
	}
	text[used] = '\0';
	close_fd(&fd);
	return got >= 0;
}

bool file_read_u64(int dir, const char *path, uint64_t *value)
{
	char text[32];

	return file_read(dir, path, text, sizeof(text)) && scan_u64(text, value);
}

bool file_exists(int dir, const char *path)
{
	return !faccessat(dir, path, F_OK, 0);
}

int file_open_dir(int dir, const char *path)
{
	return openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

FILE *file_open_stream(int dir, const char *path)
{
	int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
	FILE *stream = fd < 0 ? NULL : fdopen(fd, "r");

	if (!stream)
		close_fd(&fd);
	return stream;
}

DIR *file_list(int dir, const char *path)
{
	int fd = file_open_dir(dir, path);
	DIR *list = fd < 0 ? NULL : fdopendir(fd);

	if (!list)
		close_fd(&fd);
	return list;
}

const char *file_list_next(DIR *list)
{
	const struct dirent *entry;

	while (list && (entry = readdir(list))) {
		if (entry->d_name[0] != '.')
			return entry->d_name;
	}
	return NULL;
}

const char *file_list_next_folder(DIR *list)
{
	const struct dirent *entry;

	while (list && (entry = readdir(list))) {
		if (entry->d_type == DT_DIR && entry->d_name[0] != '.')
			return entry->d_name;
	}
	return NULL;
}

void file_list_close(DIR *list)
{
	if (list)
		closedir(list);
}

bool text_field_u64(const char *text, const char *label, uint64_t *value)
{
	for (const char *p = strstr(text, label); p; p = strstr(p + 1, label)) {
		if (p == text || p[-1] == '\n') {
			p += strlen(label);
			return scan_u64(p + strspn(p, " \t"), value);
		}
	}
	return false;
}
