/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a thread sleeps uninterruptibly, as its kernel stack shows. */
#ifndef BLKSNOOP_MODEL_WAIT_SLEEP_H
#define BLKSNOOP_MODEL_WAIT_SLEEP_H

#include "model/wait/where.h"

/* Captures store these numbers. */
enum sleep_reason {
	SLEEP_UNKNOWN = 0,   /* its stack was not read */
	SLEEP_UNRELATED = 1, /* to storage and memory */
	SLEEP_IO = 2,
	SLEEP_PAGE_READ = 3,
	SLEEP_PAGE_WRITEBACK = 4,
	SLEEP_TAG = 5,
	SLEEP_STACK = 6,
	SLEEP_FILESYSTEM = 7,
	SLEEP_INODE_LOCK = 8,
	SLEEP_JOURNAL = 9,
	SLEEP_GARBAGE_COLLECTION = 10,
	SLEEP_FROZEN = 11,
	SLEEP_NETWORK = 12,
	SLEEP_DIRTY_PAGES = 13,
	SLEEP_SWAP = 14,
	SLEEP_REFAULT = 15,
	SLEEP_RECLAIM = 16,
	SLEEP_MEMORY_HIGH = 17,
	SLEEP_SYNC_ALL = 18,
	SLEEP_REASONS,
};

/* The bits of a sleep's "state". Captures store these numbers. */
enum sleep_state {
	SLEEP_REASON_MASK = 0xff,
	SLEEP_ENDED = 1 << 8,
	SLEEP_RAN = 1 << 9, /* at the event's time, having waited for a CPU since it woke */
};

struct sleep_descriptor {
	/* Where the time goes that no I/O and no other thread accounts for. */
	enum where where;
	const char *phrase; /* follows "waited 2 s"; NULL if it adds nothing */
	/* The kernel's functions that show it, between spaces. A final "*" stands for any rest. */
	const char *functions;
};

extern const struct sleep_descriptor sleep_table[SLEEP_REASONS];

/* Takes the text of /proc/TID/stack, or one name from wchan. */
enum sleep_reason sleep_reason_of_stack(const char *stack);

#endif
