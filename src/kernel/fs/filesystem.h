/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of file systems. Each has a row, which is defined in a file of its own. */
#ifndef BLKSNOOP_KERNEL_FS_FILESYSTEM_H
#define BLKSNOOP_KERNEL_FS_FILESYSTEM_H

#include "model/file.h"

struct file_handle;
struct file_key;
struct fs_answer;
struct fs_question;
struct mapping;

enum fs_flag {
	/* Each mounted device has a folder in /sys/fs/TYPE, whatever its mount namespace. */
	FS_IN_SYSFS = 1 << 0,
	/* No inode number is used again while it is mounted. */
	FS_UNIQUE_INODES = 1 << 1,
	/* The ways to a file's name, in the order in which they are tried; see fs_query.h. */
	FS_NAME_BY_QUICK_HANDLE = 1 << 2,
	FS_NAME_BY_OPEN_FILES = 1 << 3,
	FS_NAME_BY_HANDLE = 1 << 4,
	FS_NAME_BY_SEARCH = 1 << 5,
	FS_HAS_NAMES = FS_NAME_BY_QUICK_HANDLE | FS_NAME_BY_OPEN_FILES | FS_NAME_BY_HANDLE |
		       FS_NAME_BY_SEARCH,
};

enum fs_need {
	FS_NEEDED = 1,
	FS_IF_PRESENT,
	FS_IF_THROTTLED, /* a cgroup's limit hands bios to another thread, so turns do not serve */
	FS_IF_WRITES,	 /* TRACE_WRITES is wanted, or writes stand in for dirtied pages */
};

struct fs_tracepoint {
	enum io_event_kind kind;
	enum fs_need need; /* 0 ends a list */
};

struct fs_descriptor {
	const char *type; /* as in /proc/mounts; NULL in the row for all others */
	uint32_t flags;	  /* enum fs_flag */
	const struct fs_tracepoint *tracepoints;
	/* Turns an event into facts, by the calls of kernel/fs/file_mappings.h. */
	void (*observe)(const struct mapping *mapping);
	/* Optional: tells its own inodes from files. */
	enum file_kind (*kind_of_inode)(const struct file_key *key);

	/* These run in the helper process, with a directory of the file system. */
	/* Optional: corrects the size of a block, and finds a log that is no inode. */
	void (*read_layout)(int root, struct fs_answer *answer);
	/* Returns false if opening the handle could do harm. */
	bool (*make_handle)(int root, const struct fs_question *question,
			    struct file_handle *handle);
};

extern const struct fs_descriptor fs_ext4, fs_xfs, fs_btrfs, fs_f2fs;
/* These are in page_cache.c. */
extern const struct fs_descriptor fs_vfat, fs_msdos, fs_exfat, fs_squashfs, fs_erofs, fs_other;
/* It ends with NULL. */
extern const struct fs_descriptor *const filesystems[];

/* The row for a type that the table of mounts gives, or NULL if its files cannot be traced. */
const struct fs_descriptor *filesystem_of_mount(const char *type);

#endif
