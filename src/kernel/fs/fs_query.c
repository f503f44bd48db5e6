/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/fs/fs_query.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/stat.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "kernel/fs/fs_ioctls.h"
#include "kernel/fs/fs_roots.h"

/* The types of file handle, from the kernel's linux/exportfs.h and xfs_export.h. */
#define HANDLE_EXT4 1
#define HANDLE_XFS 0x81
#define HANDLE_BTRFS 0x4d

#ifndef AT_STATX_DONT_SYNC
#define AT_STATX_DONT_SYNC 0x4000
#endif

#define DESCRIPTORS_SEARCHED 256
#define SWAP_EXTENTS_MAX 4096
#define DELETED_SUFFIX " (deleted)"

static bool stat_cached(int dir, const char *path, struct statx *st)
{
	return !syscall(SYS_statx, dir, path, AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
			STATX_INO | STATX_BTIME, st);
}

/* A file's time of birth is read from a coarse clock, so it may be early by a tick or two. */
static uint64_t latest_birth_ns(int fd)
{
	uint64_t wall_ns = clock_ns(CLOCK_REALTIME), now_ns = clock_ns(CLOCK_MONOTONIC), born_ns;
	struct timespec tick;
	struct statx st;

	if (!stat_cached(fd, "", &st) || !(st.stx_mask & STATX_BTIME) ||
	    clock_getres(CLOCK_REALTIME_COARSE, &tick))
		return now_ns;
	born_ns = (uint64_t)st.stx_btime.tv_sec * NS_PER_S + st.stx_btime.tv_nsec +
		  2 * (uint64_t)tick.tv_nsec;
	return sub_or_zero(now_ns, sub_or_zero(wall_ns, born_ns));
}

/* The kernel says "/" for a file whose name is not cached, or that lies outside the mount. */
static bool name_descriptor(int fd, struct fs_answer *answer)
{
	size_t suffix = strlen(DELETED_SUFFIX);
	char link[64];
	struct stat st;
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	length = readlink(link, answer->path, sizeof(answer->path) - 1);
	answer->path[length > 0 ? length : 0] = '\0';
	answer->born_ns = latest_birth_ns(fd);
	if (length <= 0 || fstat(fd, &st))
		return false;
	answer->deleted = !st.st_nlink;
	if (answer->deleted && (size_t)length > suffix &&
	    !strcmp(answer->path + length - suffix, DELETED_SUFFIX))
		answer->path[(size_t)length - suffix] = '\0';
	answer->found = answer->path[0] == '/' && answer->path[1];
	return answer->found;
}

static bool make_handle(int root, const struct fs_question *question, struct file_handle *handle)
{
	unsigned char *at = handle->f_handle;
	uint32_t short_inode = (uint32_t)question->inode, generation = 0; /* ext4 then takes any */

	if (question->state.use == VOLUME_EXT4) {
		handle->handle_type = HANDLE_EXT4;
		at = mempcpy(at, &short_inode, sizeof(short_inode));
	} else if (question->state.use == VOLUME_XFS) {
		if (!xfs_find_generation(root, question->inode, &generation))
			return false;
		handle->handle_type = HANDLE_XFS;
		at = mempcpy(at, &question->inode, sizeof(question->inode));
	} else {
		if (!btrfs_find_generation(root, question->subvolume, question->inode, &generation))
			return false;
		handle->handle_type = HANDLE_BTRFS;
		at = mempcpy(at, &question->inode, sizeof(question->inode));
		at = mempcpy(at, &question->subvolume, sizeof(question->subvolume));
	}
	at = mempcpy(at, &generation, sizeof(generation));
	handle->handle_bytes = (unsigned int)(at - handle->f_handle);
	return true;
}

static bool name_by_handle(int root, const char *mount_point, void *context)
{
	struct fs_answer *answer = context;
	union {
		struct file_handle handle;
		char room[sizeof(struct file_handle) + MAX_HANDLE_SZ];
	} file;
	int fd = -1;

	(void)mount_point;
	if (make_handle(root, &answer->question, &file.handle))
		fd = open_by_handle_at(root, &file.handle, O_PATH | O_CLOEXEC);
	/* No other mount would find an inode that this one does not. */
	if (fd < 0)
		return true;
	name_descriptor(fd, answer);
	close(fd);
	return answer->found;
}

/* XFS may read its index of inodes to make a handle, so the thread's open files come first. */
static bool name_by_thread(struct fs_answer *answer)
{
	const struct fs_question *question = &answer->question;
	char path[64];
	const char *name;
	DIR *list;

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/fd", question->tid);
	list = file_list(AT_FDCWD, path);
	for (uint32_t i = 0; i < DESCRIPTORS_SEARCHED && (name = file_list_next(list)); i++) {
		struct statx st;
		int fd;

		if (!stat_cached(dirfd(list), name, &st) || st.stx_ino != question->inode)
			continue;
		/* The descriptor may have been closed and used again meanwhile. */
		fd = openat(dirfd(list), name, O_PATH | O_CLOEXEC);
		if (fd >= 0 && stat_cached(fd, "", &st) && st.stx_ino == question->inode &&
		    st.stx_dev_major == question->dev.major &&
		    st.stx_dev_minor == question->dev.minor)
			name_descriptor(fd, answer);
		close_fd(&fd);
		break;
	}
	file_list_close(list);
	return answer->found;
}

static bool read_layout(int root, const char *mount_point, void *context)
{
	struct fs_answer *answer = context;
	struct statfs st;

	if (fstatfs(root, &st))
		return false;
	answer->block_bytes = (uint32_t)st.f_bsize;
	snprintf(answer->path, sizeof(answer->path), "%s", mount_point);
	if (answer->question.state.use == VOLUME_XFS)
		xfs_find_log(root, &answer->first, &answer->sectors);
	return answer->found = true;
}

static bool read_chunk(int root, const char *mount_point, void *context)
{
	struct fs_answer *answer = context;
	const struct fs_question *question = &answer->question;

	(void)mount_point;
	answer->found = btrfs_find_chunk(root, question->address,
					 question->state.members == 1 ? &question->dev : NULL,
					 &answer->chunk);
	return true;
}

/* On btrfs, the extents are logical addresses, and the answer carries the file system's ID. */
static void map_swap_file(struct fs_answer *answer, fs_reply *reply)
{
	static union {
		struct fiemap map;
		char room[sizeof(struct fiemap) + SWAP_EXTENTS_MAX * sizeof(struct fiemap_extent)];
	} list;
	int fd = open(answer->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat st;
	bool mapped;

	list.map = (struct fiemap){ .fm_length = FIEMAP_MAX_OFFSET,
				    .fm_extent_count = SWAP_EXTENTS_MAX };
	mapped = fd >= 0 && !fstat(fd, &st) && !fs_ioctl(fd, FS_IOC_FIEMAP, &list.map);
	if (mapped && !major(st.st_dev))
		mapped = btrfs_find_fsid(fd, answer->question.state.fsid);
	close_fd(&fd);
	for (uint32_t i = 0; mapped && i < list.map.fm_mapped_extents; i++) {
		answer->found = true;
		answer->dev = (struct io_dev){ major(st.st_dev), minor(st.st_dev) };
		answer->first = list.map.fm_extents[i].fe_physical / SECTOR_BYTES;
		answer->sectors = list.map.fm_extents[i].fe_length / SECTOR_BYTES;
		reply(answer);
	}
	answer->found = false;
}

static void map_swap_files(struct fs_answer *answer, fs_reply *reply)
{
	FILE *swaps = file_open_stream(AT_FDCWD, "/proc/swaps");

	while (swaps && fgets(answer->path, sizeof(answer->path), swaps)) {
		char *type = answer->path + strcspn(answer->path, " \t");

		if (strncmp(type + strspn(type, " \t"), "file", strlen("file")) != 0)
			continue;
		*type = '\0';
		fs_unescape(answer->path);
		map_swap_file(answer, reply);
	}
	if (swaps)
		fclose(swaps);
}

void fs_query(const struct fs_question *question, fs_reply *reply)
{
	struct fs_answer answer = { .question = *question };

	switch (question->topic) {
	case FS_LAYOUT:
		fs_roots_visit(question, read_layout, &answer);
		break;
	case FS_NAME:
		if (question->state.use != VOLUME_XFS || !name_by_thread(&answer))
			fs_roots_visit(question, name_by_handle, &answer);
		break;
	case FS_CHUNK:
		fs_roots_visit(question, read_chunk, &answer);
		break;
	case FS_SWAP_FILES:
		map_swap_files(&answer, reply);
		break;
	}
	if (!answer.found)
		answer.path[0] = '\0';
	reply(&answer);
}
