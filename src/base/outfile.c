/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

static bool is_input(const struct stat *output, const char *input)
{
	struct stat st;

	if (!input || (strcmp(input, "-") ? stat(input, &st) : fstat(STDIN_FILENO, &st)))
		return false;
	return S_ISREG(st.st_mode) && st.st_dev == output->st_dev && st.st_ino == output->st_ino;
}

int outfile_check(const char *path, const char *input, struct error *err)
{
	bool to_stdout = !strcmp(path, "-");
	struct stat st;

	if (to_stdout ? fstat(STDOUT_FILENO, &st) : stat(path, &st))
		return to_stdout || errno == ENOENT ?
			       0 :
			       error_set(err, "cannot create %s: %s", path, strerror(errno));
	if (is_input(&st, input))
		return error_set(err, "%s is the input file; choose another name for the output",
				 to_stdout ? "standard output" : path);
	if (!to_stdout && S_ISBLK(st.st_mode))
		return error_set(err, "%s is a block device; give a file name for the output",
				 path);
	return 0;
}

static int fail(struct outfile *file, const char *action, struct error *err)
{
	file->out.error = errno;
	return error_set(err, "cannot %s %s: %s", action, file->out.name, strerror(errno));
}

static void begin(struct outfile *file, const char *shown)
{
	outbuf_init(&file->out, -1, shown);
	file->open = file->pending = file->has_temporary = false;
	file->folder = -1;
}

static void leave_folder(struct outfile *file)
{
	if (file->has_temporary)
		unlinkat(file->folder, file->temporary, 0);
	file->pending = file->has_temporary = false;
	close_fd(&file->folder);
}

/*
 * A file with no name vanishes with a killed process. Naming it later needs /proc, and
 * NFS, FAT and kernels before 3.11 have no such files.
 */
static int create(struct outfile *file)
{
	int fd = access("/proc/self/fd", X_OK) ?
			 -1 :
			 openat(file->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);

	if (fd < 0) {
		fd = openat(file->folder, file->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
			    0600);
		file->has_temporary = fd >= 0;
	}
	file->pending = fd >= 0;
	return fd;
}

/*
 * Sets the folder and the name. "earlier" is what the kernel found at the path, or NULL. realpath()
 * ignores fs.protected_symlinks, so its answer counts only if it is that same file.
 */
static int locate(struct outfile *file, const char *path, const struct stat *earlier)
{
	char resolved[PATH_MAX], folder[PATH_MAX];
	const char *name;
	struct stat st;

	if (earlier && !(path = realpath(path, resolved)))
		return -1;
	name = strrchr(path, '/');
	name = name ? name + 1 : path;
	snprintf(file->name, sizeof(file->name), "%s", name);
	snprintf(folder, sizeof(folder), "%.*s.", (int)(name - path), path);
	file->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (file->folder < 0)
		return -1;
	if (*name && (!earlier || (!fstatat(file->folder, name, &st, AT_SYMLINK_NOFOLLOW) &&
				   st.st_dev == earlier->st_dev && st.st_ino == earlier->st_ino)))
		return 0;
	errno = *name ? EAGAIN : ENOENT;
	return -1;
}

static int open_path(struct outfile *file, const char *path, bool is_public)
{
	struct stat st;
	bool exists = !stat(path, &st);
	int fd;

	if (!exists && errno != ENOENT)
		return -1;
	/* With O_CREAT, fs.protected_fifos applies, as it does to a shell's redirection. */
	if (exists && !S_ISREG(st.st_mode))
		return open(path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, 0600);
	snprintf(file->temporary, sizeof(file->temporary), ".blksnoop-%d-%" PRIx64, getpid(),
		 clock_ns(CLOCK_MONOTONIC));
	fd = locate(file, path, exists ? &st : NULL) ? -1 : create(file);
	if (fd < 0 || !is_public)
		return fd;
	/* FAT has no modes or owners, and only root may give a file away: no reason to fail. */
	fchmod(fd, exists ? st.st_mode & 0777 : 0644);
	if (exists && fchown(fd, st.st_uid, st.st_gid))
		errno = 0;
	return fd;
}

static int take_descriptor(struct outfile *file, int fd, struct error *err)
{
	file->out.fd = fd;
	file->open = fd >= 0;
	if (file->open)
		return 0;
	fail(file, "create", err);
	leave_folder(file);
	return -1;
}

static int open_output(struct outfile *file, const char *path, const char *input, bool is_public,
		       struct error *err)
{
	bool to_stdout = !strcmp(path, "-");

	begin(file, to_stdout ? "standard output" : path);
	if (outfile_check(path, input, err))
		return -1;
	return take_descriptor(file,
			       to_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) :
					   open_path(file, path, is_public),
			       err);
}

int outfile_open(struct outfile *file, const char *path, const char *input, struct error *err)
{
	return open_output(file, path, input, false, err);
}

int outfile_open_public(struct outfile *file, const char *path, const char *input,
			struct error *err)
{
	return open_output(file, path, input, true, err);
}

int outfile_probe(struct outfile *file, const char *path, const char *input, struct error *err)
{
	if (outfile_open(file, path, input, err))
		return -1;
	if (file->pending) {
		file->open = false;
		close(file->out.fd);
		leave_folder(file);
	}
	return 0;
}

int outfile_open_in(struct outfile *file, int folder, const char *temporary, const char *shown,
		    struct error *err)
{
	begin(file, shown);
	snprintf(file->temporary, sizeof(file->temporary), "%s", temporary);
	unlinkat(folder, temporary, 0);
	file->folder = fcntl(folder, F_DUPFD_CLOEXEC, 3);
	return take_descriptor(file, file->folder < 0 ? -1 : create(file), err);
}

int outfile_sync(struct outfile *file, struct error *err)
{
	if (outbuf_finish(&file->out, err))
		return -1;
	return fsync(file->out.fd) ? fail(file, "write to", err) : 0;
}

/* linkat() cannot replace a file; only rename() can. */
static int put_in_place(struct outfile *file)
{
	char self[32];

	snprintf(self, sizeof(self), "/proc/self/fd/%d", file->out.fd);
	if (!file->has_temporary) {
		if (!linkat(AT_FDCWD, self, file->folder, file->name, AT_SYMLINK_FOLLOW))
			return 0;
		if (errno != EEXIST ||
		    linkat(AT_FDCWD, self, file->folder, file->temporary, AT_SYMLINK_FOLLOW))
			return -1;
	}
	file->has_temporary = renameat(file->folder, file->temporary, file->folder, file->name);
	return file->has_temporary ? -1 : 0;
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
		return fail(file, "write to", err);
	if (put_in_place(file))
		return fail(file, "replace", err);
	leave_folder(file);
	return 0;
}

int outfile_close(struct outfile *file, struct error *err)
{
	if (!file->open)
		return err->failed ? -1 : 0;
	file->open = false;
	outfile_publish(file, err);
	if (close(file->out.fd))
		fail(file, "write to", err);
	if (file->pending)
		leave_folder(file);
	return err->failed ? -1 : 0;
}
