/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens the places where a file system is mounted, in any mount namespace. It may block. */
#ifndef BLKSNOOP_KERNEL_FS_ROOTS_H
#define BLKSNOOP_KERNEL_FS_ROOTS_H

#include "kernel/fs/fs_query.h"

/* Returns true if it has what it wanted. "root" is a directory of the file system. */
typedef bool fs_root_visitor(int root, const char *mount_point, void *context);

/* Tries our own namespace first, and there the mounts that show all of the file system. */
bool fs_roots_visit(const struct fs_question *question, fs_root_visitor *visit, void *context);
/* Undoes, in place, the octal escapes of the kernel's tables of mounts and of swap. */
void fs_unescape(char *text);

#endif
