/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An episode is one process's slow waits for one resource, under the same circumstances: behind the
 * same holder or the same load, and with the same conditions. It keeps the evidence of its longest
 * wait, so a fault does not fade as the trace goes on.
 */
#ifndef BLKSNOOP_DIAGNOSE_EPISODES_H
#define BLKSNOOP_DIAGNOSE_EPISODES_H

#include "diagnose/disk/load.h"
#include "model/wait/wait.h"

/* Beyond these, the one that cost least gives way. */
#define EPISODES_MAX 256

struct episode {
	uint64_t key;
	struct span extent; /* from its first wait to its last */
	uint64_t count, lost_ns;
	bool is_notable; /* else it is told only as the sign of a device's own trouble */
	bool is_short;	 /* its waits were not slow, only the longest on their disk so far */

	/* Of its longest wait. */
	struct party victim, holder; /* the holder is that of a lock or of the CPU */
	struct span span;
	enum wait_kind kind;
	enum sleep_reason reason;
	enum io_op op;
	struct io_dev via;
	int32_t error;
	bool is_open, was_issued;
	bool is_unfelt; /* an application only started this I/O, as with read-ahead */
	bool lacks_detail;
	struct wait_segment main; /* see io_wait_main_segment() */
	uint64_t in_disk_ns;
	bool has_flush;
	/* The disk at or beneath main.dev that was busiest meanwhile, or 0,0; and its load. */
	struct io_dev disk;
	struct load_summary_of_span load; /* its two files are held */
	bool load_explains;
};

/* A zeroed struct is empty. */
struct episodes {
	struct episode *list;
	uint32_t count;
};

/* Takes an episode of one wait, whose files are not held. */
void episodes_add(struct episodes *episodes, const struct episode *wait, struct error *err);
/* Leaves it empty and ready. */
void episodes_free(struct episodes *episodes);

#endif
