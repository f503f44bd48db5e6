/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures of one interval, as top shows them in any form. */
#ifndef BLKSNOOP_CMD_TOP_FRAME_H
#define BLKSNOOP_CMD_TOP_FRAME_H

#include "diagnose/judge/judge.h"
#include "model/devices.h"
#include "stats/loads.h"

/* How many intervals a sparkline can show, and for how many an idle device keeps its line. */
#define TOP_HISTORY 60

enum top_grouping {
	TOP_BY_PROCESS = LOADS_BY_PROCESS,
	TOP_BY_CGROUP = LOADS_BY_CGROUP,
	TOP_BY_FILE = LOADS_BY_FILE,
	TOP_BY_DEVICE,
	TOP_BY_WAITER, /* its rows are the time lost in the diagnosis */
	TOP_GROUPINGS,
};

enum top_order {
	TOP_SORT_LOAD, /* by load_score() */
	TOP_SORT_IOPS,
	TOP_SORT_READ,
	TOP_SORT_WRITE,
	TOP_SORT_P99,
	TOP_ORDERS,
};

extern const char *const top_grouping_names[TOP_GROUPINGS];
extern const char *const top_order_names[TOP_ORDERS];

/* The more urgent, the higher. */
enum top_state {
	TOP_FINE,
	TOP_SLOW,
	TOP_STALL,
	TOP_CEILING,
	TOP_ERRORS,
	TOP_STUCK,
};

/* What completed in the interval. */
struct top_load {
	uint64_t count, bytes, read_bytes, write_bytes;
	double iops, bytes_per_s, read_bytes_per_s, write_bytes_per_s;
	uint64_t p99_ns;
};

struct top_line {
	struct io_dev dev;
	char name[DEVICE_NAME_SIZE], number[DEVICE_NAME_SIZE];
	struct top_load load;
	uint64_t p50_ns, max_ns;
	double depth; /* the mean number in flight */

	enum top_state state;
	uint64_t stall_ns; /* the slowest request of a stall; 0 if there is none */
	struct ceiling ceiling;
	uint64_t errors;
	uint64_t stuck, stuck_ns; /* how many at the interval's end, and the age of the oldest */
	bool stuck_before_start;  /* so that the age is only a lower bound */

	/* Each interval's p99, or a stuck request's age; 0 if idle. The latest is last. */
	uint64_t history_ns[TOP_HISTORY];
};

/* In the history: events were lost. */
#define TOP_UNKNOWN_NS UINT64_MAX

/* Its texts are untrusted. */
struct top_row {
	char name[CGROUP_PATH_SIZE], cgroup[CGROUP_PATH_SIZE];
	uint32_t pid; /* 0 unless it is a process */
	bool is_remainder;
	struct top_load load;
	struct ratio share; /* of all requests */
	double rank;	    /* in the latest order */
};

struct top_rows {
	/* They add up to the total. The last is the remainder, even if that is empty. */
	struct top_row *list;
	uint32_t count;
};

/* A zeroed struct is empty. */
struct top_frame {
	uint64_t end_ns;
	uint64_t elapsed_ns; /* at its end, since the trace began */
	uint64_t length_ns;
	bool is_complete; /* else events were lost, so that counts are too low and rates unknown */
	struct top_load total;
	struct top_line *lines; /* by device number */
	uint32_t line_count;
	struct diagnosis diagnosis;
	struct top_rows rows[TOP_GROUPINGS]; /* only those that were asked for */
};

/* Fills in the sum of the bytes, and the rates. */
void top_load_finish(struct top_load *load, uint64_t length_ns);
void top_load_add(struct top_load *sum, const struct top_load *load);

/* Both need the frame's lines and total. */
void frame_take_loads(struct top_frame *frame, const struct loads *loads, struct error *err);
void frame_take_devices(struct top_frame *frame, struct error *err);

/* A sorted copy of at most "most" rows, any remainder among them. The caller frees the list. */
struct top_rows frame_pick_rows(const struct top_frame *frame, enum top_grouping grouping,
				enum top_order order, uint32_t most, struct error *err);
/* Moves the devices in most trouble, and then the busiest, to the front. */
void frame_sort_by_urgency(struct top_frame *frame);
void frame_free(struct top_frame *frame);

#endif
