/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/tracefs/mount.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

struct private_mount {
	const char *type;
	int fd; /* the child replaces it with one of the mount */
};

static int mount_in_child(void *argument)
{
	/* These are mount points, so each can be cut off from its peers, even in a chroot. */
	static const char *const places[] = { "/sys", "/proc", "/dev" };
	const struct private_mount *job = argument;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		int fd;

		if (mount("none", places[i], NULL, MS_PRIVATE, NULL))
			continue;
		if (mount("nodev", places[i], job->type, 0, NULL))
			return errno;
		fd = file_open_dir(AT_FDCWD, places[i]);
		if (fd < 0 || dup3(fd, job->fd, O_CLOEXEC) < 0)
			return errno;
		close(fd);
		return 0;
	}
	return errno;
}

/*
 * A child that shares our descriptors mounts it in a namespace of its own, and exits. The mount
 * then lasts only as long as the descriptor, even if we are killed.
 */
static int open_private_mount(const char *type)
{
	static _Alignas(16) char stack[64 * 1024];
	struct private_mount job = { .type = type, .fd = file_open_dir(AT_FDCWD, "/") };
	int status = 0;
	pid_t child;

	if (job.fd < 0)
		return -1;
	child = clone(mount_in_child, stack + sizeof(stack), CLONE_FILES | CLONE_NEWNS, &job);
	if (child > 0) {
		while (waitpid(child, &status, (int)__WALL) < 0 && errno == EINTR)
			;
		if (!status)
			return job.fd;
		errno = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
	}
	close_fd(&job.fd);
	return -1;
}

static int open_mounted(const char *type, const char *inside, struct tracing_dir *dir)
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	const struct mntent *entry;
	int cause = ENOENT;

	while (dir->fd < 0 && mounts && (entry = getmntent(mounts))) {
		if (strcmp(entry->mnt_type, type) != 0)
			continue;
		snprintf(dir->where, sizeof(dir->where), "%s%s", entry->mnt_dir, inside);
		/* Containers often have a read-only or masked one; a fresh mount may still work. */
		if (hasmntopt(entry, MNTOPT_RO))
			continue;
		dir->fd = file_open_dir(AT_FDCWD, dir->where);
		if (dir->fd >= 0 && !file_exists(dir->fd, "events"))
			close_fd(&dir->fd);
		cause = errno;
	}
	if (mounts)
		endmntent(mounts);
	errno = cause;
	return dir->fd;
}

static int find_or_mount(struct tracing_dir *dir, struct error *err)
{
	int debugfs, cause;

	if (open_mounted("tracefs", "", dir) >= 0)
		return 0;
	/* This comes before debugfs, whose "tracing" would mount tracefs and leave it there. */
	snprintf(dir->where, sizeof(dir->where), "a private mount of tracefs");
	dir->fd = open_private_mount("tracefs");
	if (dir->fd >= 0)
		return 0;
	cause = errno;
	if (open_mounted("debugfs", "/tracing", dir) >= 0)
		return 0;
	if (cause != ENODEV)
		return tracing_refused(err, "mount or open tracefs", cause);

	snprintf(dir->where, sizeof(dir->where), "a private mount of debugfs");
	debugfs = open_private_mount("debugfs");
	if (debugfs >= 0)
		dir->fd = file_open_dir(debugfs, "tracing");
	close_fd(&debugfs);
	if (dir->fd >= 0)
		return 0;
	return error_set(err, "this kernel has no tracing file system; use one that was built with "
			      "CONFIG_FTRACE and CONFIG_EVENT_TRACING");
}

/* Without /proc a descriptor has no path, so we mount it again, in a namespace of our own. */
static bool mount_without_proc(char *path, size_t size)
{
	if (unshare(CLONE_NEWNS) || mount("none", "/sys", NULL, MS_SLAVE | MS_REC, NULL))
		return false;
	snprintf(path, size, "/sys/kernel/tracing");
	if (!mount("nodev", path, "tracefs", 0, NULL) || errno == EBUSY)
		return true;
	snprintf(path, size, "/sys/kernel/debug/tracing");
	return !mount("nodev", "/sys/kernel/debug", "debugfs", 0, NULL) || errno == EBUSY;
}

static int attach_library(struct tracing_dir *dir, struct error *err)
{
	char path[32];
	bool has_path;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", dir->fd);
	has_path = file_exists(AT_FDCWD, path) || mount_without_proc(path, sizeof(path));
	if (has_path && !tracefs_set_tracing_dir(path))
		dir->top = tracefs_instance_alloc(path, NULL);
	if (!dir->top)
		return tracing_refused(err, "open tracefs", errno);
	/* Lockdown lets it mount, but leaves it empty or refuses to open its files. */
	if (tracefs_trace_is_on(dir->top) < 0)
		return tracing_refused(err, "read tracing_on", errno);
	return 0;
}

int tracing_dir_open(struct tracing_dir *dir, const char *path, struct error *err)
{
	*dir = (struct tracing_dir){ .fd = path ? file_open_dir(AT_FDCWD, path) : -1 };
	if (path && dir->fd < 0)
		return tracing_refused(err, "open tracefs", errno);
	if (!path && find_or_mount(dir, err))
		return -1;
	if (!attach_library(dir, err))
		return 0;
	tracing_dir_close(dir);
	return -1;
}

void tracing_dir_close(struct tracing_dir *dir)
{
	tracefs_instance_free(dir->top);
	dir->top = NULL;
	close_fd(&dir->fd);
}

int tracing_open_subdir(struct tracefs_instance *instance, const char *name)
{
	return tracefs_instance_file_open(instance, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

void lockdown_mode(char *mode, size_t size)
{
	char text[128] = "";
	const char *chosen;

	if (!file_read(AT_FDCWD, "/sys/kernel/security/lockdown", text, sizeof(text))) {
		int securityfs = open_private_mount("securityfs");

		if (securityfs < 0 && errno != ENODEV)
			snprintf(text, sizeof(text), "[unknown]");
		if (securityfs >= 0)
			file_read(securityfs, "lockdown", text, sizeof(text));
		close_fd(&securityfs);
	}
	chosen = strchr(text, '[');
	chosen = chosen ? chosen + 1 : "none";
	snprintf(mode, size, "%.*s", (int)strcspn(chosen, "]"), chosen);
}

int tracing_refused(struct error *err, const char *what, int cause)
{
	bool denied = cause == EPERM || cause == EACCES;
	char mode[32];

	lockdown_mode(mode, sizeof(mode));
	if (!strcmp(mode, "confidentiality"))
		return error_set(err, "kernel lockdown in confidentiality mode forbids tracing; "
				      "boot with lockdown=integrity instead");
	if (denied && geteuid())
		return error_set(err, "tracing needs root: run this with sudo, "
				      "or read saved data with --input");
	if (denied)
		return error_set(err,
				 "cannot %s: %s; in a container, run on the host or grant "
				 "CAP_SYS_ADMIN, and check for a security module that refuses it",
				 what, strerror(cause));
	return error_set(err, "cannot %s: %s; 'blksnoop check' says what this machine lacks", what,
			 strerror(cause));
}
