/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the block device of a mount from a process's mountinfo, without touching a file system. */
#ifndef BLKSNOOP_KERNEL_MACHINE_MOUNTINFO_H
#define BLKSNOOP_KERNEL_MACHINE_MOUNTINFO_H

#include "model/event.h"

/* "process" is its folder in procfs. Both give 0,0 where the mount has no block device. */
struct io_dev mountinfo_device_of_id(const char *process, uint64_t mount_id);
struct io_dev mountinfo_device_of_path(const char *process, const char *path);

#endif
