/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_input(const struct stat *output, const char *input)
{
	struct stat st;

	if (!input || (strcmp(input, "-") ? stat(input, &st) : fstat(STDIN_FILENO, &st)))
		return false;
	return S_ISREG(st.st_mode) && st.st_dev == output->st_dev && st.st_ino == output->st_ino;
}

static mode_t default_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

static int open_temporary(struct outfile *file, const char *path, mode_t mode)
{
	int fd;

	/* Replace what a symbolic link points to, not the link. */
	if (!realpath(path, file->target) &&
	    snprintf(file->target, sizeof(file->target), "%s", path) >= PATH_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}
	snprintf(file->temporary, sizeof(file->temporary), "%s.XXXXXX", file->target);
	fd = mkostemp(file->temporary, O_CLOEXEC);
	if (fd >= 0)
		fchmod(fd, mode); /* FAT has no modes, which is no reason to fail */
	return fd;
}

int outfile_check(const char *path, const char *input, struct error *err)
{
	bool to_stdout = !strcmp(path, "-");
	struct stat st;

	if (to_stdout ? fstat(STDOUT_FILENO, &st) : stat(path, &st))
		return 0;
	if (is_input(&st, input))
		return error_set(err, "%s is the input file; choose another name for the output",
				 to_stdout ? "standard output" : path);
	if (!to_stdout && S_ISBLK(st.st_mode))
		return error_set(err, "%s is a block device; give a file name for the output",
				 path);
	return 0;
}

int outfile_open(struct outfile *file, const char *path, const char *input, struct error *err)
{
	bool to_stdout = !strcmp(path, "-");
	struct stat st;
	bool exists = !stat(path, &st);
	int fd;

	file->temporary[0] = '\0';
	if (outfile_check(path, input, err))
		return -1;
	if (to_stdout)
		fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	else if (exists && !S_ISREG(st.st_mode))
		fd = open(path, O_WRONLY | O_CLOEXEC);
	else
		fd = open_temporary(file, path, exists ? st.st_mode & 0777 : default_mode());
	if (fd < 0)
		return error_set(err, "cannot create %s: %s", path, strerror(errno));
	outbuf_init(&file->out, fd, to_stdout ? "standard output" : path);
	file->open = true;
	return 0;
}

int outfile_close(struct outfile *file, struct error *err)
{
	if (!file->open)
		return err->failed ? -1 : 0;
	file->open = false;
	outbuf_finish(&file->out, err);
	if (close(file->out.fd))
		error_set(err, "cannot write to %s: %s", file->out.name, strerror(errno));
	if (file->temporary[0]) {
		if (!err->failed && rename(file->temporary, file->target))
			error_set(err, "cannot replace %s: %s", file->out.name, strerror(errno));
		if (err->failed)
			unlink(file->temporary);
	}
	return err->failed ? -1 : 0;
}
