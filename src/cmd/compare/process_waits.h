/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How long the applications of one run waited, in bounded memory. PIDs differ from run to run, so
 * all processes of one name and title count as one.
 */
#ifndef BLKSNOOP_CMD_COMPARE_PROCESS_WAITS_H
#define BLKSNOOP_CMD_COMPARE_PROCESS_WAITS_H

#include "model/cause.h"
#include "model/sink.h"
#include "stats/batches.h"
#include "stats/hitters.h"

/* Beyond these, the names that waited least give way. */
#define PROCESS_NAMES_KEPT 64
#define UNTITLED_WAITS_KEPT 4096

/* They are kept apart, or more of the quick reads would pass for quicker syncs. */
enum waited_for {
	WAITED_FOR_READ,
	WAITED_FOR_WRITE,
	WAITED_FOR_SYNC,
	WAITED_FOR_OTHER, /* what it did not ask for: a lock, memory, a pause for dirty pages */
	WAITED_FOR_COUNT,
};

/* Both are untrusted, and padded with zeros. */
struct process_name {
	char comm[IO_COMM_SIZE];
	char title[CAUSE_NAME_SIZE];
};

struct named_waits {
	struct hitter hitter;
	struct process_name name;
	struct batches of[WAITED_FOR_COUNT];
	uint64_t total_ns[WAITED_FOR_COUNT];
};

struct process_wait {
	char comm[IO_COMM_SIZE];
	uint32_t pid;
	enum waited_for what;
	uint64_t ns; /* 0 once it has been counted */
};

struct process_waits {
	struct sink sink;
	struct hitters names; /* of struct named_waits */
	bool is_storm;
	/* A ring. A title is learnt only after a process's first waits. */
	struct process_wait untitled[UNTITLED_WAITS_KEPT];
	uint32_t oldest;
};

/* The caller has zeroed it, and feeds its sink. */
void process_waits_init(struct process_waits *waits);
/* NULL if no process of that name waited. */
const struct named_waits *process_waits_find(const struct process_waits *waits,
					     const struct process_name *name);
void process_waits_free(struct process_waits *waits);

/* As in JSON. */
const char *waited_for_name(enum waited_for what);

uint64_t named_waits_count(const struct named_waits *named);
uint64_t named_waits_total_ns(const struct named_waits *named);
uint64_t named_waits_max_ns(const struct named_waits *named);

#endif
