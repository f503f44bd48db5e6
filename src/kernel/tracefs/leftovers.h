/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Instances whose run has ended: removed if the kernel allows, else made harmless and used again.
 *
 * A run holds a lock on its instance's directory, which the kernel releases however the run ends.
 * Unlike a process ID in the name, that works across PID namespaces. A shared lock on the parent
 * directory covers the moment between making an instance and locking it.
 *
 * An instance cannot be removed while one of its files is open. From Linux 4.0 to 5.7, neither can
 * it while any trace_pipe or trace_pipe_raw is open, since all instances share a count of readers.
 */
#ifndef BLKSNOOP_KERNEL_TRACEFS_LEFTOVERS_H
#define BLKSNOOP_KERNEL_TRACEFS_LEFTOVERS_H

#include <stdint.h>
#include <tracefs.h>

#define INSTANCE_PREFIX "blksnoop-"
#define LEFTOVER_CAUSE_SIZE 256

struct leftovers {
	uint32_t removed;
	uint32_t kept; /* switched off and shrunk */
	/* Of the last that was kept. */
	char name[32];
	int error;
};

/* Deals with one instance, on which the caller holds no lock any more. */
void leftovers_remove(struct leftovers *result, struct tracefs_instance *handle);
/* Deals with what every dead run has left behind. */
struct leftovers leftovers_sweep(struct tracefs_instance *top);
/* Says why one was kept, and names the process to blame. This reads all of /proc. */
const char *leftovers_cause(const struct leftovers *result, char text[LEFTOVER_CAUSE_SIZE]);

/* Takes over one that was kept, with its lock in "fd". Returns NULL if none will do. */
struct tracefs_instance *leftovers_adopt(int instances_fd, int *fd);

#endif
