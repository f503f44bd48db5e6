/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The sink that divides all that is written to each disk among processes and their files, the
 * journal and metadata included. WEAR in blksnoop(7) has the rules.
 */
#ifndef BLKSNOOP_WEAR_WEAR_H
#define BLKSNOOP_WEAR_WEAR_H

#include "model/file.h"
#include "model/sink.h"
#include "stats/hitters.h"

/* So many are counted exactly on each disk. */
#define WEAR_WRITERS_MAX 1024
#define WEAR_WRITERS_LISTED 100
/* A shorter run may hold no writeback (35 s) or no checkpoint of f2fs (60 s). */
#define WEAR_LEAST_NS (60 * NS_PER_S)

/* The processes of one name, and one file that they write. */
struct wear_writer {
	struct hitter hitter;
	char comm[IO_COMM_SIZE];    /* untrusted; empty if not known */
	uint32_t pid;		    /* 0 unless there was exactly one */
	struct io_dev filesystem;   /* zero if not known */
	const struct io_file *file; /* held; NULL for what has no file */
	uint64_t application_bytes; /* 0 if they were not measured */
	uint64_t device_bytes;
	uint64_t syncs;
	uint64_t first_ns, last_ns; /* of its writes */

	uint64_t own_commits; /* data, and then metadata, both submitted by itself: O_SYNC, say */
	uint64_t changes;     /* inodes that it dirtied, and commit intervals in which it wrote */
	uint64_t change_ns;

	/* Only in a summary. */
	const char *path;      /* untrusted; may be NULL */
	uint64_t shared_bytes; /* the part of device_bytes that is an estimated share */
	bool repeats;	       /* else it wrote once, which says nothing of a day */
	double bytes_per_day;  /* or those that it wrote once */
};

struct wear_disk_summary {
	struct io_dev dev;
	uint64_t bytes, once_bytes;
	uint64_t other_bytes;	     /* of no writer that is listed */
	struct wear_writer *writers; /* the most wearing first */
	uint32_t count;
};

/* It points into the sink, and holds until that gets more input or is freed. */
struct wear_summary {
	struct wear_disk_summary *disks;
	uint32_t count;
	uint64_t duration_ns;
};

/* A zeroed struct can be freed. */
struct wear {
	struct sink sink;
	struct device_states disks;
	struct wear_summary summary; /* taken when the trace ends */
};

void wear_init(struct wear *wear);
void wear_free(struct wear *wear);
/* Replaces the summary by one of the trace so far. */
void wear_summarize(struct wear *wear);

static inline double wear_per_day(uint64_t bytes, uint64_t duration_ns)
{
	return (double)bytes * 86400 * NS_PER_S / (double)max_u64(duration_ns, 1);
}

#endif
