/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the tracing file system, or mounts it where no one else sees it, or says why not. */
#ifndef BLKSNOOP_KERNEL_TRACEFS_MOUNT_H
#define BLKSNOOP_KERNEL_TRACEFS_MOUNT_H

#include <tracefs.h>

#include "base/error.h"

/* Where libtracefs takes the number of a CPU. */
#define ALL_CPUS (-1)

struct tracing_dir {
	int fd;			      /* keeps a private mount alive */
	struct tracefs_instance *top; /* the top-level buffer */
	char where[256];	      /* for messages */
};

/*
 * Opens "path", or this machine's own if that is NULL, and points libtracefs at it. This must come
 * before any other use of the library, which would otherwise mount tracefs for all to see.
 */
int tracing_dir_open(struct tracing_dir *dir, const char *path, struct error *err);
void tracing_dir_close(struct tracing_dir *dir);

/* A close-on-exec descriptor of a directory in an instance, to lock or to read from. */
int tracing_open_subdir(struct tracefs_instance *instance, const char *name);

/* Writes the lockdown mode, such as "integrity"; or "none", or "unknown". */
void lockdown_mode(char *mode, size_t size);

/* Explains why doing "what" to the tracing files failed with this errno. Returns -1. */
int tracing_refused(struct error *err, const char *what, int cause);

#endif
