/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds where a file system is mounted, in any mount namespace, and clones those mounts. */
#ifndef BLKSNOOP_KERNEL_FS_FS_ROOTS_H
#define BLKSNOOP_KERNEL_FS_FS_ROOTS_H

#include "kernel/fs/fs_query.h"

#define FS_DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_NOATIME | O_CLOEXEC)

struct fs_mount {
	uint32_t id;
	struct io_dev dev; /* of no use on btrfs */
	bool is_btrfs;
	uint32_t pid;	    /* a process of its namespace, or 0 for ours */
	char *root, *point; /* what it shows of the file system, and where */
	int clone;	    /* a descriptor, or -1 */
};

/* Returns true if it has what it wanted. "root" is the top directory of a mount's clone. */
typedef bool fs_root_visitor(int root, const char *mount_point, void *context);

/* Tries our own namespace first, and there the mounts that show all of the file system. */
bool fs_roots_visit(const struct fs_question *question, fs_root_visitor *visit, void *context);
/* Drops the clones, each of which keeps its file system alive. */
void fs_roots_release(void);

/* Finds the mount of a file that this thread has open, if it is of that file system. */
bool fs_roots_find_mount(const struct fs_question *question, uint32_t tid, int fd,
			 struct fs_mount *mount);
/* Respells a path in such a mount as ours, or fails. Only a file that we cannot reach keeps it. */
bool fs_roots_make_path_ours(const struct fs_mount *mount, char path[IO_TEXT_SIZE]);

/* Returns an O_PATH descriptor, in a clone of its mount where there can be one. */
int fs_open_path(const char *path);
/* Replaces the directory that a path lies in. Fails if it does not, or the result is too long. */
bool fs_move_path(char path[IO_TEXT_SIZE], const char *from, const char *to);
/* Undoes, in place, the octal escapes of the kernel's tables of mounts and of swap. */
void fs_unescape(char *text);

#endif
