/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the tracing file system, or mounts it where no one else sees it, or says why not. */
#ifndef BLKSNOOP_KERNEL_MOUNT_H
#define BLKSNOOP_KERNEL_MOUNT_H

#include "base/error.h"

struct tracing_dir {
	int fd;
	char where[256]; /* for messages */
};

int tracing_dir_open(struct tracing_dir *dir, struct error *err);

/* Writes the lockdown mode, such as "integrity"; or "none", or "unknown". */
void lockdown_mode(char *mode, size_t size);

/* Explains why doing "what" to the tracing files failed with this errno. Returns -1. */
int tracing_refused(struct error *err, const char *what, int cause);

#endif
