/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Who asked for a device's requests, in bounded memory.
 *
 * The first processes are counted exactly. Later ones are counted by name, as heavy hitters, and
 * what that summary forgets is shown as "(others)".
 */
#ifndef BLKSNOOP_STATS_OWNERS_H
#define BLKSNOOP_STATS_OWNERS_H

#include "model/request.h"
#include "stats/hitters.h"
#include "stats/ratio.h"

#define OWNERS_BY_PID 2048
#define OWNERS_BY_NAME 2048
#define OWNERS_RECENT 61 /* odd, so that reads alone can use every slot */
#define OWNERS_LISTED 256

struct owner {
	struct hitter hitter; /* the key stands for the name alone */
	char comm[IO_COMM_SIZE];
	uint32_t pid; /* 0 where it stands for many tasks */
	bool is_writeback;
	uint64_t requests, bytes;
};

/* A zeroed struct is empty. */
struct owners {
	struct owner *first;
	uint32_t first_count;
	struct map first_by_task;
	struct hitters later;
	uint64_t requests, bytes; /* of all */

	/* Saves hashing the names of tasks that were seen lately. */
	struct recent_owner {
		uint64_t key;	/* the task's serial number, doubled, plus 1 for a write */
		uint32_t index; /* into "first" */
	} recent[OWNERS_RECENT];
};

struct owner_summary {
	char comm[IO_COMM_SIZE];
	uint32_t pid; /* 0 where it stands for many tasks */
	bool is_writeback;
	struct ratio requests, bytes; /* its own, out of everyone's */
};

struct owners_summary {
	uint32_t count; /* beyond both limits, one more than those */
	uint32_t listed;
	struct owner_summary *list; /* the largest first, by load_score(); the caller frees it */
};

/* Counts the request. Returns its owner, valid until the next call, or NULL with err set. */
const struct owner *owners_add(struct owners *owners, const struct io_request *request,
			       struct error *err);
void owners_summarize(const struct owners *owners, struct owners_summary *summary,
		      struct error *err);
struct owner_summary owner_summarize(const struct owner *owner, uint64_t all_requests,
				     uint64_t all_bytes);
void owners_free(struct owners *owners);

/* Whether the writes of a task of this name are the kernel's writeback. */
bool is_writeback_thread(const char *comm);

/* Decides whom a summary keeps: many small requests must weigh, as a few large ones do. */
static inline uint64_t request_weight(uint64_t bytes)
{
	return bytes + 64 * KIB;
}

static inline double load_score(uint64_t requests, uint64_t all_requests, uint64_t bytes,
				uint64_t all_bytes)
{
	return (double)requests / (double)max_u64(all_requests, 1) +
	       (double)bytes / (double)max_u64(all_bytes, 1);
}

#endif
