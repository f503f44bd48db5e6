/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What waits.c and waits_open.c share. */
#ifndef BLKSNOOP_TRACK_WAIT_WAITS_INTERNAL_H
#define BLKSNOOP_TRACK_WAIT_WAITS_INTERNAL_H

#include "track/wait/waits.h"

#define REVIEW_NS (100 * NS_PER_MS)

void waits_deliver(struct waits *waits, struct thread *thread, struct io_wait *wait,
		   struct sink *only);
struct io_wait thread_wait(const struct thread *thread, enum wait_kind kind,
			   const struct thread_stretch *stretch);
bool io_type_is_awaited(const struct io_type *type);
void waits_add_open_sleep(const struct waits *waits, const struct thread *thread,
			  struct wait_segments *segments);
void waits_review(struct waits *waits, uint64_t now_ns);
void waits_end_call(struct waits *waits, struct thread *thread);
bool waits_is_in_call(const struct waits *waits, const struct thread *thread, uint64_t time_ns);

#endif
