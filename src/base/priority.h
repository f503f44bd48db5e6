/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Lets the reader of the kernel's buffers run ahead of ordinary processes. They can cause events
 * faster than an equal share of a busy CPU would read them. The work is the same at any priority.
 */
#ifndef BLKSNOOP_BASE_PRIORITY_H
#define BLKSNOOP_BASE_PRIORITY_H

/* For the calling thread. Does nothing if the user has chosen a priority, or if it is refused. */
void priority_raise(void);
/* Undoes that, also in a process or a thread that has inherited it. */
void priority_restore(void);

#endif
