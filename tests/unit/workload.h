/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A seeded run of a simulated disk: its events, and the requests that they must pair into. */
#ifndef BLKSNOOP_TESTS_UNIT_WORKLOAD_H
#define BLKSNOOP_TESTS_UNIT_WORKLOAD_H

#include "model/request.h"

struct workload {
	struct io_event *events; /* in time order */
	size_t event_count;
	struct io_request *requests; /* in order of completion */
	size_t request_count;
	uint64_t requeues;
};

struct workload workload_make(uint64_t seed, size_t count, bool merge_events);
void workload_assert_paired(const struct workload *workload, const struct io_request *requests,
			    size_t count);
void workload_free(struct workload *workload);

#endif
