/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "kernel/fs/fs_query.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/stat.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text/number.h"
#include "kernel/fs/btrfs.h"
#include "kernel/fs/fs_roots.h"
#include "kernel/fs/fs_search.h"

#ifndef AT_STATX_DONT_SYNC
#define AT_STATX_DONT_SYNC 0x4000
#endif

#define DESCRIPTORS_SEARCHED 256
#define SWAP_EXTENTS_MAX 4096
#define DELETED_SUFFIX " (deleted)"

int fs_ioctl(int fd, uint32_t request, void *argument)
{
	return (int)syscall(SYS_ioctl, fd, request, argument);
}

void fs_handle_set(struct file_handle *handle, int type, const void *bytes, size_t length)
{
	handle->handle_type = type;
	handle->handle_bytes = (unsigned int)length;
	memcpy(handle->f_handle, bytes, length);
}

static bool stat_cached(int dir, const char *path, struct statx *st)
{
	return !syscall(SYS_statx, dir, path, AT_EMPTY_PATH | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC,
			STATX_INO | STATX_BTIME, st);
}

/* A file is born before it last changes. Its times are coarse, and may be early by two ticks. */
static uint64_t latest_birth_ns(int fd, struct timespec changed)
{
	uint64_t wall_ns = clock_ns(CLOCK_REALTIME), now_ns = clock_ns(CLOCK_MONOTONIC), born_ns;
	struct timespec tick, born = changed;
	struct statx st;

	if (clock_getres(CLOCK_REALTIME_COARSE, &tick))
		return now_ns;
	if (stat_cached(fd, "", &st) && (st.stx_mask & STATX_BTIME))
		born = (struct timespec){ (time_t)st.stx_btime.tv_sec, (long)st.stx_btime.tv_nsec };
	/* Small inodes keep only seconds. */
	born_ns = (uint64_t)born.tv_sec * NS_PER_S + 2 * (uint64_t)tick.tv_nsec +
		  (born.tv_nsec ? (uint64_t)born.tv_nsec : NS_PER_S);
	return sub_or_zero(now_ns, sub_or_zero(wall_ns, born_ns));
}

/* The kernel says "/" for a file whose name is not cached, or that lies outside the mount. */
static bool read_path(int fd, struct fs_answer *answer)
{
	size_t suffix = strlen(DELETED_SUFFIX);
	char link[64];
	struct stat st;
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	length = readlink(link, answer->path, sizeof(answer->path) - 1);
	if (length <= 0 || fstat(fd, &st) || st.st_ino != answer->question.inode)
		return false;
	answer->path[length] = '\0';
	answer->born_ns = latest_birth_ns(fd, st.st_ctim);
	answer->deleted = !st.st_nlink;
	if (answer->deleted && (size_t)length > suffix &&
	    !strcmp(answer->path + length - suffix, DELETED_SUFFIX))
		answer->path[(size_t)length - suffix] = '\0';
	return answer->path[0] == '/' && answer->path[1];
}

/* Takes the descriptor, whose path starts at the root of a clone. */
static bool name_in_clone(int fd, const char *mount_point, struct fs_answer *answer)
{
	answer->found =
		fd >= 0 && read_path(fd, answer) && fs_move_path(answer->path, "/", mount_point);
	close_fd(&fd);
	return answer->found;
}

static bool name_by_handle(int root, const char *mount_point, void *context)
{
	struct fs_answer *answer = context;
	union {
		struct file_handle handle;
		char room[sizeof(struct file_handle) + MAX_HANDLE_SZ];
	} file;
	int fd = -1;

	if (answer->question.state.fs->make_handle(root, &answer->question, &file.handle))
		fd = open_by_handle_at(root, &file.handle, O_PATH | O_CLOEXEC);
	/* No other mount would find an inode that this one does not. */
	return fd < 0 || name_in_clone(fd, mount_point, answer);
}

static bool name_by_search(int root, const char *mount_point, void *context)
{
	struct fs_answer *answer = context;

	return name_in_clone(fs_search(root, answer->question.inode), mount_point, answer);
}

static void name_by_open_files(struct fs_answer *answer, uint32_t tid)
{
	const struct fs_question *question = &answer->question;
	char path[64];
	const char *name;
	DIR *list;

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/fd", tid);
	list = file_list(AT_FDCWD, path);
	for (uint32_t i = 0;
	     i < DESCRIPTORS_SEARCHED && !answer->found && (name = file_list_next(list)); i++) {
		struct fs_mount mount;
		struct statx st;
		int fd;

		if (stat_cached(dirfd(list), name, &st) ? st.stx_ino != question->inode :
							  errno != ENOSYS)
			continue;
		/* The descriptor may have been closed and used again meanwhile. */
		fd = openat(dirfd(list), name, O_PATH | O_CLOEXEC);
		answer->found = fd >= 0 && fs_roots_find_mount(question, tid, fd, &mount) &&
				read_path(fd, answer) &&
				fs_roots_make_path_ours(&mount, answer->path);
		close_fd(&fd);
	}
	file_list_close(list);
}

/* The kernel allows no loop among stacked devices. */
static bool may_be_unplugged(const char *device_name)
{
	char folder[sizeof("/sys/class/block/") + NAME_MAX], place[PATH_MAX];
	uint64_t removable = 0;
	const char *name;
	DIR *beneath;
	bool may;
	int dir;

	snprintf(folder, sizeof(folder), "/sys/class/block/%s", device_name);
	dir = file_open_dir(AT_FDCWD, folder);
	file_read_u64(dir, file_exists(dir, "partition") ? "../removable" : "removable",
		      &removable);
	beneath = file_list(dir, "slaves");
	close_fd(&dir);
	may = removable || (realpath(folder, place) && strstr(place, "/usb"));
	while (!may && (name = file_list_next(beneath)))
		may = may_be_unplugged(name);
	file_list_close(beneath);
	return may;
}

static void find_name(struct fs_answer *answer)
{
	uint32_t ways = answer->question.state.fs->flags;

	/* While a clone exists, umount returns before the data is written. */
	if (may_be_unplugged(answer->question.device_name))
		ways &= FS_NAME_BY_OPEN_FILES;
	if (ways & FS_NAME_BY_QUICK_HANDLE)
		fs_roots_visit(&answer->question, name_by_handle, answer);
	if (!answer->found && (ways & FS_NAME_BY_OPEN_FILES))
		name_by_open_files(answer, answer->question.tid);
	if (!answer->found && (ways & FS_NAME_BY_OPEN_FILES))
		name_by_open_files(answer, answer->question.dirtier);
	if (!answer->found && (ways & FS_NAME_BY_HANDLE))
		fs_roots_visit(&answer->question, name_by_handle, answer);
	if (!answer->found && (ways & FS_NAME_BY_SEARCH))
		fs_roots_visit(&answer->question, name_by_search, answer);
}

static bool read_layout(int root, const char *mount_point, void *context)
{
	struct fs_answer *answer = context;
	const struct fs_descriptor *fs = answer->question.state.fs;
	struct stat st;

	if (fstat(root, &st))
		return false;
	answer->found = true;
	answer->block_bytes = (uint32_t)st.st_blksize;
	snprintf(answer->path, sizeof(answer->path), "%s", mount_point);
	if (fs->read_layout)
		fs->read_layout(root, answer);
	return answer->found;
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

/* The path may be of another mount namespace, and in ours lead to anything. */
static int open_swap_file(const char *path, uint64_t kib)
{
	int found = fs_open_path(path), fd = -1;
	char link[64];
	struct stat st;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", found);
	if (found >= 0 && !fstat(found, &st) && S_ISREG(st.st_mode) &&
	    (uint64_t)st.st_size > kib * KIB)
		fd = open(link, O_RDONLY | O_NONBLOCK | O_NOATIME | O_CLOEXEC);
	close_fd(&found);
	return fd;
}

/* On btrfs, the extents are logical addresses, and the answer carries the file system's ID. */
static void map_swap_file(struct fs_answer *answer, uint64_t kib, fs_reply *reply)
{
	static union {
		struct fiemap map;
		char room[sizeof(struct fiemap) + SWAP_EXTENTS_MAX * sizeof(struct fiemap_extent)];
	} list;
	int fd = open_swap_file(answer->path, kib);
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
		uint64_t kib;

		if (!scan_after(type + strspn(type, " \t"), "file", &kib))
			continue;
		*type = '\0';
		fs_unescape(answer->path);
		map_swap_file(answer, kib, reply);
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
		find_name(&answer);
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
