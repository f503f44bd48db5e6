/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who asked for a device's requests, in bounded memory. */
#ifndef BLKSNOOP_ANALYSIS_OWNERS_H
#define BLKSNOOP_ANALYSIS_OWNERS_H

#include "base/map.h"
#include "model/request.h"

struct owner {
	char comm[IO_COMM_SIZE];
	uint32_t pid;	   /* 0 where it stands for many tasks */
	uint32_t namesake; /* the first owner with this name */
	bool is_writeback;
	uint64_t requests, bytes;
};

/* A zeroed struct is empty. */
struct owners {
	struct owner *all;
	uint32_t count;
	struct map by_task, by_name;

	/* Tasks come in runs. */
	bool has_last, last_was_write;
	struct io_task last_task;
	uint32_t last;
};

/* Counts the request. Returns its owner, or NULL with err set. */
const struct owner *owners_add(struct owners *owners, const struct io_request *request,
			       struct error *err);
/* Fills in the largest by their share of requests plus their share of bytes. Returns how many. */
uint32_t owners_rank(const struct owners *owners, const struct owner **top, uint32_t most);
void owners_free(struct owners *owners);

static inline double load_score(uint64_t requests, uint64_t all_requests, uint64_t bytes,
				uint64_t all_bytes)
{
	return (double)requests / (double)max_u64(all_requests, 1) +
	       (double)bytes / (double)max_u64(all_bytes, 1);
}

#endif
