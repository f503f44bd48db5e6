/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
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

static int open_named(struct outfile *file)
{
	snprintf(file->temporary, sizeof(file->temporary), "%s.XXXXXX", file->target);
	return mkostemp(file->temporary, O_CLOEXEC);
}

static void discard_name(struct outfile *file)
{
	if (file->temporary[0])
		unlink(file->temporary);
	file->temporary[0] = '\0';
}

/*
 * A file with no name vanishes with a killed process. Naming it later needs /proc, and
 * NFS, FAT and kernels before 3.11 have no such files.
 */
static int open_unnamed(const struct outfile *file)
{
	char folder[PATH_MAX];

	if (access("/proc/self/fd", X_OK))
		return -1;
	memcpy(folder, file->target, sizeof(folder));
	return open(dirname(folder), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
}

/* linkat() cannot replace a file, so it gets a name that rename() can take. */
static int give_name(struct outfile *file)
{
	int placeholder = open_named(file);
	char self[32];

	if (placeholder < 0)
		return -1;
	close(placeholder);
	unlink(file->temporary);
	snprintf(self, sizeof(self), "/proc/self/fd/%d", file->out.fd);
	return linkat(AT_FDCWD, self, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW);
}

/* "earlier" is the file that it will replace, or NULL. */
static int open_temporary(struct outfile *file, const char *path, const struct stat *earlier)
{
	int fd, unnamed;

	/* Replace what a symbolic link points to, not the link. */
	if (!realpath(path, file->target) &&
	    snprintf(file->target, sizeof(file->target), "%s", path) >= PATH_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}
	/* Making the name once shows now that it can be made at the end. */
	fd = open_named(file);
	if (fd < 0)
		return -1;
	file->pending = true;
	unnamed = open_unnamed(file);
	if (unnamed >= 0) {
		close(fd);
		discard_name(file);
		fd = unnamed;
	}
	/* FAT has no modes or owners, and only root may give a file away: no reason to fail. */
	fchmod(fd, earlier ? earlier->st_mode & 0777 : default_mode());
	if (earlier && fchown(fd, earlier->st_uid, earlier->st_gid))
		errno = 0;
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
	file->pending = false;
	if (outfile_check(path, input, err))
		return -1;
	if (to_stdout)
		fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	else if (exists && !S_ISREG(st.st_mode))
		fd = open(path, O_WRONLY | O_CLOEXEC);
	else
		fd = open_temporary(file, path, exists ? &st : NULL);
	if (fd < 0)
		return error_set(err, "cannot create %s: %s", path, strerror(errno));
	outbuf_init(&file->out, fd, to_stdout ? "standard output" : path);
	file->open = true;
	return 0;
}

int outfile_probe(struct outfile *file, const char *path, const char *input, struct error *err)
{
	if (outfile_open(file, path, input, err))
		return -1;
	if (file->pending) {
		file->open = false;
		close(file->out.fd);
		discard_name(file);
	}
	return 0;
}

int outfile_publish(struct outfile *file, struct error *err)
{
	int copy;

	outbuf_finish(&file->out, err);
	if (err->failed || !file->pending)
		return err->failed ? -1 : 0;
	/* NFS tells of a failed write only when a descriptor is closed. */
	copy = dup(file->out.fd);
	if (copy < 0 || close(copy))
		return error_set(err, "cannot write to %s: %s", file->out.name, strerror(errno));
	if ((!file->temporary[0] && give_name(file)) || rename(file->temporary, file->target))
		return error_set(err, "cannot replace %s: %s", file->out.name, strerror(errno));
	file->pending = false;
	file->temporary[0] = '\0';
	return 0;
}

int outfile_close(struct outfile *file, struct error *err)
{
	if (!file->open)
		return err->failed ? -1 : 0;
	file->open = false;
	outfile_publish(file, err);
	if (close(file->out.fd))
		error_set(err, "cannot write to %s: %s", file->out.name, strerror(errno));
	discard_name(file);
	return err->failed ? -1 : 0;
}
