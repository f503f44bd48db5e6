/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Questions that only a file system can answer. Any of them may hang with the disk, so they are
 * put by a helper process (kernel/fs/fs_helper.h).
 *
 * These are all the calls that blksnoop makes into a traced file system or device, apart from
 * those on paths that the user gives, with the reason why each can do no harm:
 *
 *   open(O_PATH) of a mount point or a swap file
 *       Runs no driver's open, breaks no lease, and does not automount its last part. It is
 *       closed once the mount is cloned, a few microseconds later.
 *   open_tree(OPEN_TREE_CLONE), and setns() around it for another namespace's mount
 *       All that follows goes through this private clone, so umount does not find the mount busy.
 *       It has no submounts or automounts, and is made read-only (Linux 5.12), so that no access
 *       time changes. It goes when the questions pause; if it is then the last mount, the file
 *       system is shut down at that moment. So none is made for a name on a removable or USB disk,
 *       which may be pulled out as soon as umount returns. Without a clone (before Linux 5.2), the
 *       mount itself serves only for the layout, btrfs's chunks and swap files, never for a name.
 *   open(O_DIRECTORY | O_NOATIME) and getdents(), in the clone
 *       No FIFO, device node or leased file is a directory, and no link is followed. What a search
 *       finds (fs_search.h) is opened with O_PATH.
 *   XFS_IOC_FSGEOMETRY, XFS_IOC_FSBULKSTAT_SINGLE, BTRFS_IOC_FS_INFO, _DEV_INFO and _TREE_SEARCH
 *       They only read, distrust the numbers that they are given, and go to no other file system.
 *       statfs() serves only to be sure of btrfs: on FAT it would read the whole table.
 *   open_by_handle_at(O_PATH)
 *       Opens nothing. XFS and btrfs check a handle first. ext4 may take one for corruption, so it
 *       is asked only where ext4.c rules that out. So may f2fs, where a deleted inode's number can
 *       go to a block of pointers, and it is never asked; nor is any other.
 *   open(O_RDONLY | O_NOATIME) and pread() of the device of a mounted ext4, before Linux 6.15
 *       The superblock is in memory. The open is not exclusive, and udev heeds only writers.
 *   statx(AT_STATX_DONT_SYNC), open(O_PATH) and readlink() of /proc/TID/fd/N
 *       The thread has the file open itself, no server is asked, and its locks are not touched.
 *   name_to_handle_at() of such a file, before Linux 3.15
 *       It only encodes the inode that is in memory.
 *   open(O_RDONLY | O_NONBLOCK | O_NOATIME) and FS_IOC_FIEMAP of a swap file
 *       Only once O_PATH has shown a regular file of that size. The map is had without a sync.
 *   stat() of nodes in /dev, and of "/"
 *       No device is opened.
 *
 * No link is read and no file's data. The helper's working directory is "/".
 */
#ifndef BLKSNOOP_KERNEL_FS_FS_QUERY_H
#define BLKSNOOP_KERNEL_FS_FS_QUERY_H

#include "kernel/machine/volumes.h"

enum fs_topic {
	FS_LAYOUT,     /* the mount point, the size of a block, and where a log is */
	FS_NAME,       /* the path of an inode */
	FS_CHUNK,      /* where a logical address of btrfs is stored */
	FS_SWAP_FILES, /* one answer an extent, on any file system; then an empty one */
};

struct fs_question {
	enum fs_topic topic;
	struct io_dev dev;
	char device_name[DEVICE_NAME_SIZE];
	struct volume_state state;
	uint64_t serial; /* the asker's own, as is the ID */
	uint64_t id, inode, subvolume;
	uint32_t tid, dirtier; /* FS_NAME: threads that may have the file open, or 0 */
	uint64_t address;      /* FS_CHUNK */
};

#define CHUNK_COPIES_MAX 4

/* A range of btrfs's logical bytes. One that is striped over devices has no copies. */
struct btrfs_chunk_map {
	uint64_t start, length;
	uint32_t copy_count;
	struct {
		struct io_dev dev;
		uint64_t offset;
	} copies[CHUNK_COPIES_MAX];
};

struct fs_answer {
	struct fs_question question;
	bool found;
	bool deleted;
	uint64_t born_ns; /* CLOCK_MONOTONIC: by then the file that was named had its inode */
	uint32_t block_bytes;
	struct io_dev dev;	 /* of the range */
	uint64_t first, sectors; /* of the log, or of the swap file's extent */
	struct btrfs_chunk_map chunk;
	char path[IO_TEXT_SIZE]; /* last, so that only its used part need be sent */
};

typedef void fs_reply(const struct fs_answer *answer);

/* Calls reply() at least once. */
void fs_query(const struct fs_question *question, fs_reply *reply);

/* ioctl(), whose request has another type in each C library. */
int fs_ioctl(int fd, uint32_t request, void *argument);
void fs_handle_set(struct file_handle *handle, int type, const void *bytes, size_t length);

#endif
